"""Weighted rows and their targets, seen as the centred matrix A without ever making sparse rows dense."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

Matrix = Any
"""A float64 numpy array or CSR array without repeated entries, rows by features."""

_BLOCK_CELLS = 1 << 22


def blocks(rows: int, width: int, at_least: int = 1) -> Iterator[slice]:
    """Runs of rows that are small enough to hold densely."""
    step = max(_BLOCK_CELLS // max(width, 1), at_least)
    return (slice(start, start + step) for start in range(0, rows, step))


def dense(X: Matrix) -> np.ndarray:
    return X.toarray() if sparse.issparse(X) else X


def squared(X: Matrix) -> Matrix:
    """Each entry squared. scipy's own power would first sort the entries."""
    return sparse.csr_array((X.data**2, X.indices, X.indptr), shape=X.shape) if sparse.issparse(X) else X**2


def centred_product(X: Matrix, centre: np.ndarray, W: np.ndarray) -> np.ndarray:
    """(X - centre) W. Dense rows are centred first, which keeps the digits of columns far from zero."""
    return X @ W - centre @ W if sparse.issparse(X) else (X - centre) @ W


def squared_distances(X: Matrix, centre: np.ndarray) -> np.ndarray:
    """|x - centre|^2 for each row."""
    if sparse.issparse(X):
        return squared(X).sum(axis=1) - 2 * (X @ centre) + centre @ centre
    return np.square(X - centre).sum(axis=1)


@dataclass(frozen=True, eq=False)
class Observations:
    """A row of weight k counts as k copies. Without an intercept nothing is centred."""

    X: Matrix
    y: np.ndarray
    weights: np.ndarray
    intercept: bool = True

    @property
    def shape(self) -> tuple[int, int]:
        return self.X.shape

    @cached_property
    def count(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def centre(self) -> np.ndarray:
        """The mean row."""
        if not self.intercept:
            return np.zeros(self.shape[1])
        rough = self.weights @ self.X / self.count
        if sparse.issparse(self.X):
            return rough
        # A second pass makes a constant column centre to exactly zero.
        error = sum(self.weights[rows] @ (self.X[rows] - rough) for rows in blocks(*self.shape))
        return rough + error / self.count

    @cached_property
    def target_mean(self) -> float:
        """The mean target."""
        return float(self.y[0] + self.weights @ (self.y - self.y[0]) / self.count) if self.intercept else 0.0

    @cached_property
    def roots(self) -> np.ndarray:
        return np.sqrt(self.weights)

    @cached_property
    def targets(self) -> np.ndarray:
        """The targets, centred and weighted as the rows of A are."""
        return self.roots * (self.y - self.target_mean)

    @cached_property
    def column_squares(self) -> np.ndarray:
        """The diagonal of A'A."""
        return np.maximum(self.weights @ squared(self.X) - self.count * self.centre**2, 0)

    def times(self, W: np.ndarray) -> np.ndarray:
        """A W, for W of features by k."""
        return self.roots[:, None] * (self.X @ W - self.centre @ W)

    def transposed_times(self, V: np.ndarray) -> np.ndarray:
        """A'V, for V of rows by k."""
        return self.X.T @ (self.roots[:, None] * V) - np.outer(self.centre, self.roots @ V)

    def centred(self) -> np.ndarray:
        """A itself."""
        return self.roots[:, None] * (dense(self.X) - self.centre)

    def densified(self, rows: slice) -> Self:
        """Some of the rows, as dense observations of their own."""
        return type(self)(dense(self.X[rows]), self.y[rows], self.weights[rows], self.intercept)

    def joined(self, more: Self) -> Self:
        X = sparse.vstack([sparse.csr_array(self.X), sparse.csr_array(more.X)], format="csr")
        return type(self)(compact(X), np.r_[self.y, more.y], np.r_[self.weights, more.weights], self.intercept)


def compact(X: Matrix) -> Matrix:
    """`X` stored as suits its content: sparse if large and mostly zeros. Results then ignore how it was given."""
    cells = X.shape[0] * X.shape[1]
    filled = X.nnz if sparse.issparse(X) else np.count_nonzero(X)
    return sparse.csr_array(X) if cells > 100_000 and filled < cells / 5 else dense(X)
