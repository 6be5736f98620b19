"""Gaps as a page shows them: each with its cost, its evidence and what to do."""

from collections.abc import Container

import pandas as pd

from pua_lib.analysis.gaps.wording import Gap, describe_cost, describe_seen
from pua_lib.charts.text import Html, join, link, markup
from pua_lib.messages import shorten
from pua_lib.store.logs import Logs

_PASTE = (
    '<p class="pua-note">For AGENTS.md or CLAUDE.md:</p>'
    '<pre class="pua-paste"><code>{}</code></pre>'
)
_QUOTED = {"command": "Call", "evidence": "Evidence", "worked": "Worked"}
_CARD = '<div><p><b>{}</b></p><p class="pua-note">Cost <b>{}</b>. Seen {}. {}</p>{}</div>'
_FOLD = (
    '<details id="gap-{}"{}><summary>{}. {} <span class="pua-note">{}</span></summary>'
    '<p class="pua-note">Seen {} ({}). Id: <code>{}</code>.</p>'
    '{}<p class="pua-note">Examples: {}{}</p></details>'
)


def fixes(gaps: pd.DataFrame, logs: Logs) -> Html:
    """A few rows of `gaps` side by side, each with its cost and what to do."""
    sessions = set(logs.sessions.session)
    cards = (
        markup(
            _CARD,
            *(_coded(gap["title"], sessions), describe_cost(gap), describe_seen(gap)),
            *(_examples(gap, "See an example")[0], _advice(gap, sessions)),
        )
        for gap in gaps.to_dict("records")
    )
    return markup('<div class="pua-fixes">{}</div>', join(cards))


def gap_list(gaps: pd.DataFrame, logs: Logs, unfolded: int = 0) -> Html:
    """Any number of `gaps`, a line each, which unfolds to the fix and the evidence."""
    sessions = set(logs.sessions.session)
    folds = (
        markup(
            _FOLD,
            *(gap["id"], " open" * (place < unfolded), gaps.index[place] + 1),
            _coded(gap["title"], ()),
            *(describe_cost(gap), describe_seen(gap), gap["status"], gap["id"]),
            _advice(gap, sessions),
            *(Html(", ".join(_examples(gap))), _quotes(gap)),
        )
        for place, gap in enumerate(gaps.to_dict("records"))
    )
    return markup('<div class="pua-gaps">{}</div>', join(folds))


def _coded(text: str, sessions: Container[str]) -> Html:
    """What stands between backticks as code, or as a link if it is one of the sessions."""
    parts: list[str] = text.split("`")
    parts[1::2] = (
        link(part) if part in sessions else markup("<code>{}</code>", part) for part in parts[1::2]
    )
    return join(parts)


def _advice(gap: Gap, sessions: Container[str]) -> Html:
    forms = {"<p>{}</p>": gap["change"], _PASTE: gap["instruction"]}
    return join(
        markup(form, text if form is _PASTE else _coded(text, sessions))
        for form, text in forms.items()
        if isinstance(text, str)
    )


def _examples(gap: Gap, label: str | None = None) -> list[Html]:
    why = f"Gap: {gap['title'].replace('`', '')}"
    return [link(each["session"], each["index"], label, why) for each in gap["examples"]]


def _quotes(gap: Gap) -> Html:
    return join(
        markup("<br>{}: <code>{}</code>", label, shorten(text, 140))
        for part, label in _QUOTED.items()
        if (text := gap["examples"][0][part])
    )
