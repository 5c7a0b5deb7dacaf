"""CSV and TSV, with whatever separator the file has."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from textbayes.datasets import formulas, limits
from textbayes.datasets.grids import Grid, extent, named_header, tabulate, usual
from textbayes.datasets.quoting import TAB, Dialect, split
from textbayes.datasets.records import Chunk, Need, ReadOptions
from textbayes.datasets.streams import LF, extension
from textbayes.errors import TextBayesError

SEPARATORS = b",\t;|"
SAMPLE_BYTES = 1 << 16
_MOST_MARKS = 8_000_000


def read_delimited(blocks: Iterator[bytes], name: str, options: ReadOptions, need: Need) -> Iterator[Chunk]:
    head = b""
    while len(head) < SAMPLE_BYTES and (block := next(blocks, None)) is not None:
        head += block
    _check_marks(head, name)
    dialect = sniff(head, name, options)
    for table, places in tabulate(_grids(chain([head], blocks), dialect, name), name, options, need):
        yield Chunk(formulas.restore(table), places)


def sniff(head: bytes, name: str, options: ReadOptions) -> Dialect:
    """How a file is delimited, judged by its start.

    The separator is the one that reveals the column names we look for, and then the one that gives the most even rows.
    """
    sample = head[: head.find(b"\n", SAMPLE_BYTES) + 1 or len(head)]
    expected = b"," if extension(name) == ".csv" else b"\t"
    declared = re.match(rb'"?sep=([ -~\t])"?[\r\n]', sample)
    candidates = declared[1] if declared else [s for s in dict.fromkeys(expected + SEPARATORS) if s in sample]
    samples = {separator: _sample_rows(sample, Dialect(separator)) for separator in (*candidates, LF)}
    separator = max(samples, key=lambda s: _merit(samples[s], options, s, s in expected))
    if separator == LF:
        return Dialect(LF)

    rows = [row for row in samples[separator] if len(row) > 1]
    width = usual(map(len, rows))
    rows = [row for row in rows if len(row) == width]
    padded = bool(rows) and all(cell.startswith(" ") for cell in rows[0][1:])
    dialect = Dialect(separator, padded=padded, width=width)
    if separator == TAB and _is_unquoted(sample, dialect):
        return replace(dialect, quoting=False)
    familiar = {(j, dialect.shape(cell.encode())) for row in rows for j, cell in enumerate(row) if 0 < len(cell) < 50}
    return replace(dialect, familiar=frozenset(familiar))


def _sample_rows(sample: bytes, dialect: Dialect) -> list[list[str]]:
    grid = split(sample, dialect, final=len(sample) < SAMPLE_BYTES).grid
    return (grid if len(grid.counts) > 1 else split(sample, dialect).grid).sample()


def _merit(rows: list[list[str]], options: ReadOptions, separator: int, expected: bool) -> tuple[int, float]:
    """The names found, then a score that must pass the 0.5 of a single column."""
    start, named = named_header(rows, options) if options.header else (0, 0)
    if separator == LF:
        return named, 0.5
    widths = [len(row) for row in rows[start:] if extent(row)]
    if not widths or (named and widths[0] == 1):
        return 0, 0.0
    width = usual(widths)
    evenness = widths.count(width) / len(widths) + 0.01 * expected
    if named or widths[0] == width > 1:
        return named, 0.5 + evenness
    return 0, evenness if width > 1 else 0


def _is_unquoted(sample: bytes, dialect: Dialect) -> bool:
    """Many tab-separated files know no quoting: each line is a row, and its quotes belong to the text."""
    found = split(sample, dialect)
    lines = [line for line in sample.splitlines() if line.strip()]
    return found.loose > 2 * found.quoted and all(line.count(TAB) == dialect.width - 1 for line in lines)


def _grids(blocks: Iterable[bytes], dialect: Dialect, name: str) -> Iterator[Grid]:
    rest = b""
    for block in blocks:
        rest += block
        _check_marks(rest, name)
        found = split(rest, dialect, final=False)
        if _are_rows(rest[found.used :], dialect):
            found = split(rest, dialect)
        rest = rest[found.used :]
        yield found.grid
        if len(rest) > limits.DOCUMENT_BYTES:
            raise limits.too_large(
                name, f"the quoted cell in the row that starts {rest[:40].decode(errors='ignore')!r}"
            )
    yield split(rest, dialect).grid


def _are_rows(unclosed: bytes, dialect: Dialect) -> bool:
    """Whether what follows an open quote is row after row, so that there is no point in waiting for it to close."""
    lines = [line for line in unclosed[: limits.MB].splitlines()[1:-1] if line]
    return len(lines) >= 100 and all(line.count(dialect.separator) == dialect.width - 1 > 0 for line in lines)


def _check_marks(block: bytes, name: str) -> None:
    """Each separator, quote and line end costs tens of bytes to index, so one huge row of them is refused."""
    if len(block) > _MOST_MARKS and len(block) - len(block.translate(None, SEPARATORS + b'"\r\n')) > _MOST_MARKS:
        raise TextBayesError(
            f"{name}: a row has more than the limit of {_MOST_MARKS:,} separators, quotes and line breaks. "
            "Look for a quote that is never closed."
        )
