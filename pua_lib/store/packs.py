"""Rows that stay compressed, in a seventh of the memory, until a question needs their columns.

A packed frame has only the columns that tell events apart. Each row points to a `pack` and to its
`place` there, so the frame can be filtered, sorted and joined like any other. Packs are in memory,
where no later writer of the store can take them away.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetFile

KEYS = {
    "session": pa.dictionary(pa.int32(), pa.large_string()),
    "seq": pa.int64(),
    "uid": pa.large_string(),
}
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
    files = [(opened(pack.content), pack.group) for pack in packs]
    sizes = [file.metadata.row_group(group).num_rows for file, group in files]
    rows = np.cumsum([0, *sizes])[codes] + frame.place.to_numpy()
    is_all = np.array_equal(rows, np.arange(sum(sizes)))
    columns = {}
    # One at a time, since each is copied to pick its rows.
    for name, type in types.items():
        read = (file.read_row_group(group, [name], use_threads=False) for file, group in files)
        chunks = (it[0].chunks if it.columns else [pa.nulls(len(it))] for it in read)
        pieces = (it.cast(type) for it in chain.from_iterable(chunks))
        column = pa.concat_arrays([pa.nulls(0, type), *pieces])
        columns[name] = column if is_all else column.take(rows)
    return pa.table(columns)
