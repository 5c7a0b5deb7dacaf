"""The matrix C = (A'A + lam I)^-1: what every form of it can do, a factored form, and a diagonal approximation."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from textbayes.learners.regression.observations import Matrix, Observations, centred_product, squared

_ROUNDS = 6


class Covariance(Protocol):
    """The covariance of the weights, in units of the noise variance."""

    @property
    def cells(self) -> int:
        """How many numbers `quadratic` holds for each sparse row, so that callers can size their blocks."""

    def quadratic(self, X: Matrix, centre: np.ndarray) -> np.ndarray:
        """(x - centre)' C (x - centre) for each row."""

    def times(self, B: np.ndarray) -> np.ndarray:
        """C B."""

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """`count` columns from N(0, C)."""


@dataclass(frozen=True, eq=False)
class Factored:
    """C = F F'."""

    F: np.ndarray

    @property
    def cells(self) -> int:
        return self.F.shape[1]

    def quadratic(self, X: Matrix, centre: np.ndarray) -> np.ndarray:
        return np.square(centred_product(X, centre, self.F)).sum(axis=1)

    def times(self, B: np.ndarray) -> np.ndarray:
        return self.F @ (self.F.T @ B)

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return self.F @ rng.standard_normal((self.cells, count))


def diagonal_variances(data: Observations, lam: float) -> np.ndarray:
    """One variance c_j a weight, such that sum_j c_j x_j^2 is near x'Cx for a new sparse row x.

    A saved model holds these in place of C, which would give the training rows away.

    The plain 1 / (lam + sum_i a_ij^2) is far too small: it treats all the other weights of a row as known.
    Here a row measures weight j with the noise plus q_i, the variance of all the weights that it touches:

        c_j = 1 / (lam + sum_i a_ij^2 / (1 + q_i)),   q_i = sum_j a_ij^2 c_j.

    This is the variance half of approximate message passing (Rangan 2011). It is exact for large random matrices.
    """
    squares = squared(data.X)
    variances = np.full(data.shape[1], 1 / lam)
    for _ in range(_ROUNDS):
        row_precisions = 1 / (1 / data.weights + squares @ variances)
        variances = 1 / (lam + row_precisions @ squares)
    return variances
