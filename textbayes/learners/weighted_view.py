"""One model's view as a part of another model."""

from dataclasses import dataclass

import numpy as np

from textbayes.learners.views import View
from textbayes.sparse import Rows
from textbayes.validation import require, require_array


@dataclass(frozen=True, eq=False)
class WeightedView:
    """`weight` times the scores of `view`, whose features are the columns where `kept` is true."""

    view: View
    weight: float
    kept: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.kept), self.view.shape[1]

    def scores(self, counts: Rows) -> np.ndarray:
        return self.weight * self.view.scores(self._own(counts))

    def contributions(self, counts: Rows, direction: np.ndarray) -> np.ndarray:
        parts = np.zeros(len(counts.indices))
        parts[self.kept.take(counts.indices)] = self.weight * self.view.contributions(self._own(counts), direction)
        return parts

    def validate(self) -> None:
        require_array(self.kept, np.bool_, (None,))
        require(np.count_nonzero(self.kept) == self.view.shape[0], "a view doesn't fit its features")
        require(0 <= self.weight < 1e30, "a number is out of range")

    def _own(self, counts: Rows) -> Rows:
        return counts if counts.width == self.view.shape[0] else counts.select(np.flatnonzero(self.kept))
