"""Episodes: a check fails, perhaps again and again, until it passes or the session ends."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import pandas as pd

from pua_lib.analysis.rates import By
from pua_lib.analysis.survival import survival
from pua_lib.core.checks import FACTS, Check, failures, is_same_failure, still_failing
from pua_lib.core.events import Call
from pua_lib.core.pressure import PATTERNS
from pua_lib.store.histories import events_in, python_values
from pua_lib.store.logs import Logs

# So many failures make a retry loop, and show its pattern.
LOOP = 3
_DESCRIBED = ["session", "time", "check", "check_kind", "failure_class", "program", "command"]


def episodes(logs: Logs) -> pd.DataFrame:
    """A row each time a check began to fail, with whether and when it passed again.

    Args:
        logs: From `load` or `ingest`.
    """
    runs = _runs(logs.calls)
    failed = runs[~runs.passed]
    first = failed[failed.failures == 1].set_index("episode")
    last = runs.drop_duplicates("episode", keep="last").set_index("episode").reindex(first.index)
    opening = failed[failed.failures <= LOOP].groupby("episode").signature_default
    session_end = first.session.map(logs.calls.groupby("session")["index"].max())
    found = first[_DESCRIBED].assign(
        start=first["index"],
        third=failed[failed.failures == LOOP].set_index("episode")["index"].astype("Int64"),
        last=last["index"],
        end=last["index"].where(last.passed, session_end),
        failures=last.failures,
        failed_at=failed.groupby("episode")["index"].agg(list).astype(object),
        recovered=last.passed,
        pattern=opening.nunique().map(PATTERNS).where(opening.count() == LOOP).astype("str"),
    )
    facts = logs.sessions.set_index("session")[["host", "model", "project"]]
    return found.join(facts, on="session").reset_index(drop=True)


def _runs(calls: pd.DataFrame) -> pd.DataFrame:
    """A row for each call in each episode, with its number and the failures in it so far."""
    finished = calls[calls.outcome.isin(["ok", "failed"]) & calls.check.notna()]
    made = events_in(finished[[*FACTS]], Call)
    rows = list(_follow(zip(python_values(finished.session), made, strict=True)))
    found = pd.DataFrame(rows, columns=["row", "episode", "passed"])
    found = found.astype({"row": int, "episode": int, "passed": bool})
    runs = finished.iloc[found.row][[*_DESCRIBED, "index", "signature_default"]]
    runs = runs.reset_index(drop=True).join(found[["episode", "passed"]])
    return runs.assign(failures=(~runs.passed).groupby(runs.episode).cumsum())


def _follow(calls: Iterable[tuple[str, Call]]) -> Iterator[tuple[int, int, bool]]:
    """The place of each call that fails in an episode or ends one, the episode, and which it is."""
    sessions: dict[str, dict[int, tuple[Check, ...]]] = defaultdict(dict)
    for row, (session, call) in enumerate(calls):
        going_on = sessions[session]
        for episode, failing in list(going_on.items()):
            going_on[episode] = still_failing(failing, call)
            if not going_on[episode]:
                del going_on[episode]
                yield row, episode, True
        if call.outcome == "failed":
            new = failures(call)
            same = (number for number, old in going_on.items() if is_same_failure(old, new))
            episode = next(same, row)
            going_on[episode] = new
            yield row, episode, False


def recovery(episodes: pd.DataFrame, by: By | None = None, since: str = "start") -> pd.DataFrame:
    """The chance that a failing check has passed within 0, 1, 2 … 50 calls (Kaplan-Meier).

    Args:
        episodes: Rows of `episodes`. One that never passed is censored at its session's end.
        by: A column of them, or a list of columns, to have a curve for each group.
        since: Count calls from the first failure (`start`) or from the third (`third`).
    """
    if since not in ("start", "third"):
        raise ValueError(f"since must be 'start' or 'third', not {since!r}")
    return survival(episodes, episodes.end - episodes[since], episodes.recovered, by)
