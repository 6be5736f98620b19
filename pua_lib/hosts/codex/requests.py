"""The requests of a Codex rollout, from the running total of its tokens."""

from collections.abc import Callable

from pua_lib.core.events import Reply
from pua_lib.hosts.codex.records import Info, Payload, Settings, Usage
from pua_lib.hosts.transcript import Transcript
from pua_lib.hosts.usage import TIERS

NOTHING = Usage(0, 0, 0, 0)


class Requests:
    def __init__(self, transcript: Transcript, uid: Callable[..., str]) -> None:
        self.transcript, self.uid = transcript, uid
        self.model: str | None = None
        self.settings = Settings()
        self.total: Usage | None = None
        # Until the model answers in a file that begins with another's history, totals are old.
        self.is_inherited = False
        # A request's own record, until the total takes it in.
        self.recorded: Payload | None = None
        # A compaction that was counted from its record, which some versions then add to the total.
        self.ahead = NOTHING

    def count(self, info: Info, time: float | None) -> None:
        """The rise in the running total. A total can start from a parent's, or start afresh."""
        if not (total := info.total_token_usage):
            return
        rise = (self.total and total.since(self.total)) or info.last_token_usage or total
        self.total = total
        if self.is_inherited or rise.since(NOTHING) == NOTHING:
            return
        rest = rise.since(self.ahead)
        if rest and rest in (NOTHING, (info.last_token_usage or NOTHING).since(NOTHING)):
            rise = rest
        self.recorded, self.ahead = None, NOTHING
        if rise.input_tokens or rise.cached_input_tokens or rise.output_tokens:
            counts = total.input_tokens, total.cached_input_tokens, total.output_tokens
            uid = self.uid("reply", tuple(count or 0 for count in counts))
            self.transcript.add(self._reply(rise, uid, time))

    def compacted(self, time: float | None) -> None:
        """Some versions leave the request for the summary out of the total."""
        if self.recorded and (usage := self.recorded.usage):
            uid = self.uid("summary", self.recorded.response_id)
            self.transcript.add_side_request(self._reply(usage, uid, time))
            self.recorded, self.ahead = None, usage

    def _reply(self, usage: Usage, uid: str, time: float | None) -> Reply:
        provider, tier = self.settings.model_provider_id, TIERS.get(self.settings.service_tier)
        return usage.reply(uid, time, self.model)._replace(provider=provider, tier=tier)
