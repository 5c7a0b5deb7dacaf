"""Counts to feature values."""

from dataclasses import dataclass

import numpy as np

from textbayes.compiled import kernel
from textbayes.errors import choose
from textbayes.sparse import Rows
from textbayes.validation import require, require_array

COUNT, PRESENCE, LOGARITHM = range(3)
WEIGHTINGS = {"counts": COUNT, "binary": PRESENCE, "tfidf": LOGARITHM}
_LOGS = np.r_[0, 1 + np.log(np.arange(1, 64))]


@dataclass(frozen=True, eq=False)
class Weighting:
    """A value is a function of the count, by `name`, times the column's `scale`. Scaled rows get unit length.

    For tf-idf the function is 1 + ln(count), and the scale is idf = 1 + ln((1 + documents) / (1 + df)).
    """

    name: str
    scale: np.ndarray | None = None

    @staticmethod
    def fit(name: str, frequencies: np.ndarray, documents: float) -> "Weighting":
        """The weighting called `name`, for features found in `frequencies` of the `documents`."""
        choose(WEIGHTINGS, name, "weighting")
        return Weighting(name, 1 + np.log((1 + documents) / (1 + frequencies)) if name == "tfidf" else None)

    def apply(self, counts: Rows) -> Rows:
        if self.scale is None:
            return counts if self.name == "counts" else counts.with_values(np.sign(counts.values))
        values, scale, kind = np.empty(len(counts.values)), self.scale, WEIGHTINGS[self.name]
        if len(scale) != counts.width:
            raise ValueError(f"The weighting is for {len(scale)} features, not {counts.width}.")
        counts.in_blocks(
            lambda first, stop: _scale(
                counts.indptr[first : stop + 1], counts.indices, counts.values, scale, kind, values
            )
        )
        return counts.with_values(values)

    def select(self, kept: np.ndarray) -> "Weighting":
        return self if self.scale is None else Weighting(self.name, self.scale[kept])

    def validate(self) -> None:
        require(self.name in WEIGHTINGS, "the weighting is unknown")
        if self.scale is not None:
            require_array(self.scale, np.float64, (None,))


@kernel
def _scale(
    indptr: np.ndarray, indices: np.ndarray, counts: np.ndarray, scale: np.ndarray, kind: int, values: np.ndarray
) -> None:
    for row in range(len(indptr) - 1):
        square = 0.0
        for k in range(indptr[row], indptr[row + 1]):
            value = counts[k] if kind == COUNT else 1.0 * (counts[k] > 0)
            if kind == LOGARITHM:
                whole = np.int64(min(counts[k], len(_LOGS) - 1))
                value = _LOGS[whole] if whole == counts[k] else 1 + np.log(counts[k]) if counts[k] > 1 else counts[k]
            values[k] = value = value * scale[indices[k]]
            square += value * value
        shrink = 1 / np.sqrt(square) if square > 0 else 0.0
        for k in range(indptr[row], indptr[row + 1]):
            values[k] *= shrink
