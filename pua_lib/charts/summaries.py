"""The larger blocks of a page: totals, findings, fixes and a session in brief."""

from collections.abc import Container, Mapping
from typing import Any

import pandas as pd

from pua_lib.analysis.gaps.wording import Gap, describe_cost, describe_seen
from pua_lib.analysis.rates import percent
from pua_lib.charts.text import Html, join, link, markup
from pua_lib.messages import counted

_PASTE = (
    "<p>Tell the agent, in its AGENTS.md or CLAUDE.md:</p>"
    '<pre class="pua-paste"><code>{}</code></pre>'
)


def tiles(totals: Mapping[str, int]) -> Html:
    """Large numbers side by side, each above its name."""
    each = (markup("<div><b>{}</b> {}</div>", value, name) for name, value in totals.items())
    return markup('<div class="pua-tiles">{}</div>', join(each))


def card(rate: "pd.Series[Any]", unit: str, claim: str, detail: str, page: str, label: str) -> Html:
    """A row of `stats.rate` as a finding, for `cards`: "12% `claim`. 3 of 25 `unit`s. `detail`"."""
    low, high = percent(rate.low), percent(rate.high)
    return markup(
        "<div><p><b>{}</b> {}</p><p>{} of {}; 95% interval {} to {}. {}</p>"
        '<a href="{}">{}</a></div>',
        *(percent(rate.rate), claim, rate.hits, counted(rate.n, unit), low, high, detail),
        *(page, label),
    )


def cards(*findings: Html) -> Html:
    """Some of `card`, side by side."""
    return markup('<div class="pua-findings">{}</div>', join(findings))


def coded(text: str, sessions: Container[str] = ()) -> Html:
    """What stands between backticks as code, or as a link if it is one of the sessions."""
    parts: list[str] = text.split("`")
    parts[1::2] = (
        link(part) if part in sessions else markup("<code>{}</code>", part) for part in parts[1::2]
    )
    return join(parts)


def fixes(gaps: pd.DataFrame, sessions: Container[str] = ()) -> Html:
    """Rows of `gaps` as a list, each with its cost, an example and what to do."""
    items = (_fix(gap, sessions) for gap in gaps.to_dict("records"))
    return markup('<ol class="pua-fixes">{}</ol>', join(items))


def _fix(gap: Gap, sessions: Container[str]) -> Html:
    advice = []
    if isinstance(gap["change"], str):
        advice.append(markup("<p>{}</p>", coded(gap["change"], sessions)))
    if isinstance(gap["instruction"], str):
        advice.append(markup(_PASTE, gap["instruction"]))
    case, why = gap["examples"][0], f"Gap: {gap['title'].replace('`', '')}"
    return markup(
        '<li><p><b>{}</b></p><p class="pua-note">Cost <b>{}</b>. Seen {}. {}</p>{}</li>',
        *(coded(gap["title"]), describe_cost(gap), describe_seen(gap)),
        link(case["session"], case["index"], "See an example", why),
        join(advice),
    )


def story(session: "pd.Series[Any]") -> Html:
    """A row of `rank_sessions` in two sentences, with a link to its worst moment."""
    peak = session.peak_call if session.failures else None
    return markup(
        "Session {} made {} with {}. It peaked at <b>L{}</b>, with {} and {}.",
        link(session.session, peak, why="The policy's count peaks here."),
        *(counted(session.calls, "call"), counted(session.failures, "failure"), session.peak_level),
        *(counted(session.nudges, "nudge"), counted(session.breakthroughs, "breakthrough")),
    )
