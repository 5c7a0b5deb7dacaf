"""Columns of labels and of targets: what their cells mean, and one spelling for each class."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textbayes.datasets.arrays import TEXT, as_text, from_numpy, is_blank, spell, string, strings, to_numpy
from textbayes.datasets.records import Place, Places
from textbayes.errors import TextBayesError
from textbayes.labels import merge_labels
from textbayes.messages import listed, note
from textbayes.tags import held_labels

_SPREADSHEET_ERROR = r"^#(N/A|DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!|ERROR!)$"
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_DECIMAL_COMMA = re.compile(r"[-+]?(\d+,(\d{1,2}|\d{4,})|(0|\d{4,}),\d+)([eE][-+]?\d+)?")
"""`1,234` is left out: it is a thousand times larger in London than in Paris."""


def present(cells: pa.Array, places: Places, column: str) -> pa.Array:
    """Strings with null in place of a blank cell, and of a spreadsheet's error such as #N/A, which gets a note."""
    missing = is_blank(cells)
    if pc.starts_with(cells, "#").true_count:
        errors = np.flatnonzero(to_numpy(pc.match_substring_regex(cells, _SPREADSHEET_ERROR)))
        missing[errors] = True
        if len(errors):
            first = places[errors[0]]
            rows = f"{first.unit}{'s' * (len(errors) > 1)} {listed(map(str, places.row[errors]), 10)}"
            note(f"{first.file}, {rows}: {cells[errors[0]]} or another error under {column!r} is read as empty.")
    return pc.if_else(from_numpy(missing), string(None), cells) if missing.sum() > cells.null_count else cells


def label_texts(columns: list[pa.Array]) -> pa.Array:
    """Each row's label, from a column and any that repeat its name. Several labels are sorted and joined by commas.

    A cell may be a list of labels, or a mapping from labels to scores.
    """
    cells = [c if pa.types.is_nested(c.type) and not pa.types.is_union(c.type) else as_text(c) for c in columns]
    if [c.type for c in cells] == [TEXT] and not any(pc.starts_with(cells[0], mark).true_count for mark in "[{"):
        return cells[0]
    rows = zip(*map(_values, cells), strict=True)
    return strings(_joined(sorted({label for label in map(spell, held_labels(row)) if label})) for row in rows)


def _values(column: pa.Array) -> list[Any]:
    """Arrow gives a map as a list of pairs."""
    values = column.to_pylist()
    return [dict(pairs or ()) for pairs in values] if pa.types.is_map(column.type) else values


def _joined(labels: list[str]) -> str:
    return ("; " if any("," in label for label in labels) else ", ").join(labels)


def parse_targets(cells: pa.Array, places: Places, column: str) -> np.ndarray:
    """Strings as finite numbers, with NaN for null."""
    _note_grouping_points(cells, places)
    try:
        numbers = to_numpy(pc.utf8_trim_whitespace(cells).cast(pa.float64()), np.nan)
        if np.count_nonzero(~np.isfinite(numbers)) == cells.null_count:
            return numbers
    except pa.ArrowInvalid:
        pass
    return np.array([np.nan if c is None else _number(c, places[i], column) for i, c in enumerate(cells.to_pylist())])


def _note_grouping_points(cells: pa.Array, places: Places) -> None:
    """Among numbers without a point, `5.260` may mean five thousand, if every point is placed like that."""
    dotted = pc.match_substring(cells, ".")
    if not dotted.true_count or not dotted.false_count:
        return
    if pc.match_substring_regex(cells, r"^\s*[-+]?[1-9]\d{0,2}\.\d{3}\s*$").true_count == dotted.true_count:
        first = int(to_numpy(dotted).argmax())
        place, cell = places[first], cells[first]
        note(f"{place}: the point in {cell} is read as a decimal point. Remove it if it marks thousands.")


def _number(cell: str, place: Place, column: str) -> float:
    text = unicodedata.normalize("NFKC", cell).strip().replace("\u2212", "-")
    if _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    if _PLAIN.fullmatch(text) and np.isfinite(number := float(text)):
        return number
    raise TextBayesError(
        f"{place}: {cell[:40]!r} in the column {column!r} is not a plain number. "
        "Write it like 1234.5, without units or thousands separators, or leave the cell empty."
    )


def count_labels(labels: pa.Array) -> Counter[str]:
    """How often each label occurs. The counts of batches add."""
    return Counter({row["values"]: row["counts"] for row in pc.value_counts(labels.drop_null()).to_pylist()})


def rename_labels(labels: pa.Array, names: Mapping[str, str]) -> pa.Array:
    """`labels` with each replaced by its entry in `names`, as `merge_labels` gives them."""
    if all(label == name for label, name in names.items()):
        return labels
    coded = labels.dictionary_encode()
    return strings(names.get(label, label) for label in coded.dictionary.to_pylist()).take(coded.indices)


def merged_labels(labels: pa.Array) -> pa.Array:
    """A whole column of labels, with one spelling for each class."""
    return rename_labels(labels, merge_labels(count_labels(labels)))
