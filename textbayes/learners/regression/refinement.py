"""The last digits of a least-squares solution, by iterative refinement with residuals in twice the precision.

Each step solves A'A step = A'(y - Aw) with the QR factor at hand (Björck's corrected seminormal equations). Sums and
products are error-free transformations (Ogita, Rump and Oishi 2005), as some machines have no wider float.
"""

from dataclasses import replace

import numpy as np

from textbayes.compiled import kernel
from textbayes.learners.regression.observations import Observations, blocks, dense
from textbayes.learners.regression.posterior import Posterior


@kernel
def _plus_product(high: float, low: float, a: float, b: float) -> tuple[float, float]:
    """(high + low) + a * b, as a rounded sum and what rounding has lost so far."""
    a_split, b_split = 134217729.0 * a, 134217729.0 * b
    a_high, b_high = a_split - (a_split - a), b_split - (b_split - b)
    a_low, b_low = a - a_high, b - b_high
    product = a * b
    lost = a_low * b_low - (((product - a_high * b_high) - a_low * b_high) - a_high * b_low)
    total = high + product
    added = total - high
    return total, low + (((high - (total - added)) + (product - added)) + lost)


@kernel
def _add_gradient(X: np.ndarray, y: np.ndarray, weights: np.ndarray, w: np.ndarray, sums: np.ndarray) -> None:
    """Add X' weights (y - Xw) to `sums`, whose two rows are the high and the low parts."""
    for i in range(X.shape[0]):
        high, low = y[i], 0.0
        for j in range(X.shape[1]):
            high, low = _plus_product(high, low, -X[i, j], w[j])
        high, low = _plus_product(0.0, low * weights[i], high, weights[i])
        high, low = _plus_product(high, 0.0, low, 1.0)
        for j in range(X.shape[1]):
            sums[0, j], sums[1, j] = _plus_product(sums[0, j], sums[1, j] + X[i, j] * low, X[i, j], high)


def refined(posterior: Posterior, data: Observations) -> Posterior:
    """`posterior` with better weights and intercept. Refinement goes on while its steps shrink."""
    w = np.r_[posterior.mean, posterior.intercept]
    best, least = w, np.inf
    for _ in range(5):
        sums = np.zeros((2, len(w)))
        for rows in blocks(*data.shape):
            X = dense(data.X[rows])
            X = np.ascontiguousarray(np.c_[X, np.full(len(X), float(data.intercept))])
            _add_gradient(X, data.y[rows].copy(), data.weights[rows].copy(), w, sums)
        gradient = sums.sum(axis=0)
        centred = gradient[:-1] - data.centre * gradient[-1]
        step = posterior.covariance.times(centred[:, None])[:, 0]
        step = np.r_[step, gradient[-1] / data.count - data.centre @ step]
        size = float(step**2 @ np.r_[data.column_squares, data.count])
        if not size < least:
            break
        best, least = w, size
        w = w + step
    return replace(posterior, mean=best[:-1], intercept=float(best[-1]))
