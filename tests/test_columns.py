"""docs/columns.md describes every column of every public DataFrame, and no other."""

import re
from inspect import getmembers, isfunction, signature

import pandas as pd

import pua_lib
from pua_lib import stats
from pua_lib.resources import resource
from pua_lib.site.generated import fields

EXTENDS = {"replay": "logs.calls", "rank_sessions": "logs.sessions"}


def public_frames():
    logs = pua_lib.load(pua_lib.examples())
    calls, episodes = logs.calls, pua_lib.episodes(logs)
    given = {
        "logs": logs,
        "steps": pua_lib.replay(logs),
        "episodes": episodes,
        "date": "2026-01-01",
    }
    for name, value in getmembers(logs):
        if isinstance(value, pd.DataFrame):
            yield f"logs.{name}", value
    for name, function in getmembers(pua_lib, isfunction):
        if signature(function).return_annotation in (pd.DataFrame, "pd.DataFrame"):
            wanted = signature(function).parameters.values()
            yield name, function(*(given[p.name] for p in wanted if p.default is p.empty))
    yield "stats.rate", stats.rate(calls, calls.masked, by="kind").drop(columns="kind")
    yield "stats.survival", stats.survival(episodes, episodes.end, episodes.recovered)


def test_every_column_is_documented():
    documented = {}
    page = (resource("docs") / "columns.md").read_text("utf-8")
    page = re.sub(r"<!-- generated: fields (\w+) -->", lambda line: fields(line[1]), page)
    for section in page.split("\n## ")[1:]:
        heading, *lines = section.splitlines()
        cells = " ".join(line.split("|")[1] for line in lines if line.startswith("|"))
        for name in re.findall("`(.+?)`", heading) or ["common"]:
            documented[name] = set(re.findall("`(.+?)`", cells))
    common, frames = documented.pop("common"), dict(public_frames())
    assert set(frames) == set(documented)
    missing = {
        name: set(frame) - documented[name] - common - documented.get(EXTENDS.get(name), set())
        for name, frame in frames.items()
    }
    gone = {name: documented[name] - set(frame) for name, frame in frames.items()}
    assert {name: columns for name, columns in missing.items() if columns} == {}
    assert {name: columns for name, columns in gone.items() if columns} == {}
