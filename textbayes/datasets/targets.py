"""The numbers that a regression learns to predict."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textbayes.datasets.arrays import to_numpy
from textbayes.datasets.records import Place, Places
from textbayes.errors import TextBayesError
from textbayes.messages import note

_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_DECIMAL_COMMA = re.compile(r"[-+]?(\d+,(\d{1,2}|\d{4,})|(0|\d{4,}),\d+)([eE][-+]?\d+)?")
"""`1,234` is left out: it is a thousand times larger in London than in Paris."""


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
