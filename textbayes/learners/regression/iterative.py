"""The form for many rows and many features, which only ever multiplies by A and A'.

The spectrum comes from stochastic Lanczos quadrature (Ubaru, Chen and Saad 2017), the mean from conjugate gradients,
and variances from posterior samples, each the solution of a perturbed problem (Papandreou and Yuille 2010).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from scipy import linalg

from textbayes.compiled import in_threads
from textbayes.learners.conjugate_gradients import column_dots, conjugate_gradients, ratio_or_zero
from textbayes.learners.regression.covariance import Covariance, Factored
from textbayes.learners.regression.marginal_likelihood import EPSILON, Spectrum, Variances
from textbayes.learners.regression.observations import Matrix, Observations
from textbayes.messages import note, progress

TRACE_VECTORS = 3
"""How many vectors of random signs estimate a trace."""
DRAWS = 64
"""Samples behind a variance. A standard deviation of the function is then off by 1 / sqrt(2 * 64) = 9% on average."""
MOST_STEPS = 2000


def _lanczos(data: Observations, starts: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The diagonal and off-diagonal entries, step by step, of AA' made tridiagonal from each column of `starts`."""
    Q = ratio_or_zero(starts, np.sqrt(column_dots(starts, starts)))
    previous = np.zeros_like(starts)
    beta = np.zeros(starts.shape[1])
    while True:
        W = data.times(data.transposed_times(Q)) - beta * previous
        alpha = column_dots(Q, W)
        W -= alpha * Q
        beta = np.sqrt(column_dots(W, W))
        previous, Q = Q, ratio_or_zero(W, beta)
        yield alpha, beta


def _quadrature(alphas: np.ndarray, betas: np.ndarray, starts: np.ndarray) -> Spectrum:
    """Gauss rules for v' f(AA') v. The first start is the targets; the others are random signs, which give traces."""
    rules = [linalg.eigh_tridiagonal(alpha, beta[:-1]) for alpha, beta in zip(alphas.T, betas.T, strict=True)]
    values = np.array([nodes for nodes, _ in rules])
    masses = np.array([vectors[0] ** 2 for _, vectors in rules]) * column_dots(starts, starts)[:, None]
    of_targets = np.arange(len(rules))[:, None] == 0
    counts, squares = masses * ~of_targets / TRACE_VECTORS, masses * of_targets
    kept = values > values.max() * EPSILON * len(starts)
    return Spectrum(values[kept], counts[kept], squares[kept], float(squares[~kept].sum()))


def _spectrum(data: Observations, known: Variances) -> Spectrum:
    """Take more steps until the penalty, the noise and the effective number of weights have settled."""
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (data.shape[0], TRACE_VECTORS))
    if data.intercept:  # The direction that centring removes is known, and needn't be found.
        signs -= np.outer(data.roots, data.roots @ signs / data.count)
    starts, freedom = np.c_[data.targets, signs], data.count - data.intercept
    steps = []
    next_check = 12
    previous = np.zeros(3)
    for step in _lanczos(data, starts):
        steps.append(step)
        if len(steps) < next_check:
            continue
        alphas, betas = np.array(steps).transpose(1, 0, 2)
        spectrum = _quadrature(alphas, betas, starts)
        lam = known.best_penalty(spectrum, freedom)
        now = np.array([lam, known.best_noise(spectrum, freedom, lam), spectrum.parameters(lam)])
        if np.allclose(now, previous, rtol=0.01, atol=0) or next_check >= MOST_STEPS / 2:
            break
        next_check, previous = next_check * 4 // 3, now
    return spectrum


@dataclass(frozen=True, eq=False)
class _Implicit:
    """C, known by solving systems with its inverse."""

    data: Observations
    lam: float

    @property
    def cells(self) -> int:
        return DRAWS

    @cached_property
    def _sampled(self) -> Factored:
        return Factored(self.draw(np.random.default_rng(0), DRAWS) / np.sqrt(DRAWS))

    def quadratic(self, X: Matrix, centre: np.ndarray) -> np.ndarray:
        return self._sampled.quadratic(X, centre)

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """C (A'u + sqrt(lam) v), for standard normal u and v, has covariance C (A'A + lam I) C = C."""
        progress("Sampling the posterior")
        rows, features = self.data.shape
        seed = int(rng.integers(1 << 62))

        def draw_block(first: int) -> np.ndarray:
            size = min(8, count - first)
            source = np.random.default_rng([seed, first])
            data_noise = self.data.transposed_times(source.standard_normal((rows, size)))
            prior_noise = np.sqrt(self.lam) * source.standard_normal((features, size))
            return self.times(data_noise + prior_noise, tolerance=1e-2)

        return np.hstack(in_threads(draw_block, range(0, count, 8)))

    def times(self, B: np.ndarray, tolerance: float = 1e-5) -> np.ndarray:
        """Conjugate gradients on every column at once, to a relative error of `tolerance` in the norm of C^-1.

        That error, squared, is at most |residual|^2 / lam. The diagonal is the preconditioner for tall matrices only:
        in wide ones it would scatter the many eigenvalues that equal lam, which otherwise cost one step.
        """
        data = self.data
        is_tall = data.shape[0] > data.shape[1]
        preconditioner = 1 / (data.column_squares[:, None] + self.lam) if is_tall else None
        rounding = column_dots(B, B) * 1e-26
        for solution, residual in islice(conjugate_gradients(self._inverse_times, B, preconditioner), MOST_STEPS):
            if (column_dots(residual, residual) <= tolerance**2 * self.lam * column_dots(B, solution) + rounding).all():
                return solution
        note(f"The iterative solver stopped after {MOST_STEPS:,} steps, short of full accuracy. Try an exact solver.")
        return solution

    def _inverse_times(self, W: np.ndarray) -> np.ndarray:
        """C^-1 W = (A'A + lam I) W."""
        return self.data.transposed_times(self.data.times(W)) + self.lam * W


class Iterative:
    def __init__(self, data: Observations, known: Variances) -> None:
        self._data, self._known = data, known

    @cached_property
    def spectrum(self) -> Spectrum:
        return _spectrum(self._data, self._known)

    def solve(self, lam: float) -> tuple[np.ndarray, Covariance]:
        covariance = _Implicit(self._data, lam)
        moments = self._data.transposed_times(self._data.targets[:, None])
        return covariance.times(moments)[:, 0], covariance
