"""From observations to a posterior: choose a form by shape, find the variances, solve."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from textbayes.errors import TextBayesError
from textbayes.learners.regression.covariance import Covariance
from textbayes.learners.regression.dual import Dual
from textbayes.learners.regression.marginal_likelihood import Spectrum, Variances
from textbayes.learners.regression.observations import Matrix, Observations, blocks
from textbayes.learners.regression.primal import Primal, TriangularSummary

EXACT_UP_TO = 5000
"""Rows or features, whichever are fewer, up to which an exact form is chosen."""
MOST_EXACT = 20_000
"""The same, for an exact form that is asked for. Its square matrices then take about 13 GB."""


class Form(Protocol):
    @property
    def spectrum(self) -> Spectrum: ...

    def solve(self, lam: float) -> tuple[np.ndarray, Covariance]:
        """The mean of the weights, and C."""


@dataclass(frozen=True, eq=False)
class Posterior:
    """The belief about f(x) = intercept + x'mean.

    The weights have covariance noise * C. Independently of them, f(centre) has variance noise * mean_variance.
    """

    mean: np.ndarray
    intercept: float
    covariance: Covariance
    centre: np.ndarray
    mean_variance: float
    noise: float
    penalty: float

    def variance(self, X: Matrix) -> np.ndarray:
        """The variance of f at each row, without the noise."""
        return self._times_noise(self._quadratic(X, self.centre) + self.mean_variance)

    def slope_variance(self, directions: Matrix) -> np.ndarray:
        """The variance of v'w for each row v."""
        return self._times_noise(self._quadratic(directions, np.zeros(len(self.mean))))

    def covariance_times(self, B: np.ndarray) -> np.ndarray:
        return self._times_noise(self.covariance.times(B))

    def sample(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Joint draws of the weights (count by features) and of the intercept."""
        if np.isinf(self.noise):
            raise TextBayesError("There are too few rows to measure the noise. Give noise_variance, or more rows.")
        shifts = np.sqrt(self.noise) * self.covariance.draw(rng, count).T
        mean_shifts = np.sqrt(self.noise * self.mean_variance) * rng.standard_normal(count)
        return self.mean + shifts, self.intercept + mean_shifts - shifts @ self.centre

    def _quadratic(self, X: Matrix, centre: np.ndarray) -> np.ndarray:
        width = self.covariance.cells + (0 if sparse.issparse(X) else X.shape[1])
        return np.concatenate([self.covariance.quadratic(X[rows], centre) for rows in blocks(X.shape[0], width)])

    def _times_noise(self, values: np.ndarray) -> np.ndarray:
        """Times the noise variance, which may be infinite."""
        return np.multiply(values, self.noise, out=np.zeros_like(values), where=values != 0)


def best_solver(data: Observations, known: Variances) -> str:
    """The exact form that is smaller, unless it would take minutes. Least squares is always exact."""
    rows, features = data.shape
    side = min(rows, features)
    slow = side > EXACT_UP_TO or (sparse.issparse(data.X) and side**2 * rows > 1e12)
    if slow and known.penalty != 0:
        return "iterative"
    return "primal" if features <= rows else "dual"


def check_size(solver: str, data: Observations, known: Variances) -> None:
    if solver == "iterative":
        if known.penalty == 0:
            raise TextBayesError("Least squares needs an exact solver. Use solver='auto', or method='ridge'.")
        return
    size, what = (data.shape[0], "rows") if solver == "dual" else (data.shape[1], "features")
    if size > MOST_EXACT:
        raise TextBayesError(
            f"The exact {solver} form takes up to {MOST_EXACT:,} {what}, and there are {size:,}. "
            "Use solver='auto' with method='bayes' or 'ridge'."
        )


def form_of(solver: str, data: Observations | TriangularSummary, known: Variances) -> Form:
    if isinstance(data, TriangularSummary):
        return Primal(data, known)
    if solver == "dual":
        return Dual(data)
    from textbayes.learners.regression.iterative import Iterative

    return Iterative(data, known)


def infer(form: Form, data: Observations | TriangularSummary, known: Variances) -> Posterior:
    """The posterior at the most probable variances. With both given, no spectrum is needed."""
    lam, freedom = known.fixed_penalty, data.count - data.intercept
    if lam is None:
        lam = known.best_penalty(form.spectrum, freedom)
    noise = known.noise or known.best_noise(form.spectrum, freedom, lam)
    mean, covariance = form.solve(lam)
    intercept = data.target_mean - float(data.centre @ mean)
    return Posterior(mean, intercept, covariance, data.centre, data.intercept / data.count, noise, lam)
