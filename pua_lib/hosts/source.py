"""A file as JSON records, whatever its compression, encoding, layout and damage."""

import gzip
import io
import json
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec

from pua_lib.core.policy import TextSettings
from pua_lib.hosts.shapes import UNDECODABLE, Placed, fit, place, places

T = TypeVar("T")
P = TypeVar("P", bound=Placed)
ProblemKind = Literal[
    "skipped",
    "broken_line",
    "unknown_record",
    "unanswered_call",
    "orphan_result",
    "no_calls",
    "unknown_outcomes",
]

USUAL = TextSettings()

MAX_RECORD_BYTES = 256 * 2**20
MAX_FILE_BYTES = 16 * 2**30
# A compressed file may expand by this factor, or to this size if that is more.
MAX_EXPANSION, ALWAYS_EXPANDED_BYTES = 500, 64 * 2**20
MAX_USELESS_LINES = 100_000

RECORD_OPENINGS = ('{"parentUuid":', '{"timestamp":', '{"type":"message","id":', '{"type":"thread.')
GZIP, ZSTANDARD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
# An OSError with no `strerror` comes from a decompressor, not from the system.
DAMAGED = (EOFError, OSError, zlib.error)

_decoder: Callable[[Any], msgspec.json.Decoder[Any]] = cache(msgspec.json.Decoder)
_lenient = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


class Problem(NamedTuple):
    """Something that could not be read. `detail` is a fixed reason or a record type's name."""

    kind: ProblemKind
    detail: str
    count: int  # type: ignore[assignment]


class Unreadable(Exception):
    """The whole file is skipped, for the fixed reason given."""


class Source:
    """One pass over a file, and what went wrong in it."""

    def __init__(self, path: Path, reading: TextSettings = USUAL, keeps_text: bool = False) -> None:
        self.path, self.reading, self.keeps_text = path, reading, keeps_text
        # Where the reader is. Whatever a transcript is told belongs to this line. The reader of a
        # database sets it to the `rowid`.
        self.line = 0
        self._problems: Counter[tuple[ProblemKind, str]] = Counter()

    def note(self, kind: ProblemKind, detail: str, count: int = 1) -> None:
        self._problems[kind, detail] += count

    def unknown(self, record_type: str) -> None:
        is_name = re.fullmatch(r"[A-Za-z][\w./-]{0,59}", record_type, re.ASCII)
        self.note("unknown_record", record_type if is_name else "(no type name)")

    def orphans(self, count: int = 1) -> None:
        self.note("orphan_result", "a result without its call", count)

    def problems(self) -> list[Problem]:
        return [Problem(*key, count) for key, count in sorted(self._problems.items()) if count]

    def records(self, shape: type[T]) -> Iterator[T]:
        """The file's objects, also those in an array. Fields that `shape` lacks are never built."""
        for piece in self.pieces():
            for group in self.groups(piece, shape):
                yield from group

    def each(self, records: Iterable[P]) -> Iterator[P]:
        """Go through records that were read earlier, each at its own line."""
        for record in records:
            self.line = vars(record).get("line", self.line)
            yield record

    def groups(self, piece: bytes, shape: type[T]) -> Iterable[Iterable[T]]:
        """For each value in a piece: an array's objects, or the one object."""
        try:
            return [[self._at(_decoder(shape).decode(piece), piece, self.line)]]
        except UNDECODABLE:
            return self._salvage(piece, shape)

    def _at(self, record: T, data: bytes, line: int) -> T:
        self.line = line
        if isinstance(record, Placed):
            place(record, data, line)
        return record

    def pieces(self) -> Iterator[bytes]:
        """The lines that are not blank, or the whole file if its values are spread over lines."""
        limit = max(self.path.stat().st_size * MAX_EXPANSION, ALWAYS_EXPANDED_BYTES)
        with self._open(limit) as stream:
            lines = self._lines(stream, limit)
            opening = list(islice(lines, 2))
            if opening and _is_spread([line for _, line in opening]):
                (self.line, first), (after, _) = opening[0], opening[-1]
                blanks = b"\n" * (after - self.line - 1)
                second = [line for _, line in opening[1:]]
                yield _within_limit(b"".join([first, blanks, *second, _rest(stream, limit)]))
            else:
                for self.line, line in chain(opening, lines):
                    yield line

    def _lines(self, stream: io.BufferedIOBase, limit: int) -> Iterator[tuple[int, bytes]]:
        size = blanks = number = 0
        safe, longest = min(limit, MAX_FILE_BYTES, MAX_RECORD_BYTES), min(limit, MAX_RECORD_BYTES)
        try:
            while line := stream.readline(longest + 1):
                number += 1
                if (size := size + len(line)) > safe:
                    _check_size(size, limit)
                    _within_limit(line)
                if not line.isspace():
                    blanks = 0
                    yield number, line
                elif (blanks := blanks + 1) > MAX_USELESS_LINES:
                    raise Unreadable("more than 100,000 blank lines in a row")
        except DAMAGED as error:
            if not size or getattr(error, "strerror", None):
                raise
            self.note("broken_line", "the compressed data is damaged or cut short")

    @contextmanager
    def _open(self, limit: int) -> Iterator[io.BufferedIOBase]:
        with ExitStack() as stack:
            stream: Any = stack.enter_context(self.path.open("rb", buffering=2**16))
            _check_size(self.path.stat().st_size, limit)
            magic = stream.peek(4)[:4]
            if magic.startswith(GZIP):
                stream = stack.enter_context(gzip.open(stream))
            elif magic == ZSTANDARD:
                from pyarrow import CompressedInputStream  # Slow to import, and seldom needed.

                frames = CompressedInputStream(stream, "zstd")
                # A read that meets damage loses all that it had decoded, so reads are small.
                stream = stack.enter_context(io.BufferedReader(frames, 128))
            # A crash can leave zeros at the start of a file, which are no sign of UTF-32.
            encoding = json.detect_encoding(stream.peek(4)[:4].removeprefix(bytes(4)))
            if encoding == "utf-8-sig":
                stream.read(3)
            elif encoding != "utf-8":
                stream = io.BytesIO(_rest(stream, limit).decode(encoding, "replace").encode())
            yield stream

    def _salvage(self, data: bytes, shape: type[T]) -> Iterator[Iterable[T]]:
        """The slow way: several values in a row, invalid bytes, fields of another type."""
        text, at = data.decode(errors="replace"), 0
        line, counted = self.line, 0
        while start := re.compile(r"[^\s\0\ufeff\x1a,]").search(text, at):
            line, counted = line + text.count("\n", counted, start.start()), start.start()
            try:
                value, at = _lenient.raw_decode(text, start.start())
                # Half a surrogate pair, left where a host cut a text, could not be stored.
                value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
                items = value if isinstance(value, list) else [value]
                records = [fit(x, shape, self._left_out) for x in items if isinstance(x, dict)]
                if not records and value != []:
                    raise ValueError("no object")
            except UNDECODABLE as error:
                self._broken(isinstance(error, RecursionError))
                # A host that was killed in mid-line appends its next record to the stump.
                if (resumed := max(map(text.rfind, RECORD_OPENINGS))) > start.start():
                    with suppress(*UNDECODABLE):
                        yield [self._at(_decoder(shape).decode(text[resumed:]), b"", line)]
                return
            self.note("broken_line", "an array item is not an object", len(items) - len(records))
            own = text[counted:at].encode()
            found = places(own, line) if isinstance(value, list) else [(own, line)]
            yield (self._at(record, *where) for record, where in zip(records, found, strict=False))

    def _broken(self, too_deep: bool) -> None:
        detail = "JSON that is nested too deeply" if too_deep else "not a complete JSON object"
        self.note("broken_line", detail)
        if self._problems["broken_line", detail] > MAX_USELESS_LINES:
            raise Unreadable("more than 100,000 broken lines")

    def _left_out(self, field: str) -> None:
        self.note("broken_line", f"the field {field} has an unexpected value and was left out")


def _is_spread(opening: list[bytes]) -> bool:
    """Whether the first two lines begin a value that goes on over more."""
    start = opening[0][:200].lstrip()[:1]
    is_open = opening[0][-200:].rstrip().endswith((b"{", b"[", b","))
    # A first record that was cut short is followed by another, at the margin.
    return is_open and (start == b"[" or (start == b"{" and not opening[-1].startswith(b"{")))


def _rest(stream: io.BufferedIOBase, limit: int) -> bytes:
    data = stream.read(min(limit, MAX_RECORD_BYTES) + 1)
    _check_size(len(data), limit)
    return _within_limit(data)


def _check_size(size: int, limit: int) -> None:
    if size > MAX_FILE_BYTES:
        raise Unreadable("larger than 16 GiB")
    if size > limit:
        raise Unreadable("compressed data that expands more than 500 times")


def _within_limit(data: bytes) -> bytes:
    if len(data) > MAX_RECORD_BYTES:
        raise Unreadable("a line or document is larger than 256 MiB")
    return data
