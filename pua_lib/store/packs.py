"""Rows that stay compressed, in a seventh of the memory, until a question needs their columns.

A packed frame has only the columns that tell events apart. Each row points to a `pack` and to its
`place` there, so the frame can be filtered, sorted and joined like any other. Packs are in memory,
where no later writer of the store can take them away.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetFile

KEYS = ["session", "seq", "uid"]
# A few rows cost the decoding of their whole pack.
MOST_ROWS = 100_000


@dataclass(eq=False, repr=False)
class Pack:
    """A row group of a Parquet file."""

    content: bytes
    group: int


def opened(content: bytes) -> ParquetFile:
    return ParquetFile(pa.BufferReader(content))


def compressed(frame: pd.DataFrame) -> bytes:
    # Most columns are hashes, which a dictionary only makes larger.
    return frame.to_parquet(
        index=False, compression="zstd", use_dictionary=False, row_group_size=MOST_ROWS
    )


def pointers(content: bytes) -> Iterator[pd.DataFrame]:
    """For each row of a Parquet file, its `pack` and `place`."""
    file = opened(content).metadata
    for group in range(file.num_row_groups):
        places = np.arange(file.row_group(group).num_rows, dtype="int32")
        yield pd.DataFrame({"pack": Pack(content, group), "place": places})


def unpack(frame: pd.DataFrame, types: Mapping[str, pa.DataType]) -> pa.Table:
    """These columns of a packed frame. One that a pack lacks is unknown."""
    codes, packs = pd.factorize(frame.pack)
    order = codes.argsort(kind="stable")
    places = np.split(frame.place.to_numpy()[order], np.bincount(codes).cumsum()[:-1])
    files = [opened(pack.content) for pack in packs]
    back = None if (np.diff(codes) >= 0).all() else order.argsort()
    columns = {}
    # One at a time, since each is copied to put it in order.
    for name, type in types.items():
        pieces = [pa.nulls(0, type)]
        for pack, file, rows in zip(packs, files, places, strict=False):
            read = file.read_row_group(pack.group, [name], use_threads=False)
            pieces += (
                read[0].take(rows).cast(type).chunks
                if read.columns
                else [pa.nulls(len(rows), type)]
            )
        whole = pa.concat_arrays(pieces)
        columns[name] = whole if back is None else whole.take(back)
    return pa.table(columns)
