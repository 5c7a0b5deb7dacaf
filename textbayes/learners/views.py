"""Views: fitted models that turn rows of counts into class scores."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from textbayes.learners.naive_bayes import Bayes
from textbayes.learners.weights import WeightTable
from textbayes.sparse import Rows
from textbayes.text.weighting import Weighting
from textbayes.validation import require


@runtime_checkable
class View(Protocol):
    @property
    def shape(self) -> tuple[int, int]:
        """The number of features and of classes."""

    def scores(self, counts: Rows) -> np.ndarray:
        """Documents by classes, up to a constant for each document."""

    def contributions(self, counts: Rows, direction: np.ndarray) -> np.ndarray:
        """One value for each entry of `counts`. `direction` is documents by classes, and each row of it sums to 0.

        A document's values add up to `(its scores - an empty document's scores) @ its direction`.
        """


class _Linear:
    weighting: Weighting
    table: WeightTable

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.table.cells), self.table.cells.width

    def scores(self, counts: Rows) -> np.ndarray:
        return self.table.scores(self.weighting.apply(counts))

    def contributions(self, counts: Rows, direction: np.ndarray) -> np.ndarray:
        return self.table.contributions(self.weighting.apply(counts), direction)

    def validate(self) -> None:
        scale = self.weighting.scale
        require(scale is None or len(scale) == self.shape[0], "the weighting doesn't fit the table")


@dataclass(frozen=True, eq=False)
class LinearView(_Linear):
    """A weight table over weighted counts."""

    weighting: Weighting
    table: WeightTable


@dataclass(frozen=True, eq=False)
class BayesView(_Linear):
    """Naive Bayes, kept as its counts so that more documents can be added."""

    weighting: Weighting
    bayes: Bayes

    @property
    def table(self) -> WeightTable:  # type: ignore[override]
        return self.bayes.table
