"""CSV and TSV. Arrow parses them, once we know the separator and whether quotes are special."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from textbayes.datasets import limits
from textbayes.datasets.arrays import TEXT, filled, from_numpy, to_numpy, utf8, whole
from textbayes.datasets.headers import SAMPLE_ROWS, Grid, commonest, extent, named_header, tabulate
from textbayes.datasets.records import Chunk, Need, Place, ReadOptions
from textbayes.datasets.writing import restore
from textbayes.errors import TextBayesError
from textbayes.files import extension
from textbayes.messages import listed, note

SAMPLE_BYTES = 1 << 16
NO_SEPARATOR = "\x1f"
"""Stands for the separator in a file of one column."""
_SEPARATORS = "\t;|,"
_THREADS = 2
_WIDEST_SEARCHED = 1000
_CACHED_BYTES = 1 << 17


class Dialect(NamedTuple):
    separator: str
    width: int
    """The usual number of cells in a row."""
    padded: bool
    """Whether a space follows each separator."""


class _Rows(NamedTuple):
    """Whole rows, ready to parse. `stray` is the index of the first row with a quote that opens no proper cell."""

    data: bytes | memoryview
    quoting: bool = True
    stray: int | None = None


def read_delimited(blocks: Iterator[bytes], name: str, options: ReadOptions, need: Need) -> Iterator[Chunk]:
    head = b""
    while len(head) < SAMPLE_BYTES and (block := next(blocks, None)) is not None:
        head += block
    dialect = sniff(head, name, options)
    grids = _grids(_whole_rows(chain([head], blocks), dialect, name), dialect, name)
    for table, places in tabulate(grids, name, options, need):
        yield Chunk(restore(table), places)


def sniff(head: bytes, name: str, options: ReadOptions) -> Dialect:
    """How a file is delimited, judged by its start.

    The separator is the one that reveals the column names we look for, then the one that gives the most even rows, and
    then the one that gives the most columns. A mark with a space after it loses a tie, and after that a comma does.
    """
    sample = head[:SAMPLE_BYTES].decode(errors="ignore")
    declared = re.match(r'"?sep=([ -~\t])(?<!")"?[\r\n]', sample)
    candidates = [declared[1]] if declared else [mark for mark in _SEPARATORS if mark in sample]
    trials = [
        (separator, _sample_rows(sample, separator, quoting, cut=len(head) > SAMPLE_BYTES))
        for separator in (*candidates, NO_SEPARATOR)
        for quoting in (True, False)
        if quoting or separator == "\t" or (len(candidates) == 1 and extension(name) == ".csv")
    ]
    separator, rows = max(trials, key=lambda trial: _merit(trial[0], trial[1], sample, options))
    width = commonest(len(row) for row in rows if len(row) > 1) or 1
    top = next((line for line in sample.splitlines() if line.count(separator) == width - 1), "")
    return Dialect(separator, width, padded=0 < top.count(separator) == top.count(f"{separator} "))


def _sample_rows(sample: str, separator: str, quoting: bool, cut: bool) -> list[list[str]]:
    lines = io.StringIO(sample, newline="")
    style: Any = csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    rows = list(islice(csv.reader(lines, delimiter=separator, quoting=style, skipinitialspace=True), SAMPLE_ROWS))
    return rows[:-1] if cut and len(rows) > 1 else rows


def _merit(separator: str, rows: list[list[str]], sample: str, options: ReadOptions) -> tuple[float, ...]:
    """The number of names found, a score that must pass the 0.5 of a single column, and what breaks a tie."""
    start, named = named_header(rows, options) if options.header else (0, 0)
    if separator == NO_SEPARATOR:
        return named, 0.5
    widths = [len(row) for row in rows[start if named else 0 :] if extent(row)]
    width = commonest(widths)
    if not widths or (named and widths[0] == 1) or (width == 1 and not named):
        return 0, 0
    evenness = widths.count(width) / len(widths)
    is_tight = sample.count(separator) > 4 * sample.count(f"{separator} ")
    if named or widths[0] == width:
        return named, 0.5 + evenness, separator == "\t", is_tight, width
    # However ragged the rows are, many separators with no space after them are no punctuation.
    is_ragged_table = is_tight and max(widths) > 2 and widths.count(max(widths)) > max(2, len(widths) / 4)
    return 0, max(evenness, 0.51 * is_ragged_table)


def _whole_rows(blocks: Iterable[bytes], dialect: Dialect, name: str) -> Iterator[_Rows]:
    """The same bytes, cut between rows. Whether quotes are special is settled where a cell first starts with one."""
    quoting: bool | None = None
    rest = b""
    for block in chain(filter(None, blocks), [b""]):
        data, rest = rest + block, b""
        if quoting is False or b'"' not in data:
            yield _Rows(data, quoting=False)
        elif (end := _end_of_strict_rows(data, dialect, name)) is not None and (block or end == len(data)):
            if data.find(b'"', 0, end) >= 0:
                quoting = True
            rest = data[end:]
            yield _Rows(memoryview(data)[:end])
        else:
            tidy, outline, rest = _outlined(data, dialect, final=not block)
            opening = re.search(rb'"(?<![^%s\r\n]")' % re.escape(dialect.separator.encode()), outline)
            stray = len(outline[: opening.end()].splitlines()) - 1 if opening else None
            if quoting is None and (stray is not None or tidy != outline):
                quoting = not _quotes_are_text(tidy, outline, dialect)
            if quoting is False:
                yield _Rows(data, quoting=False)
                rest = b""
            else:
                yield _Rows(tidy, stray=stray)
        if len(rest) > limits.DOCUMENT_BYTES:
            start = rest[:40].decode(errors="ignore")
            raise limits.too_large(name, f"the quoted cell in the row that starts {start!r}")


def _end_of_strict_rows(block: bytes, dialect: Dialect, name: str) -> int | None:
    """Where the last whole row ends, or None unless every quote is where RFC 4180 allows one.

    In such a block the quotes open and close by turns, as a doubled quote closes its cell and opens it again.
    """
    data = np.frombuffer(block, np.uint8)
    if len(block) > limits.QUOTES and block.count(b'"') > limits.QUOTES:
        raise TextBayesError(f"{name}: a row has more than the limit of {limits.QUOTES:,} quotes. Split it up.")
    quotes = np.concatenate([start + np.flatnonzero(part == ord('"')) for start, part in _cached_parts(data)])
    outer_neighbours = np.concatenate([data[quotes[::2] - 1], data[quotes[1::2] + 1]])
    if outer_neighbours.tobytes().translate(None, f'"\r\n{dialect.separator}'.encode()):
        return None
    end = len(block)
    while (before := np.searchsorted(quotes, end)) % 2:
        end = _line_start(block, quotes[before - 1])
    return end


def _cached_parts(data: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Parts that fit in the processor's cache, in which numpy compares bytes several times faster."""
    return ((start, data[start : start + _CACHED_BYTES]) for start in range(0, len(data), _CACHED_BYTES))


def _line_start(block: bytes, position: int) -> int:
    feed = block.rfind(b"\n", 0, position)
    return max(feed, block.rfind(b"\r", feed + 1, position)) + 1


def _outlined(block: bytes, dialect: Dialect, final: bool) -> tuple[bytes, bytes, bytes]:
    """For a block with untidy quotes: its whole rows, those rows with the quoted cells blanked out, and the rest.

    The rows lose any spaces that people put around a quoted cell, since Arrow would then not see it as quoted.
    """
    edge = rb"[%s\r\n]" % re.escape(dialect.separator.encode())
    cell = rb'"[^"]*+(?:""[^"]*+)*+(?:"(?= *%s)%s)' % (edge, b"" if final else rb"|\Z")
    parts = re.split(rb"(%s) *+(%s) *+" % (edge, cell), b"\n" + block)
    tidy = b"".join(parts)[1:]
    parts[2::3] = [b"x" * len(quoted) for quoted in parts[2::3]]
    outline = b"".join(parts)[1:]
    end = _line_start(outline, len(outline))
    return tidy[:end], outline[:end], tidy[end:]


def _quotes_are_text(rows: bytes, outline: bytes, dialect: Dialect) -> bool:
    """Whether a file that breaks RFC 4180 knows no quoting: its lines are rows, and most quotes enclose no cell."""
    sizes = {1 + line.count(dialect.separator.encode()) for line in rows.splitlines() if b'"' in line}
    if not sizes <= ({1, dialect.width} if rows == outline else {dialect.width}):  # A title has one cell.
        return False
    loose = outline.count(b'"')
    is_plain_tsv = dialect.separator == "\t" and b'""' not in rows and not rows.startswith(b'"')
    return 2 * loose > rows.count(b'"') or (loose > 0 and is_plain_tsv)


def _grids(pieces: Iterable[_Rows], dialect: Dialect, name: str) -> Iterator[Grid]:
    before = 0
    for rows, parsing in _parsed_ahead(pieces, dialect, name):
        grid, merged = parsing.result()
        if rows.stray is not None:
            raise TextBayesError(
                f"{Place(name, 'row', before + rows.stray + 1)}: a cell starts with a quote that does not close at its "
                "end. Put quotes around the whole cell, and double each quote inside it."
            )
        if merged:
            numbers = listed((str(before + row + 1) for row in merged), 10)
            note(
                f"{name}, row{'s' * (len(merged) > 1)} {numbers}: a quoted cell runs over lines that look like rows, "
                "and is read as one cell. If they are rows, take out the quote that starts it."
            )
        before += len(grid.counts)
        yield grid


def _parsed_ahead(pieces: Iterable[_Rows], dialect: Dialect, name: str) -> Iterator[tuple[_Rows, Future[Any]]]:
    """Each piece with its parse. Large pieces are parsed ahead on threads, and a slow pipe's small ones at once."""
    waiting: deque[tuple[_Rows, Future[Any]]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for rows in filter(lambda rows: len(rows.data), pieces):
            waiting.append((rows, pool.submit(_parse, rows, dialect, name)))
            while len(waiting) > (_THREADS if len(rows.data) > limits.MB else 0):
                yield waiting.popleft()
        yield from waiting


def _parse(rows: _Rows, dialect: Dialect, name: str) -> tuple[Grid, list[int]]:
    """The cells, and the rows that may have swallowed others."""
    lines = sum(np.count_nonzero(part <= ord("\r")) for _, part in _cached_parts(np.frombuffer(rows.data, np.uint8)))
    if lines * dialect.width > limits.CELLS:
        limits.check_shape(name, len(re.sub(rb'"[^"]*"', b"", rows.data).splitlines()), dialect.width)
    table, uneven = _arrow_table(rows.data, dialect, rows.quoting, dialect.width)
    counts = np.full(len(table) + len(uneven), dialect.width)
    if uneven:
        table = _with_uneven_rows(table, uneven, counts, dialect, rows.quoting, name)
    columns = [whole(column) for column in table.columns]
    written = to_numpy(columns[0].is_valid()) if dialect.width == 1 else None
    if written is not None and not re.search(rb'"[ \t]\s*"[\r\n]', rows.data):  # Spaces that nobody quoted are no row.
        written = written & ~to_numpy(pc.utf8_is_space(columns[0]))
    columns = [filled(column) for column in columns]
    if dialect.padded:
        columns[1:] = [pc.replace_substring_regex(column, "^ ", "") for column in columns[1:]]
    has_line_breaks = rows.quoting and lines > len(counts)
    merged = _merged_rows(columns[: dialect.width], dialect, int(lines)) if has_line_breaks else []
    return Grid(columns, counts, written), merged


def _arrow_table(data: bytes | memoryview, dialect: Dialect, quoting: bool, width: int) -> tuple[pa.Table, list[Any]]:
    """The rows that have `width` cells, and Arrow's account of each other row."""
    uneven = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven.append(row)
        return "skip"

    names = list(map(str, range(width)))
    reading = pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1)
    parsing = pyarrow.csv.ParseOptions(
        delimiter=dialect.separator,
        quote_char='"' if quoting else False,
        newlines_in_values=True,
        ignore_empty_lines=False,
        invalid_row_handler=set_aside,
    )
    converting = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, TEXT),
        check_utf8=False,
        null_values=[""],
        strings_can_be_null=width == 1,
        quoted_strings_can_be_null=False,
    )
    return pyarrow.csv.read_csv(pa.BufferReader(data), reading, parsing, converting), uneven


def _with_uneven_rows(
    table: pa.Table, uneven: list[Any], counts: np.ndarray, dialect: Dialect, quoting: bool, name: str
) -> pa.Table:
    """`table` with the rows that were set aside, all filled out to the widest. Their sizes are put in `counts`."""
    positions = np.array([row.number - 1 for row in uneven])
    counts[positions] = [row.actual_columns for row in uneven]
    width = int(counts.max())
    limits.check_shape(name, len(counts), width)
    lines = "".join(f"{row.text}{dialect.separator * (width - row.actual_columns)}\n" for row in uneven)
    mended, _ = _arrow_table(lines.encode(), dialect, quoting, width)
    order = np.argsort(np.concatenate([np.delete(np.arange(len(counts)), positions), positions]))
    return pa.concat_tables([table, mended], promote_options="default").take(from_numpy(order))


def _merged_rows(columns: list[pa.Array], dialect: Dialect, lines: int) -> list[int]:
    """The rows with a cell that two stray quotes could have made: with it, each of its lines has a row's cells.

    A separator with a space or a line end after it is punctuation, unless the file's separators all have a space.
    """
    mark, last, end = f"\\x{ord(dialect.separator):02x}", len(columns) - 1, r"(?:\r\n?|\n)"
    cell = rf"[^{mark}\r\n]*" if dialect.padded else rf"(?:[^{mark}\r\n]|{mark} )*"
    further = f"{mark} {cell}" if dialect.padded else rf"{mark}(?:[^{mark}\r\n ]{cell})?"
    has_separator = rf"{mark}{' ' * dialect.padded}\S|{mark}{end}.*{mark}{end}" if last else ""
    found = set()
    for j, column in enumerate(columns if last < _WIDEST_SEARCHED else ()):
        rows = np.arange(len(column))
        if lines < 3 * len(column):  # Line breaks in cells are few, so only the cells with one are searched.
            data, offsets = utf8(column)
            rows = np.unique(np.searchsorted(offsets, np.flatnonzero(data <= ord("\r")), "right") - 1)
            column = column.take(from_numpy(rows))
        if len(rows):
            top, middle, bottom = (f"{cell}(?:{further}){{{count}}}" for count in (last - j, last, j))
            fits = pc.match_substring_regex(column, f"^{top}{end}+(?:{middle}{end}+)*{bottom}$")
            is_tight = pc.match_substring_regex(column.filter(fits), has_separator)
            found.update(rows[to_numpy(fits)][to_numpy(is_tight)].tolist())
    # Any line looks like a row of one column, so there the only sign is that hardly any cell has several.
    return sorted(found) if last or len(found) <= 2 + len(columns[0]) // 100 else []
