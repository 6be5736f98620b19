"""Format 1 of the hooks' state and of a saved monitor, as JSON, in today's shape.

Both held a session's state among their own fields. The codec passes over the fields that a type
does not have, so each part is simply given them all.
"""

from typing import Any

from pua_lib.codec import TAG, decode, encode
from pua_lib.core.events import Call, Kind
from pua_lib.detect.excerpts import screened
from pua_lib.policies import BASE

Json = dict[str, Any]


def hook_state(stored: Json) -> Json:
    old = _fields(stored)
    track, guarded = old.get("track", {}), old.get("guarded", {})
    both = {at: {"pressed": track.get(at, {}), "guarded": guarded} for at in ("now", "before")}
    jobs = {job: _excerpts(command, "")[0] for job, command in dict(old.get("jobs", {})).items()}
    parts = {"state": old | {"track": track | both}, "memory": old | {"jobs": jobs}}
    return {"default_policy": BASE} | old | parts


def monitor(stored: Json) -> Json:
    old = _fields(stored)
    return old | {"state": old | {"track": {"now": old.get("state", {})}}}


def _fields(stored: Json) -> Json:
    fields = {name: _screened(value) for name, value in dict(stored).items() if name != TAG}
    return fields | {"failures": [_excerpts(*pair) for pair in fields.get("failures", ())]}


def _screened(value: Any) -> Any:
    """Excerpts of that time kept more of a command and an error than today's do."""
    if isinstance(value, list):
        return list(map(_screened, value))
    if not isinstance(value, dict):
        return value
    if value.get(TAG) == "Call":
        return encode(screened(decode(value, Call)))
    if value.get(TAG) == "Obstacle":
        kind: Kind = "edit" if value["kind"] == "edit" else "shell"
        command, error = _excerpts(value.get("command"), value.get("error"), kind)
        return value | {"command": command, "error": error}
    return {name: _screened(each) for name, each in value.items()}


def _excerpts(command: object, error: object, kind: Kind = "shell") -> list[str]:
    call = screened(decode({"kind": kind, "command": command, "error": error}, Call))
    return [call.command or "", call.error or ""]
