"""What a local page may ask for: a log's text, and the moments of a review."""

import re
from typing import Any

import pandas as pd

from pua_lib.analysis import answers
from pua_lib.analysis.evidence import around
from pua_lib.analysis.lookup import only
from pua_lib.analysis.quotes import quotes
from pua_lib.hosts.passages import Passage
from pua_lib.site.serve import Routes
from pua_lib.store.logs import Logs, store_of

CALLS_BEFORE, PROMPTS_BEFORE = 12, 3
# Lines of a text: of the chosen call, of the others, and of either once it is unfolded.
MOST_LINES, MOST_LINES_NEARBY, MOST_LINES_UNFOLDED = 12, 4, 2000
# A host may add a nudge, ours or upstream's, to the end of an output or a prompt, in a tag.
NUDGE = re.compile(r"(?s)(?:<[\w-]+>\s*)?(?:\w+(?::\w+)? hook [a-z ]+: )?(?:\[PUA|<PUA_).*")


def moment(logs: Logs, session: str, call: int) -> list[Passage]:
    """What led up to a call, and what the agent said next. No nudge is shown."""
    kept: list[Passage] = []
    was_nudged = is_past = False
    for each in around(only(logs, [session]), session, call, CALLS_BEFORE, PROMPTS_BEFORE):
        if is_past and each.kind not in ("reply", "hook"):
            break
        is_past |= each.number == call
        text = each.text if each.kind == "call" else NUDGE.sub("", each.text)
        # The words that follow a nudge are mostly about it.
        if each.kind == "reply" and was_nudged:
            continue
        was_nudged = bool(NUDGE.search(each.text + each.output))
        if each.kind != "hook" and (text.strip() or not was_nudged or each.kind == "call"):
            kept.append(each._replace(text=text, output=NUDGE.sub("", each.output)))
    return kept


def text_routes(logs: Logs) -> Routes:
    def text(session: str, call: int) -> object:
        return _for_page(around(only(logs, [session]), session, call, 1), call)

    return {"text": text}


def review_routes(logs: Logs, earlier: pd.DataFrame, drawn: pd.DataFrame, then: str) -> Routes:
    """The page knows a moment by its place alone, and so cannot tell how it was drawn."""
    moments: list[Any] = [*earlier.itertuples(), *drawn.itertuples()]
    given = dict(enumerate(earlier.stuck.astype(object).where(earlier.stuck.notna(), None)))
    marks, projects = answers.marks(logs), logs.sessions.set_index("session").repository.dropna()
    folders = store_of(logs).tables["sessions"].set_index("session").project.dropna()

    def text(at: int) -> object:
        session, call = moments[at].session, moments[at].last
        place = {
            "project": projects.get(session),
            "folder": folders.get(session),
            "session": session,
        }
        return place | _for_page(moment(logs, session, call), call)

    def answer(at: int, stuck: bool | None) -> None:
        if not isinstance(stuck, bool | None):
            raise TypeError(stuck)
        _, session, first, last, *_ = row = moments[at]
        answers.save(marks.loc[session, last], last - first + 1, stuck, row.weight)
        given[at] = stuck

    def state() -> object:
        return {"count": len(moments), "given": dict(given), "then": then}

    return {"state": state, "text": text, "answer": answer}


def _for_page(passages: list[Passage], call: int) -> dict[str, object]:
    short = quotes(passages, call, MOST_LINES, MOST_LINES_NEARBY)
    whole = quotes(passages, call, MOST_LINES_UNFOLDED, MOST_LINES_UNFOLDED)
    return {"short": [each._asdict() for each in short], "whole": [e._asdict() for e in whole]}
