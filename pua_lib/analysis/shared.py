"""Lets the notebooks of one report work out each costly result only once."""

from collections.abc import Callable
from typing import Any, TypeVar

import pandas as pd

from pua_lib.store.logs import Logs, store_of

Result = TypeVar("Result")


class SharedLogs(Logs):
    """Logs that remember the answers of `once`, together with all that are made from them.

    Each has frames of its own, so a notebook may change them.
    """

    def __init__(self, logs: Logs) -> None:
        vars(self).update({name: _own(value) for name, value in vars(logs).items()})
        self.calls, self.sessions = _own(logs.calls), _own(logs.sessions)
        tables = {name: _own(table) for name, table in store_of(logs).tables.items()}
        self._store = store_of(logs)._replace(tables=tables)
        # Not a dict, since a policy cannot be hashed.
        self.answers: list[tuple[object, Any]] = (
            logs.answers if isinstance(logs, SharedLogs) else []
        )


def once(logs: Logs, question: object, work: Callable[[], Result]) -> Result:
    """`question` must name all inputs. Unless the answer is a DataFrame, do not change it."""
    if not isinstance(logs, SharedLogs):
        return work()
    known: list[Result] = [answer for asked, answer in logs.answers if asked == question]
    if not known:
        known.append(work())
        logs.answers.append((question, known[0]))
    return _own(known[0])


def _own(value: Result) -> Result:
    # pandas copies the data only when it is written to.
    return value.copy(deep=False) if isinstance(value, pd.DataFrame) else value
