"""Bayesian linear regression on a matrix, as a scikit-learn estimator."""

from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from textbayes.errors import TextBayesError, whole_number
from textbayes.labels import sample_weights
from textbayes.learners.regression import LARGEST
from textbayes.learners.regression.intervals import LEVEL, interval
from textbayes.learners.regression.linear_model import LinearModel, Settings
from textbayes.learners.regression.observations import Matrix, Observations


class BayesianLinearRegression(RegressorMixin, BaseEstimator):
    """Linear regression with a Gaussian prior on the weights and a flat one on the intercept.

    Parameters
    ----------
    method : {"bayes", "least_squares", "ridge", "lasso"}, default="bayes"
        The full posterior, or one of the point estimates that it generalises: the mode under a flat, a Gaussian or a
        Laplace prior.
    prior_variance : float or array-like, default=None
        One variance, one for each feature, or a covariance matrix. By default it maximises the evidence.
    noise_variance : float, default=None
        The variance of a target about the function. By default it is estimated.
    penalty : float, default=None
        For "ridge" and "lasso", the `alpha` of scikit-learn's `Ridge` and `Lasso`, in place of `prior_variance`.
    fit_intercept : bool, default=True
        Whether there is an intercept.
    solver : {"auto", "primal", "dual", "iterative"}, default="auto"
        "primal" and "dual" are exact. The variances of "iterative" are approximate. "auto" chooses by shape.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        The posterior mean of the weights.
    intercept_ : float
        The posterior mean of the intercept.
    prior_variance_ : float or ndarray
        As given, or as estimated.
    noise_variance_ : float
        As given, or as estimated.
    solver_ : str
        The solver that was used.
    n_features_in_ : int
        The number of features seen in `fit`.

    Examples
    --------
    >>> import textbayes as tb
    >>> model = tb.BayesianLinearRegression().fit([[0], [1], [2], [3], [4]], [1.1, 2.9, 5.0, 7.1, 8.9])
    >>> model.coef_.round(1).tolist()
    [2.0]
    >>> low, high = model.predict_interval([[5]])
    >>> bool(low[0] < 11 < high[0])
    True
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
        """Compute the posterior.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,)
            The targets.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of k counts as k copies of its row.

        Returns
        -------
        BayesianLinearRegression
            This estimator, fitted.
        """
        data = self._observations(X, y, sample_weight, reset=True)
        given = {name: getattr(self, name) for name in ("prior_variance", "noise_variance", "penalty")}
        settings = Settings.checked(data.shape[1], self.method, self.solver, **given)
        return self._keep(LinearModel.learn(settings, data))

    def partial_fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Add rows. The result is that of `fit` on all rows so far, with the parameters of the first call.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,)
            The targets.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of k counts as k copies of its row.

        Returns
        -------
        BayesianLinearRegression
            This estimator, fitted.
        """
        if not hasattr(self, "_model"):
            return self.fit(X, y, sample_weight)
        data = self._observations(X, y, sample_weight, reset=False)
        return self._keep(LinearModel.learn(self._model.settings, data, self._model.memory))

    @overload
    def predict(self, X: Matrix, return_std: Literal[False] = False, *, noise: bool = True) -> np.ndarray: ...
    @overload
    def predict(self, X: Matrix, return_std: Literal[True], *, noise: bool = True) -> tuple[np.ndarray, np.ndarray]: ...
    def predict(
        self, X: Matrix, return_std: bool = False, *, noise: bool = True
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """Predict the target of each row.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.
        return_std : bool, default=False
            Whether to return standard deviations too.
        noise : bool, default=True
            Whether the uncertainty is that of a new target, or with False that of the function.

        Returns
        -------
        mean : ndarray of shape (n_samples,)
            The posterior means.
        std : ndarray of shape (n_samples,)
            The standard deviations, only with `return_std`.
        """
        check_is_fitted(self)
        X = _matrix(validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False))
        mean = X @ self.coef_ + self.intercept_
        if not return_std:
            return mean
        return mean, np.sqrt(self._model.variance(X) + (self.noise_variance_ if noise else 0))

    def predict_interval(self, X: Matrix, level: float = LEVEL, *, noise: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Predict a central interval for each row.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.
        level : float, default=0.9
            The probability that an interval holds the value.
        noise : bool, default=True
            Whether the uncertainty is that of a new target, or with False that of the function.

        Returns
        -------
        low, high : ndarray of shape (n_samples,)
            The bounds.
        """
        mean, std = self.predict(X, return_std=True, noise=noise)
        return interval(mean, std, level)

    def coef_std(self) -> np.ndarray:
        """Return the posterior standard deviation of each weight.

        Returns
        -------
        ndarray of shape (n_features,)
            For least squares these are the classical standard errors.
        """
        check_is_fitted(self)
        return np.sqrt(self._model.weight_variances())

    def intercept_std(self) -> float:
        """Return the posterior standard deviation of the intercept.

        Returns
        -------
        float
            It is that of the function at x = 0.
        """
        check_is_fitted(self)
        return float(np.sqrt(self._model.variance(np.zeros((1, self.n_features_in_)))[0]))

    def coef_interval(self, level: float = LEVEL) -> tuple[np.ndarray, np.ndarray]:
        """Return the credible interval of each weight.

        Parameters
        ----------
        level : float, default=0.9
            The probability that an interval holds the value.

        Returns
        -------
        low, high : ndarray of shape (n_features,)
            The bounds.
        """
        std = self.coef_std()
        return interval(self.coef_, std, level)

    def coef_covariance(self) -> np.ndarray:
        """Return the posterior covariance of the weights.

        Returns
        -------
        ndarray of shape (n_features, n_features)
            A dense matrix.
        """
        check_is_fitted(self)
        return self._model.covariance()

    def sample_posterior(self, n_samples: int = 1, random_state: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """Draw weights and intercepts jointly from the posterior.

        Parameters
        ----------
        n_samples : int, default=1
            The number of draws.
        random_state : int or numpy.random.Generator, default=None
            The source of randomness. None draws afresh.

        Returns
        -------
        weights : ndarray of shape (n_samples, n_features)
            The weights of each draw.
        intercepts : ndarray of shape (n_samples,)
            The intercept of each draw.
        """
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
