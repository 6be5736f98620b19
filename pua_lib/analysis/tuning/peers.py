"""The loop detectors that OpenHands, Gemini CLI and Cline ship, as baselines."""

import pandas as pd

from pua_lib.store.histories import nearest
from pua_lib.store.logs import Logs, batches, facts

PEERS = {"openhands": "OpenHands", "gemini_cli": "Gemini CLI", "cline": "Cline"}


def peer_alarms(logs: Logs) -> dict[str, pd.DataFrame]:
    """For each rule, the calls at which it holds. It nudges at the first of each run of them."""
    each = pd.concat((pd.DataFrame(_holds(some)) for _, some in batches(logs)), ignore_index=True)
    runs = {name: _run_length(each[name])[each[name]] for name in PEERS}
    return {it: pd.DataFrame({"call": run.index, "nudge": run == 1}) for it, run in runs.items()}


def _holds(logs: Logs) -> "dict[str, pd.Series[bool]]":
    calls = facts(logs, "calls", "input", "result", "outcome", "masked")
    replies = facts(logs, "replies")
    call = calls.input
    exchange = call + calls.result.fillna("")
    since_prompt = _stretches(calls, logs.prompts)
    return {
        "openhands": _cycles(exchange, since_prompt, 1, 4) | _cycles(exchange, since_prompt, 2, 3),
        "gemini_cli": pd.concat(
            [_cycles(call, calls.session, length, 5) for length in range(1, 6)], axis="columns"
        ).any(axis="columns"),
        "cline": _cycles(call, calls.session, 1, 3) | _failed_turns(calls, replies, 3),
    }


def _stretches(calls: pd.DataFrame, marks: pd.DataFrame) -> "pd.Series[int]":
    """Numbers the runs of calls between one mark, or the start of a session, and the next."""
    last = pd.Series(nearest(calls, marks, "backward"), calls.index)
    return (last.ne(last.shift()) | ~calls.session.duplicated()).astype(int).cumsum()


def _run_length(holds: "pd.Series[bool]") -> "pd.Series[int]":
    return holds.astype(int).groupby((~holds).cumsum()).cumsum()


def _cycles(
    values: "pd.Series[str]", scope: "pd.Series[int] | pd.Series[str]", length: int, times: int
) -> "pd.Series[bool]":
    """Whether the calls up to here end with one cycle of this length, so many times over."""
    again = values.eq(values.shift(length)) & scope.eq(scope.shift(length))
    return _run_length(again) >= length * (times - 1)


def _failed_turns(calls: pd.DataFrame, replies: pd.DataFrame, times: int) -> "pd.Series[bool]":
    turn = _stretches(calls, replies)
    flagged = calls.outcome.eq("failed") & ~calls.masked.fillna(False).astype(bool)
    is_last = turn.ne(turn.shift(-1))
    failed = flagged.groupby(turn).transform("all")[is_last]
    runs = failed.groupby([calls.session[is_last], (~failed).cumsum()]).cumsum()
    return runs.ge(times).reindex(calls.index, fill_value=False)
