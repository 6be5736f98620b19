"""A store many times as large as another: `python benchmarks/multiply.py STORE TIMES NEW_STORE`.

Each copy has its own ids and hashes. Projects, commands and times stay, as in a larger team.
"""

import sys
from pathlib import Path

import pandas as pd

import pua_lib
from pua_lib.detect.digest import digest
from pua_lib.store import folder, schema
from pua_lib.store.logs import store_of

FRESH = ("uid", "call", "input", "result", "gist")


def copies(table, frame, times):
    """Each session is followed by its copies, so all are in the order that an ingest gives."""
    if "session" not in frame:
        return frame
    many = pd.concat(frame.assign(copy=f"{copy:03x}") for copy in range(times))
    many = schema.sort_rows(many, schema.position(many.session, frame.session))
    for name in schema.marked(table, "session"):
        many[name] = many["copy"] + many[name]
    for name in many.columns.intersection(FRESH):
        many[name] = schema.relabel(many["copy"] + many[name], digest)
    if table == "sessions":
        many["log"] += many["copy"]
    return many.drop(columns="copy")


def multiply(source, times, target):
    store = store_of(pua_lib.load(source))
    tables = {it: copies(it, rows, times) for it, rows in schema.unpacked(store.tables).items()}
    with folder.writing(target):
        folder.write_store(store._replace(tables=tables, merged=False), target)


if __name__ == "__main__":
    multiply(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
