"""Rows of cells, from a delimited file or a worksheet, to a table: the header, titles above it, and uneven rows."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textbayes.datasets import limits
from textbayes.datasets.arrays import from_numpy, is_blank, string, to_numpy
from textbayes.datasets.records import Chunk, Need, Places, ReadOptions
from textbayes.datasets.roles import is_prose, known_names, name_key, unique_names
from textbayes.errors import TextBayesError
from textbayes.messages import note

SAMPLE_ROWS = 200
TITLE_ROWS = 30
_TEXT_NAMES = {"body", "comment", "content", "description", "message", "review", "sentence", "title", "tweet"}
_TOTALS = ("total", "total:", "totals", "grand total", "sum")


@dataclass(frozen=True)
class Grid:
    """Rows of any length. Row r has `counts[r]` cells, laid out in `cells` as `arrays.slices` does."""

    cells: pa.Array
    counts: np.ndarray
    written: np.ndarray | None = None
    """The cells that were written out, as `""`, even if they are empty."""

    @property
    def firsts(self) -> np.ndarray:
        return np.cumsum(self.counts) - self.counts

    def sample(self) -> list[list[str]]:
        counts = self.counts[:SAMPLE_ROWS].clip(max=limits.COLUMNS + 1)
        return [self.cells.slice(2 * i, 2 * n).to_pylist()[::2] for i, n in zip(self.firsts, counts, strict=False)]

    def extents(self) -> np.ndarray:
        """For each row, the number of cells up to the last one that holds something."""
        used = ~is_blank(self.cells)[::2]
        firsts = self.firsts
        if self.written is not None:
            used[firsts] |= self.written[firsts] & (self.counts == 1)
        last = np.maximum.reduceat(np.where(used, np.arange(1, len(used) + 1), 0), firsts)
        return np.maximum(last - firsts, 0)

    def columns(self, rows: np.ndarray, width: int) -> list[pa.Array]:
        """The first `width` cells of these rows, with empty strings where a row is too short."""
        firsts, counts = self.firsts[rows], self.counts[rows]
        columns = []
        for j in range(width):
            column = self.cells.take(from_numpy(2 * (firsts + np.minimum(j, counts - 1))))
            columns.append(column if (counts > j).all() else pc.if_else(from_numpy(counts > j), column, string("")))
        return columns


def extent(row: Sequence[str]) -> int:
    return max((j + 1 for j, cell in enumerate(row) if cell.strip()), default=0)


def usual(sizes: Iterable[int]) -> int:
    """The commonest size other than 0, and the larger of two as common."""
    counts = Counter(filter(None, sizes))
    return max(counts, key=lambda size: (counts[size], size), default=0)


def named_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> tuple[int, int]:
    """The top row with the most column names that we are looking for, and how many it has."""
    known = known_names(options)
    found = [len(known.intersection(map(name_key, row))) for row in rows[:TITLE_ROWS]]
    best = max(found, default=0)
    index = found.index(best) if best else 0
    if best == 1 and index > _first_full_row(rows) and extent(rows[index - 1]):
        return 0, 0  # a cell that happens to say "text"
    return index, best


def layout(rows: Sequence[Sequence[str]], options: ReadOptions) -> set[str] | int:
    """What tables with the same columns have in common: the names in the header, or without one the width."""
    if not options.header:
        return usual(map(extent, rows))
    start, named = named_header(rows, options)
    return set(map(name_key, rows[start if named else _first_full_row(rows)])) - {""}


def tabulate(grids: Iterable[Grid], name: str, options: ReadOptions, need: Need) -> Iterator[Chunk]:
    """The rows below the header, numbered as a spreadsheet would. Empty rows are dropped."""
    grids = (grid for grid in grids if len(grid.counts))
    if (first := next(grids, None)) is None:
        return
    sample = first.sample()
    start, header = _find_header(sample, name, options, need)
    width = len(header) or usual(len(row) for row in sample[start:] if extent(row)) or 1
    names = unique_names(header or [""] * width)
    before, warned = 0, False
    for grid in chain([first], grids):
        extents = grid.extents()
        rows = np.flatnonzero(extents)
        rows = rows[before + rows >= start + bool(header)]
        places = Places.within(name, "row", before + rows + 1)
        before += len(extents)
        if len(long := np.flatnonzero(extents[rows] > width)):
            raise TextBayesError(
                f"{places[long[0]]}: {extents[rows[long[0]]]} cells where the table has {width}. "
                "Put quotes around text that holds the separator, and double any quote inside it."
            )
        if len(short := np.flatnonzero(grid.counts[rows] < extent(header or sample[start]))) and not warned:
            note(f"{places[short[0]]} has fewer cells than there are columns. Missing cells are read as empty.")
            warned = True
        limits.check_shape(name, len(rows), width)
        chunk = Chunk(pa.Table.from_arrays(grid.columns(rows, width), names), places)
        if len(header) > 1:
            chunk = _without_total(chunk if need == "table" else _without_header_copies(chunk, header))
        yield chunk


def _find_header(rows: list[list[str]], name: str, options: ReadOptions, need: Need) -> tuple[int, list[str]]:
    """The row where the table starts, and its column names if it has any."""
    if not options.header:
        return 0, []
    start, named = named_header(rows, options)
    if not named:
        start = _first_full_row(rows)
    if any(map(extent, rows[:start])):
        note(f"{name}: the table starts at row {start + 1}, and what is above it is skipped.")
    if not named and need != "table" and _is_document(rows, start):
        note(f"{name} has no header, so row {start + 1} is read as a document.")
        return start, []
    return start, rows[start]


def _first_full_row(rows: Sequence[Sequence[str]]) -> int:
    """The first row that is about as wide as most are. Titles and notes above a table are narrower."""
    extents = [extent(row) for row in rows]
    width = usual(extents)
    for index, row in enumerate(rows[:TITLE_ROWS]):
        used = sum(bool(cell.strip()) for cell in row)
        if extents[index] >= width and used >= min(2, width) and not row[0].startswith("# "):
            return index
        if used and len(row) >= width > 1 and _recurs(rows, index):
            return index
    return next((index for index, size in enumerate(extents) if size), 0)


def _recurs(rows: Sequence[Sequence[str]], index: int) -> bool:
    """Whether a cell of this row comes again below it, as a label does and a column's name doesn't."""
    below = rows[index + 1 :]
    return any(cell.strip() and any(row[j : j + 1] == [cell] for row in below) for j, cell in enumerate(rows[index]))


def _is_document(rows: Sequence[Sequence[str]], index: int) -> bool:
    """Whether a row is plainly no header. A lone sentence could be a survey's question, so it needs more to show it."""
    row = rows[index]
    if _TEXT_NAMES.intersection(map(name_key, row)):
        return False
    sentence = any(is_prose(cell) and (len(cell.split()) > 3 or len(cell.encode()) > 24) for cell in row)
    return _recurs(rows, index) or (sentence and (len(row) == 2 or any(cell.strip().isdigit() for cell in row)))


def _without_header_copies(chunk: Chunk, header: list[str]) -> Chunk:
    """Files that were joined end to end repeat their header."""
    copies = np.ones(len(chunk.places), bool)
    for column, cell in zip(chunk.table.columns, header, strict=True):
        copies &= to_numpy(pc.equal(column, string(cell)))
        if not copies.any():
            return chunk
    note(f"{chunk.places[int(copies.argmax())]} repeats the header and is skipped.")
    return chunk.take(np.flatnonzero(~copies))


def _without_total(chunk: Chunk) -> Chunk:
    """A last row is no document if it says Total and holds the sum of a column."""
    last = len(chunk.places) - 1
    if last < 2 or not any(name_key(column[last].as_py()) in _TOTALS for column in chunk.table.columns):
        return chunk
    for column in chunk.table.columns:
        with suppress(ValueError):
            *numbers, total = column.to_pylist()
            if math.isclose(sum(map(float, filter(None, numbers))), float(total), rel_tol=1e-4):
                note(f"{chunk.places[last]} is a total and is skipped.")
                return chunk.take(np.arange(last))
    return chunk
