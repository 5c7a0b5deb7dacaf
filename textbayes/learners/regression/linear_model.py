"""A regression on a matrix: any Gaussian prior, the point estimates beside it, and updating with more rows."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from textbayes.errors import TextBayesError, choose
from textbayes.learners.regression.lasso import lasso
from textbayes.learners.regression.marginal_likelihood import Variances
from textbayes.learners.regression.observations import Matrix, Observations, compact, dense
from textbayes.learners.regression.posterior import Posterior, best_solver, check_size, form_of, infer
from textbayes.learners.regression.primal import TriangularSummary

METHODS = {
    "bayes": ("prior_variance", "noise_variance"),
    "least_squares": ("noise_variance",),
    "ridge": ("prior_variance", "noise_variance", "penalty"),
    "lasso": ("prior_variance", "noise_variance", "penalty"),
}
"""The settings that each method takes."""
SOLVERS = {name: name for name in ("auto", "primal", "dual", "iterative")}


def _positive(value: Any, name: str, dimensions: int = 0) -> np.ndarray:
    array = np.asarray(value)
    if array.dtype.kind not in "iuf" or array.ndim > dimensions or not ((array > 0) & (array < np.inf)).all():
        raise TextBayesError(f"{name} must be a positive, finite number, or None to estimate it.")
    return array.astype(float)


def _prior_root(prior: Any, features: int) -> Matrix:
    """L with L L' = the prior covariance. The rows XL then have the prior N(0, I)."""
    if np.shape(prior) == (features,):
        return sparse.diags_array(np.sqrt(_positive(prior, "Each prior_variance", 1)), format="csr")
    if np.shape(prior) != (features, features):
        raise TextBayesError(
            f"prior_variance has shape {np.shape(prior)}. Give a number, {features} numbers, or a "
            f"{features} by {features} covariance matrix."
        )
    matrix = np.asarray(prior, dtype=float)
    if np.isfinite(matrix).all() and np.abs(matrix - matrix.T).max() <= 1e-8 * np.abs(matrix).max():
        try:
            return np.linalg.cholesky(matrix)
        except np.linalg.LinAlgError:
            pass
    raise TextBayesError("A prior covariance matrix must be symmetric and positive definite.")


@dataclass(frozen=True, eq=False)
class Settings:
    """What a fit is asked for. `root` is the prior's L, or None for a prior that treats all weights alike."""

    method: str
    solver: str
    known: Variances
    root: Matrix | None

    @classmethod
    def checked(cls, features: int, method: str, solver: str, **given: Any) -> Self:
        given = {name: value for name, value in given.items() if value is not None}
        if unused := given.keys() - choose(METHODS, method, "method"):
            takes = ", ".join(METHODS[method])
            raise TextBayesError(f"method={method!r} has no use for {min(unused)}. It takes: {takes}.")
        if "penalty" in given and "prior_variance" in given:
            raise TextBayesError("penalty and prior_variance both set the strength of the prior. Give one of them.")
        root = None
        if np.ndim(given.get("prior_variance", 0)):
            if method == "lasso":
                raise TextBayesError("The lasso takes one prior_variance for all weights. Scale the columns instead.")
            root, given["prior_variance"] = _prior_root(given["prior_variance"], features), 1.0
        numbers = {name: float(_positive(value, name)) for name, value in given.items()}
        penalty = 0.0 if method == "least_squares" else numbers.get("penalty")
        known = Variances(numbers.get("prior_variance"), numbers.get("noise_variance"), penalty)
        return cls(method, choose(SOLVERS, solver, "solver"), known, root)

    def whitened(self, X: Matrix) -> Matrix:
        return X if self.root is None else X @ self.root

    def unwhitened(self, W: np.ndarray) -> np.ndarray:
        """Weights of the whitened rows, as weights of the rows themselves."""
        return W if self.root is None else self.root @ W


@dataclass(frozen=True, eq=False)
class LinearModel:
    """A posterior over the whitened rows, and what updating needs: a triangular summary, or else the rows."""

    settings: Settings
    solver: str
    posterior: Posterior
    memory: Observations | TriangularSummary

    @classmethod
    def learn(
        cls, settings: Settings, new: Observations, earlier: Observations | TriangularSummary | None = None
    ) -> Self:
        new = replace(new, X=compact(settings.whitened(new.X)))
        data = new if earlier is None else earlier.joined(new)
        known = settings.known
        if isinstance(data, TriangularSummary):
            return cls(settings, "primal", infer(form_of("primal", data, known), data, known), data)
        if data.intercept and data.count < 1 + 1e-9 and data.shape[0] > 1 and not known.noise:
            raise TextBayesError(
                f"The sample weights add up to {data.count:g}, and a weight of 1 counts as one row, so the noise "
                "can't be measured. Scale them to average 1, or give noise_variance."
            )
        if settings.method == "lasso":
            data = replace(data, X=data.X.copy())
            return cls(settings, "coordinate descent", lasso(data, known), data)
        solver = best_solver(data, known) if settings.solver == "auto" else settings.solver
        check_size(solver, data, known)
        memory = TriangularSummary.of(data) if solver == "primal" else replace(data, X=data.X.copy())
        posterior = infer(form_of(solver, memory, known), memory, known)
        if settings.method == "least_squares":
            from textbayes.learners.regression.refinement import refined

            posterior = refined(posterior, data)
        return cls(settings, solver, posterior, memory)

    @property
    def mean(self) -> np.ndarray:
        return self.settings.unwhitened(self.posterior.mean)

    @property
    def prior_variance(self) -> float:
        """The one variance that the prior gives every whitened weight."""
        noise, penalty = self.posterior.noise, self.posterior.penalty
        if self.settings.known.prior or not penalty:
            return self.settings.known.prior or np.inf
        if self.settings.method == "lasso":
            return 2 * (noise / (self.memory.count * penalty)) ** 2
        return noise / penalty

    def variance(self, X: Matrix) -> np.ndarray:
        return self.posterior.variance(self.settings.whitened(X))

    def weight_variances(self) -> np.ndarray:
        return self._full_posterior().slope_variance(self._directions())

    def covariance(self) -> np.ndarray:
        return self.settings.unwhitened(self._full_posterior().covariance_times(dense(self._directions()).T))

    def sample(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        weights, intercepts = self._full_posterior().sample(rng, count)
        return self.settings.unwhitened(weights.T).T, intercepts

    def _directions(self) -> Matrix:
        return self.settings.whitened(sparse.eye_array(len(self.posterior.mean), format="csr"))

    def _full_posterior(self) -> Posterior:
        if self.settings.method == "lasso":
            raise TextBayesError("The lasso gives its weights no uncertainty. Use method='bayes' for that.")
        return self.posterior
