"""The data of the Sessions page, as scripts: a page opened from a file may load nothing else."""

import json
from collections.abc import Iterator

from pua_lib.analysis.cost import costs
from pua_lib.analysis.replay import by_session, replay
from pua_lib.charts import timelines as timeline
from pua_lib.core.policy import Policy
from pua_lib.store.logs import Logs

PART_CALLS = 500
_SHARD_BYTES = 400_000
_FACTS = [
    *("session", "started", "ended", "project", "repository", "host", "model", "log", "parent"),
    *("root", "person", "calls", "failures", "peak_level", "dollars", "unpriced"),
]


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def _rows(steps: list[timeline.CallRow]) -> Iterator[list[object]]:
    blocked_at: dict[str, int] = {}
    for step in steps:
        attempt = step["check"] or step["input"]
        earlier = blocked_at.pop(attempt, None)
        if attempt and step["outcome"] in ("failed", "refused"):
            blocked_at[attempt] = step["index"]
        if step["poll"]:
            remark = "poll of a running command"
        elif step["habit"] == "escalated":
            retry = "" if earlier is None else f" retry of call {earlier}"
            remark = f"escalated{retry}, outside the sandbox"
        else:
            remark = "waiting" if step["waits"] else "in the background" if step["late"] else ""
        yield [
            *(step["time"], step["tool"], remark, step["command"] or step["program"]),
            *(step["result"], step["error"], step["pressure"], step["child"]),
        ]


def _shard(number: int, entries: list[str]) -> tuple[str, str]:
    return f"timelines/{number}.js", f"window.puaShard{number}=[{','.join(entries)}]"


def scripts(logs: Logs, policy: Policy) -> Iterator[tuple[str, str]]:
    """File names and contents: shards that hold parts of sessions, and an index of both."""
    replayed = replay(logs, policy)
    shard: list[str] = []
    number = size = 0
    parts: dict[str, list[tuple[int, int, int]]] = {}
    for session, steps in timeline.sessions(replayed):
        rows = list(_rows(steps))
        for start in range(0, len(steps), PART_CALLS):
            part = slice(start, start + PART_CALLS)
            entry = _json({"data": timeline.traces(steps[part]), "rows": rows[part]})
            size += len(entry)
            if shard and size > _SHARD_BYTES:
                yield _shard(number, shard)
                shard, number, size = [], number + 1, len(entry)
            failures = sum(step["outcome"] == "failed" for step in steps[part])
            parts.setdefault(session, []).append((number, len(shard), failures))
            shard.append(entry)
    if shard:
        yield _shard(number, shard)

    spent = costs(logs).groupby("session").dollars
    sessions = by_session(logs, replayed).assign(
        dollars=lambda rows: rows.session.map(spent.sum(min_count=1).round(4)),
        unpriced=lambda rows: rows.session.map(spent.size() - spent.count()),
    )
    index = {
        "layout": timeline.LAYOUT,
        "partCalls": PART_CALLS,
        "facts": ["parts", *_FACTS],
        "sessions": [[parts.get(row[0], []), *row] for row in timeline.plain(sessions[_FACTS])],
    }
    yield "timelines/index.js", f"window.puaTimelines={_json(index)}"
