"""IndependenceTests of conditional independence on a table of cases.

If X and Y are independent given Z, G = 2 N I(X; Y | Z) follows a chi-square law. Its degrees of freedom are counted
from the states that occur with each value of Z, and the cube root of Wilson and Hilferty makes it a normal score.
"""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.logspace import conditional_mutual_information
from textbayes.network.cases import Cases, count
from textbayes.priors import log_evidence

MAX_VARIABLES = 1000
_MAX_CELLS = 2**18
"""No test conditions on so many variables that its table would be larger."""
_CASES_A_CELL = 5

Given = frozenset[int]


class Dependence(NamedTuple):
    nats: float
    """The conditional mutual information."""
    score: float
    """How far that lies above chance, in standard deviations."""


class IndependenceTests:
    """Each test is made once, on the cases that have all its variables. `information` and `scores` hold all pairs."""

    def __init__(self, cases: Cases) -> None:
        self.codes, self.sizes = cases.codes, cases.sizes
        if len(self.sizes) > MAX_VARIABLES:
            raise TextBayesError(
                f"The data has {len(self.sizes):,} columns, and arcs are learnt among at most {MAX_VARIABLES:,}. "
                "Leave some out."
            )
        self._made: dict[tuple[int, int, Given], Dependence] = {}
        self.information, self.scores = self._all_pairs()

    def __call__(self, x: int, y: int, given: Given) -> Dependence:
        key = (min(x, y), max(x, y), given)
        if key not in self._made:
            counts = self._counts(*key)
            self._made[key] = Dependence(*map(float, _measure(counts[counts.any(axis=(1, 2))])))
        return self._made[key]

    def affordable(self, x: int, y: int, given: Given) -> bool:
        return math.prod(self.sizes[v] for v in (x, y, *given)) <= _MAX_CELLS

    def supports(self, child: int, parents: Collection[int]) -> bool:
        """Whether there are cases enough to fill the table of `child`, if it had these parents."""
        cells = math.prod(self.sizes[v] for v in (child, *parents))
        return cells <= min(_MAX_CELLS, self.codes.shape[1] / _CASES_A_CELL)

    def log_bayes_factor(self, x: int, y: int, given: Given) -> float:
        """How much better y is explained with the parent x than by `given` alone, under Jeffreys priors."""
        counts = self._counts(x, y, given)
        return float(log_evidence(counts, "jeffreys").sum() - log_evidence(counts.sum(axis=1), "jeffreys").sum())

    def _counts(self, x: int, y: int, given: Given) -> np.ndarray:
        scope = [*sorted(given), x, y]
        return count(self.codes, scope, [self.sizes[v] for v in scope]).reshape(-1, self.sizes[x], self.sizes[y])

    def _all_pairs(self) -> np.ndarray:
        found = np.zeros((2, len(self.sizes), len(self.sizes)))
        alike: dict[int, list[int]] = {}
        for x, size in enumerate(self.sizes):
            for others in alike.values():
                tables = np.array([self._counts(x, y, frozenset()) for y in others])
                found[:, x, others] = found[:, others, x] = _measure(tables)
            alike.setdefault(size, []).append(x)
        return found


def _measure(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nats and the score of tables of shape (..., Z, X, Y)."""
    nats = conditional_mutual_information(counts)
    rows, columns = counts.any(axis=-1).sum(axis=-1), counts.any(axis=-2).sum(axis=-1)
    freedom = np.maximum(((rows - 1) * (columns - 1) * (rows > 0)).sum(axis=-1), 1)
    g = 2 * counts.sum(axis=(-3, -2, -1)) * nats
    variance = 2 / (9 * freedom)
    return nats, (np.cbrt(g / freedom) - 1 + variance) / np.sqrt(variance)
