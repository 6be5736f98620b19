"""Token counts as OpenAI's APIs give them, and LiteLLM for any provider."""

from typing import get_args

from msgspec import Struct

from pua_lib.core.events import Reply, Tier
from pua_lib.hosts.shapes import Tokens

TIERS: dict[str | None, Tier] = {name: name for name in get_args(Tier)}


class Details(Struct):
    cached_tokens: Tokens = None


class Usage(Struct):
    prompt_tokens: Tokens = None
    completion_tokens: Tokens = None
    prompt_tokens_details: Details | None = None
    cache_creation_input_tokens: Tokens = None
    # The Responses API's names for the first three.
    input_tokens: Tokens = None
    output_tokens: Tokens = None
    input_tokens_details: Details | None = None

    def added_to(self, reply: Reply) -> Reply:
        details = self.prompt_tokens_details or self.input_tokens_details or Details()
        cached = details.cached_tokens or 0
        fresh = max((self.prompt_tokens or self.input_tokens or 0) - cached, 0)
        return reply._replace(
            input_tokens=fresh,
            cached_tokens=cached,
            output_tokens=self.output_tokens or self.completion_tokens,
            cache_write_tokens=min(self.cache_creation_input_tokens or 0, fresh),
        )
