"""Conjugate gradients (Hestenes and Stiefel 1952), on many right-hand sides at once."""

from collections.abc import Callable, Iterator

import numpy as np


def conjugate_gradients(
    times: Callable[[np.ndarray], np.ndarray], B: np.ndarray, preconditioner: np.ndarray | None = None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Ever better solutions X of M X = B, each with its residual B - M X, starting from zeros and without end.

    `times` multiplies by the positive definite matrix M. `preconditioner` is a column that approximates the inverse of
    M's diagonal. The two arrays are updated in place, and have the type of `B`.
    """

    def preconditioned(residual: np.ndarray) -> np.ndarray:
        return residual if preconditioner is None else preconditioner * residual

    solution, residual = np.zeros_like(B), B.copy()
    direction = preconditioned(B)
    squared_norm = column_dots(residual, direction)
    while True:
        yield solution, residual
        image = times(direction)
        step = ratio_or_zero(squared_norm, column_dots(direction, image))
        solution += step * direction
        residual -= step * image
        gradient = preconditioned(residual)
        previous_norm, squared_norm = squared_norm, column_dots(residual, gradient)
        direction = gradient + ratio_or_zero(squared_norm, previous_norm) * direction


def column_dots(P: np.ndarray, Q: np.ndarray) -> np.ndarray:
    """The inner product of each column of P with the same column of Q."""
    return np.einsum("ij,ij->j", P, Q)


def ratio_or_zero(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """numerator / denominator, column by column, and 0 for a column that has already converged."""
    return np.divide(numerator, denominator, out=np.zeros_like(numerator), where=denominator > 0)
