"""List prices per token, from the table that genai-prices carries. Nothing is fetched."""

import re
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pua_lib.detect.names import is_well_known

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, PriceCalculation

# Each kind of token, with the table's entries for it in order of preference.
KINDS = {
    "input": ("input_mtok",),
    "cached": ("cache_read_mtok", "input_mtok"),
    "write": ("cache_write_5m_mtok", "cache_write_mtok", "input_mtok"),
    "write_1h": ("cache_write_1h_mtok", "cache_write_mtok", "input_mtok"),
    "output": ("output_mtok",),
}
# Prices change at midnight, or on the half hour where there is an off-peak rate.
SLOT_SECONDS = 1800
# What shows, in `<provider>/<model>`, that a request costs nothing.
FREE = (
    # A server on the user's own machine. Codex calls it `oss`.
    r"(?:ollama|lm.?studio|llama.?(?:cpp|server|swap)|vllm|mlx)[^/]*/",
    r"\b(?:sglang|kobold.?cpp|gpt4all|llamafile|jan|lemonade|docker.model.runner)\b[^/]*/",
    # A provider of such a name may also be a proxy for a model that cannot run there.
    r"(?:(?:^|/)oss|(?<![a-z])local)[^/]*/(?!.*(?:claude|gemini|grok|gpt-\d))",
    # A free offer, a size as Ollama tags it, or a file of weights.
    r"^free/|[-:/]free$|:\d[\d.x]*b\b|gguf$",
)
# Ollama also rents out its own machines.
RENTED = r"[-_:]cloud\b"


@cache
def is_free(model: str, provider: str = "") -> bool:
    name = f"{provider}/{model}".lower()[:500]
    return bool(re.search("|".join(FREE), name)) and not re.search(RENTED, name)


@cache
def listed(model: str, provider: str = "") -> "PriceCalculation | None":
    """The table's entry for a name such as `gpt-5` or `openrouter/anthropic/claude-opus-4.5`.

    Where the provider has no price of its own for the model, it is the maker's.
    """
    from genai_prices import Usage, calc_price

    prefix, _, rest = model.partition("/")
    name = model.removesuffix("[1m]").rpartition("/")[2]
    guesses = [(model, provider)] * bool(provider) + [(rest, prefix)] * bool(rest)
    for reference, by in [*guesses, (name, None), (name, "aws")]:
        try:
            return calc_price(Usage(), reference, provider_id=by)
        except LookupError:
            continue
    return None


def public_names(replies: pd.DataFrame) -> pd.DataFrame:
    """For each reply, a `model` and `provider` that have the same prices and reveal nothing.

    Either is missing where there is no such name, or no need for one.
    """
    pairs = replies[["model", "provider"]].fillna("")
    known = pairs.drop_duplicates()
    names = [_public(*pair) for pair in known.itertuples(index=False)]
    public = pd.DataFrame(names, pd.MultiIndex.from_frame(known), list(pairs), dtype="str")
    return public.reindex(pd.MultiIndex.from_frame(pairs)).reset_index(drop=True)


def _public(model: str, provider: str) -> tuple[str | None, str | None]:
    if is_free(model, provider):
        return None, "free"
    if not (entry := listed(model, provider)):
        return None, None
    by = entry.provider.id if provider or "/" in model else None
    same = listed(entry.model.id, by or "")
    is_renamed = same and same.model is entry.model and not is_well_known(model)
    return entry.model.id if is_renamed else None, by


def token_prices(requests: pd.DataFrame) -> pd.DataFrame:
    """Dollars per token of each kind; missing for an unknown model, and 0 for a free one.

    A request has a `model`, `provider`, `tier`, `time` and `context`, its number of input tokens.
    """
    prices = np.full((len(requests), len(KINDS)), np.nan)
    noon_today = datetime.now(UTC).replace(hour=12, minute=0).timestamp()
    slots = requests.time.fillna(noon_today) // SLOT_SECONDS * SLOT_SECONDS
    sizes = requests.context.to_numpy()
    keys = requests[["model", "provider", "tier"]].fillna("").assign(slot=slots)
    groups: dict[Any, Any] = keys.groupby(list(keys)).indices
    for (model, provider, tier, slot), rows in groups.items():
        if is_free(model, provider):
            prices[rows] = 0
        elif model and (entry := listed(model, provider)):
            prices[rows] = _prices(entry.model, slot, tier, sizes[rows])
            if tier and np.array_equal(prices[rows], _prices(entry.model, slot, "", sizes[rows])):
                # The table has a tier only from the day on which it was first recorded.
                today = (_prices(entry.model, noon_today, each, sizes[rows]) for each in (tier, ""))
                with np.errstate(invalid="ignore"):
                    prices[rows] *= np.nan_to_num(np.divide(*today), nan=1)
    return pd.DataFrame(prices / 1e6, requests.index, list(KINDS))


def _prices(model: "ModelInfo", time: float, tier: str, sizes: NDArray[Any]) -> NDArray[Any]:
    """Dollars per million tokens: a row for each size of request, and a column for each kind."""
    # Each provider has its own word for a tier.
    context = dict.fromkeys(("speed", "service_tier", "processing"), tier) if tier else None
    table = vars(model.get_prices(datetime.fromtimestamp(time, UTC), context))
    prices = np.empty((len(sizes), len(KINDS)))
    for at, names in enumerate(KINDS.values()):
        price = next((table[name] for name in names if table.get(name) is not None), np.nan)
        prices[:, at] = float(getattr(price, "base", price))
        # Past a step's start, all of a request's tokens cost that step's price.
        for step in getattr(price, "tiers", ()):
            prices[sizes > step.start, at] = float(step.price)
    return prices
