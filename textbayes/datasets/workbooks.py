"""Excel workbooks."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from textbayes.datasets import limits
from textbayes.datasets.arrays import from_numpy, spell, strings, to_numpy, with_values
from textbayes.datasets.headers import Grid, layout, named_header, tabulate
from textbayes.datasets.records import Chunk, Need, Places, ReadOptions, concat_tables
from textbayes.errors import TextBayesError
from textbayes.messages import listed, note

_LABEL_CHARACTERS = 100
_ROW = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*(\d{1,10})""")
_COLUMN = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,10})\d""")
_SHARED_STRING = re.compile(rb"<(?:\w{1,20}:)?si[\s/>]")
_SHARED_CELL = re.compile(rb"""\st\s*=\s*["']s["'][^<]*<(?:\w{1,20}:)?v[^<>]*>\s*(\d{1,10})""")


def read_workbook(path: str, options: ReadOptions, need: Need) -> Iterator[Chunk]:
    """The sheet with the column names that we look for, or else the longest, and all others with the same columns."""
    try:
        _check_size(path)
        with open(path, "rb") as file, CalamineWorkbook.from_filelike(file) as book:
            shown = {
                sheet.name: sheet.visible == SheetVisibleEnum.Visible
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet
            }
            sheets = {
                name: _cells(rows)
                for name in shown
                if shown[name] and (rows := _rows(book.get_sheet_by_name(name, load_merged_cells=True)))
            }
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise TextBayesError(
            f"{path}: not a readable workbook ({error}). Save it as .xlsx without a password."
        ) from None
    chosen = _chosen({name: grid for name, (grid, _) in sheets.items()}, options)
    others = [repr(name) for name in shown if name in sheets and name not in chosen]
    others += [f"{name!r} (hidden)" for name in shown if not shown[name]]
    if len(chosen) > 1 or (chosen and others):
        rest = f", and not {listed(others, 30)}" if others else ""
        note(f"{path}: reading the sheet{'s' * (len(chosen) > 1)} {listed(map(repr, chosen), 30)}{rest}.")
    parts = [
        (chunk, sheets[name][1])
        for name in chosen
        for chunk in tabulate([sheets[name][0]], f"{path}, sheet {name!r}" if len(chosen) > 1 else path, options, need)
    ]
    if parts:
        yield _joined(parts)


def _chosen(grids: dict[str, Grid], options: ReadOptions) -> list[str]:
    samples = {name: grid.sample() for name, grid in grids.items()}
    named = {name: named_header(samples[name], options)[1] for name in grids}
    layouts = {name: layout(samples[name], options) for name in grids}
    best = max(grids, key=lambda name: (named[name], 0 if named[name] else len(grids[name].counts)), default="")
    return [name for name in grids if layouts[name] == layouts[best]]


def _joined(parts: list[tuple[Chunk, np.ndarray]]) -> Chunk:
    """The table of each sheet, end to end, with the marks that `_cells` gave the sheet."""
    marks = concat_tables(
        [
            pa.Table.from_arrays(
                list(map(from_numpy, typed[places.row - 1].T[: table.num_columns])), table.column_names
            )
            for (table, places), typed in parts
        ]
    )
    table = concat_tables([chunk.table for chunk, _ in parts])
    columns = [with_values(table[name], to_numpy(marks[name])) for name in table.column_names]
    return Chunk(pa.Table.from_arrays(columns, table.column_names), Places.concat([chunk.places for chunk, _ in parts]))


def _rows(sheet: CalamineSheet) -> list[list[Any]]:
    """A short cell that is merged down several rows, as a label often is, belongs to each of them."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        if top >= len(rows) or column >= len(rows[top]) or not 0 < len(str(rows[top][column])) <= _LABEL_CHARACTERS:
            continue
        for row in range(top + 1, min(bottom + 1, len(rows))):
            if rows[row][column] != "":
                break
            rows[row][column] = rows[top][column]
    return rows


def _cells(rows: list[list[Any]]) -> tuple[Grid, np.ndarray]:
    """The cells as text, and a mark on each that is a number, a date, a time or a boolean."""
    rows = [[cell.value if isinstance(cell, CellError) else cell for cell in row] for row in rows]
    columns = [strings(map(spell, cells)) for cells in zip(*rows, strict=True)]
    typed = np.array([[type(cell) not in (str, timedelta) for cell in row] for row in rows], bool)
    return Grid(columns, np.full(len(rows), len(columns))), typed


def _check_size(path: str) -> None:
    """Refuse a small file that would fill memory: by unpacking, by one far cell, or by reusing one long string.

    The parser lays each sheet out in full, with a copy of a shared string for each cell that uses it.
    """
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if "/media/" not in part.filename]
        size = sum(part.file_size for part in parts)
        limits.check_packing(path, os.path.getsize(path), size)
        if size > limits.WORKBOOK_BYTES:
            raise limits.too_large(path, "the unpacked workbook", limits.WORKBOOK_BYTES)
        lengths, uses = np.zeros(0, np.int64), [np.zeros(0, np.int64)]
        for part in parts:
            with archive.open(part) as file:
                xml = file.read(part.file_size)
            if part.filename.lower().endswith("sharedstrings.xml"):
                lengths = np.diff([*(found.start() for found in _SHARED_STRING.finditer(xml)), len(xml)])
            elif b"sheetData" in xml:
                rows = max(map(int, set(_ROW.findall(xml))), default=0)
                limits.check_shape(path, rows, max(map(_column_number, set(_COLUMN.findall(xml))), default=0))
                uses.append(np.array(list(map(int, _SHARED_CELL.findall(xml))), np.int64))
    used = np.concatenate(uses)
    if lengths[used[used < len(lengths)]].sum() > limits.WORKBOOK_BYTES:
        raise limits.too_large(path, "the text of the workbook", limits.WORKBOOK_BYTES)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters.upper())))
