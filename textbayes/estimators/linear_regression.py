"""`BayesianLinearRegression`: the scikit-learn face of regression on a matrix."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from textbayes.errors import TextBayesError, whole_number
from textbayes.labels import sample_weights
from textbayes.learners.regression import LARGEST
from textbayes.learners.regression.intervals import LEVEL, interval
from textbayes.learners.regression.model import LinearModel, Settings
from textbayes.learners.regression.observations import Matrix, Observations


class BayesianLinearRegression(RegressorMixin, BaseEstimator):
    """Linear regression with a Gaussian prior on the weights and a flat one on the intercept. X may be sparse.

    Parameters
    ----------
    method : "bayes", or one of the point estimates that it generalises: "least_squares" (a flat prior), "ridge"
        (the mode under a Gaussian prior) or "lasso" (the mode under a Laplace prior).
    prior_variance : a number, one number a feature, or a covariance matrix. None maximises the evidence.
    noise_variance : the variance of a target about the function. None estimates it.
    penalty : for "ridge" and "lasso", the `alpha` of scikit-learn's `Ridge` and `Lasso`, in place of
        `prior_variance`.
    fit_intercept : whether there is an intercept.
    solver : "primal" or "dual", which are exact, "iterative", whose variances are approximate, or "auto".

    Attributes
    ----------
    coef_, intercept_ : the posterior means.
    prior_variance_, noise_variance_ : as given, or as estimated.
    solver_ : the solver that was used.
    """

    def __init__(
        self,
        *,
        method: str = "bayes",
        prior_variance: ArrayLike | None = None,
        noise_variance: float | None = None,
        penalty: float | None = None,
        fit_intercept: bool = True,
        solver: str = "auto",
    ) -> None:
        self.method = method
        self.prior_variance = prior_variance
        self.noise_variance = noise_variance
        self.penalty = penalty
        self.fit_intercept = fit_intercept
        self.solver = solver

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """A sample weight of k counts as k copies of its row."""
        seen = self._observations(X, y, sample_weight, reset=True)
        given = {name: getattr(self, name) for name in ("prior_variance", "noise_variance", "penalty")}
        return self._keep(LinearModel.learn(Settings.checked(seen.shape[1], self.method, self.solver, **given), seen))

    def partial_fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Add rows. The result is that of `fit` on all rows so far, with the parameters of the first call."""
        if not hasattr(self, "_model"):
            return self.fit(X, y, sample_weight)
        seen = self._observations(X, y, sample_weight, reset=False)
        return self._keep(LinearModel.learn(self._model.settings, seen, self._model.memory))

    def predict(self, X: Matrix, return_std: bool = False, *, noise: bool = True) -> Any:
        """The means, and with `return_std` the deviations: of a new target, or with `noise=False` of the function."""
        check_is_fitted(self)
        X = _matrix(validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False))
        mean = X @ self.coef_ + self.intercept_
        if not return_std:
            return mean
        return mean, np.sqrt(self._model.variance(X) + (self.noise_variance_ if noise else 0))

    def predict_interval(self, X: Matrix, level: float = LEVEL, *, noise: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper bounds that hold a new target, or with `noise=False` the function."""
        mean, std = self.predict(X, return_std=True, noise=noise)
        return interval(mean, std, level)

    def coef_std(self) -> np.ndarray:
        """The posterior deviation of each weight. For least squares these are the classical standard errors."""
        check_is_fitted(self)
        return np.sqrt(self._model.weight_variances())

    def intercept_std(self) -> float:
        """The posterior deviation of the intercept, which is the function at x = 0."""
        check_is_fitted(self)
        return float(np.sqrt(self._model.variance(np.zeros((1, self.n_features_in_)))[0]))

    def coef_interval(self, level: float = LEVEL) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper bounds of each weight's credible interval."""
        std = self.coef_std()
        return interval(self.coef_, std, level)

    def coef_covariance(self) -> np.ndarray:
        """The posterior covariance of the weights, features by features."""
        check_is_fitted(self)
        return self._model.covariance()

    def sample_posterior(self, n_samples: int = 1, random_state: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """Joint draws of the weights, samples by features, and of the intercept."""
        check_is_fitted(self)
        whole_number("n_samples", n_samples)
        return self._model.sample(np.random.default_rng(random_state), n_samples)

    def _observations(self, X: Matrix, y: Any, sample_weight: ArrayLike | None, reset: bool) -> Observations:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, y_numeric=True, reset=reset)
        X, y = _matrix(X), np.array(y, dtype=float)
        given = np.full(len(y), sample_weight) if np.isscalar(sample_weight) else sample_weight
        weights = sample_weights(given, len(y))
        if not max(np.abs(y).max(), X.max(), -X.min(), weights.max()) <= LARGEST:
            raise TextBayesError(f"X, y and the sample weights must be numbers within ±{LARGEST:g}. Rescale them.")
        if not weights.all():
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        return Observations(X, y, weights, bool(self.fit_intercept) if reset else self._model.memory.intercept)

    def _keep(self, model: LinearModel) -> Self:
        self._model = model
        self.coef_, self.intercept_ = model.mean, model.posterior.intercept
        self.noise_variance_, self.solver_ = model.posterior.noise, model.solver
        self.prior_variance_ = model.prior_variance if model.settings.root is None else np.array(self.prior_variance)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _matrix(X: Any) -> Matrix:
    """Sparse input as a CSR array of our own, with repeated entries merged."""
    if sparse.issparse(X):
        X = sparse.csr_array(X, copy=True)
        X.sum_duplicates()
    return X
