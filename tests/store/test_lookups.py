"""The quick ways to select and align rows give what pandas' own give."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pua_lib.store.histories import nearest
from pua_lib.store.schema import keep_rows, look_up

EVENTS = st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 9)), unique=True).map(
    lambda rows: pd.DataFrame(rows, columns=["session", "seq"]).astype(
        {"session": "str", "seq": "int64"}
    )
)


@pytest.mark.parametrize("direction", ["backward", "forward"])
@settings(max_examples=30)
@given(events=EVENTS, others=EVENTS)
def test_the_nearest_event_is_of_the_same_session(direction, events, others):
    events, placed = events.sort_values("seq"), others.assign(place=others.index).sort_values("seq")
    right = pd.merge_asof(events, placed, on="seq", by="session", direction=direction)
    assert nearest(events, others, direction).tolist() == right.place.fillna(-1).tolist()


@pytest.mark.parametrize("wanted", [[], [False], [True], [True, False, True], [False, True] * 50])
def test_rows_are_kept_in_few_stretches_or_many(wanted):
    frame = pd.DataFrame({"number": range(len(wanted))})
    kept = keep_rows(frame, pd.Series(wanted, dtype=bool))
    assert kept.number.to_dict() == dict(enumerate(at for at, it in enumerate(wanted) if it))


def test_a_key_without_a_value_gives_the_unknown():
    keys = pd.Series(["b", None, "c", "a"], index=[7, 8, 9, 10], dtype="str")
    found = look_up(keys, pd.Series({"a": 1, "b": 2}, dtype="Int64"))
    assert found.to_dict() == {7: 2, 8: None, 9: None, 10: 1}
