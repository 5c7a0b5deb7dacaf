"""Writing a table as an Excel worksheet."""

import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import xlsxwriter

from textbayes.datasets.arrays import as_text, whole
from textbayes.datasets.cells import cell_texts, is_number
from textbayes.errors import TextBayesError
from textbayes.messages import note

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_MOMENTS: dict[Any, str] = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}


def write_sheet(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    """`tables` all have the same columns. Text goes in string cells, which no spreadsheet takes for formulas."""
    packed = io.BytesIO()
    book = xlsxwriter.Workbook(packed, {"in_memory": True})
    sheet = _Sheet(book)
    top = 1
    for table in tables:
        if top + len(table) > _SHEET_ROWS or table.num_columns > _SHEET_COLUMNS:
            raise TextBayesError(
                f"A worksheet holds {_SHEET_ROWS:,} rows of {_SHEET_COLUMNS:,} columns. Write .csv instead."
            )
        sheet.write(table, top)
        top += len(table)
    book.close()
    file.write(packed.getbuffer())


class _Sheet:
    def __init__(self, book: xlsxwriter.Workbook) -> None:
        self.sheet = book.add_worksheet()
        self.sheet.freeze_panes(1, 0)
        self.formats = {kind: book.add_format({"num_format": code}) for kind, code in _MOMENTS.items()}
        self.columns: dict[tuple[int, int], int] = {}
        """Where each part of each of the table's columns goes. A text too long for a cell has several parts."""

    def write(self, table: pa.Table, top: int) -> None:
        for j, name in enumerate(table.column_names):
            self._column(j, 0, name)
        for j, name in enumerate(table.column_names):
            for row, value in enumerate(_sheet_values(table[j]), top):
                if isinstance(value, str):
                    for part, text in enumerate(_cell_sized(value)):
                        self._text(row, self._column(j, part, name), text)
                elif isinstance(value, float):
                    self.sheet.write_number(row, j, _AllDigits(value))
                elif value is not None:
                    self.sheet.write(row, j, value, self.formats.get(type(value)))
                    if type(value) in self.formats:  # A date in too narrow a column is shown as ####.
                        self.sheet.set_column(j, j, 19)

    def _column(self, j: int, part: int, name: str) -> int:
        if (j, part) not in self.columns:
            self.columns[j, part] = len(self.columns)
            self._text(0, self.columns[j, part], f"{name}_part_{part + 1}" if part else name)
            if part == 1:
                note(
                    f"A cell holds {_CELL_CHARACTERS:,} characters, so longer texts go on in the column {name}_part_2."
                )
        return self.columns[j, part]

    def _text(self, row: int, column: int, text: str) -> None:
        """XlsxWriter would take `<r>...</r>` for its own XML, unless that comes in fragments."""
        if column >= _SHEET_COLUMNS:
            raise TextBayesError(
                f"The texts need more than a worksheet's {_SHEET_COLUMNS:,} columns. Write .csv instead."
            )
        if text.startswith("<r>") and text.endswith("</r>"):
            self.sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            self.sheet.write_string(row, column, text)


class _AllDigits(float):
    """XlsxWriter formats a number with 16 digits, and a float may need 17."""

    def __format__(self, _: str) -> str:
        return repr(self).removesuffix(".0")


def _cell_sized(text: str) -> Iterator[str]:
    """A text in parts that fit a cell. Excel counts in UTF-16, where an emoji takes two units."""
    start = 0
    while start < len(text):
        units = text[start : start + _CELL_CHARACTERS].encode("utf-16-le")
        part = units[: 2 * _CELL_CHARACTERS].decode("utf-16-le", "ignore")
        yield part
        start += len(part)


def _sheet_values(column: pa.ChunkedArray) -> list[Any]:
    """Numbers stay numbers, unless a spreadsheet's 15 digits would change them, as they do long identifiers."""
    if pa.types.is_union(column.type):
        column = whole(column)
        marks = np.frombuffer(column.buffers()[1], bool, len(column), column.offset)
        return [_value(cell) if mark else cell for cell, mark in zip(as_text(column).to_pylist(), marks, strict=True)]
    cells = cell_texts(column).to_pylist()
    if not is_number(column.type):
        return cells
    if pa.types.is_floating(column.type):
        return [cell and _value(cell) for cell in cells]
    return [float(cell) if cell and Decimal(cell) == Decimal(f"{float(cell):.15g}") else cell for cell in cells]


def _value(cell: str) -> Any:
    """The inverse of `spell`, for what a worksheet holds besides text."""
    with suppress(ValueError):
        return number if np.isfinite(number := float(cell)) else cell
    for kind in _MOMENTS:
        with suppress(ValueError):
            return kind.fromisoformat(cell)
    return {"true": True, "false": False}.get(cell, cell)
