"""The most probable weights under a Laplace prior, by scikit-learn's coordinate descent."""

import numpy as np
from scipy import sparse

from textbayes.errors import TextBayesError
from textbayes.learners.regression.covariance import Factored
from textbayes.learners.regression.marginal_likelihood import Variances
from textbayes.learners.regression.observations import Observations
from textbayes.learners.regression.posterior import Posterior

FOLDS = 5


def _folds(data: Observations) -> np.ndarray:
    """Each row's fold. Copies of a row share one, and the order of the rows doesn't matter."""
    keys = sparse.csr_array(data.X) @ np.random.default_rng(0).standard_normal(data.shape[1])
    ranks = np.unique(keys, return_inverse=True)[1]
    if not ranks.any():
        raise TextBayesError("The lasso can't choose its penalty from 1 sample, or copies of it. Give a penalty.")
    return ranks % FOLDS


def lasso(data: Observations, known: Variances) -> Posterior:
    """Minimise |y - b - Xw|^2 / 2n + alpha |w|_1. The result is a point: its weights have no covariance.

    A Laplace prior of variance v has scale sqrt(v / 2), so alpha = noise / (n sqrt(v / 2)). If neither that nor
    `known.penalty` gives alpha, cross-validation does. The noise is measured with one degree of freedom for each
    weight that isn't zero (Reid, Tibshirani and Friedman 2016).
    """
    from sklearn.linear_model import Lasso, LassoCV
    from sklearn.model_selection import PredefinedSplit

    alpha = known.penalty
    if known.prior and known.noise:
        alpha = known.noise / (data.count * np.sqrt(known.prior / 2))
    settings = {"fit_intercept": data.intercept, "max_iter": 10_000}
    if alpha is not None:
        model = Lasso(alpha, tol=1e-8, **settings)
    elif known.prior:
        raise TextBayesError("The lasso needs the noise to weigh a given prior. Give noise_variance too.")
    else:
        model = LassoCV(cv=PredefinedSplit(_folds(data)), **settings)
    X = data.X
    if sparse.issparse(X):  # scikit-learn takes 32-bit indices only.
        X = sparse.csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), shape=X.shape)
    model.fit(X, data.y, sample_weight=data.weights)
    freedom = data.count - data.intercept - np.count_nonzero(model.coef_)
    squares = float(data.weights @ (data.y - model.predict(X)) ** 2)
    noise = known.noise or (squares / freedom if freedom > 0 else np.inf)
    point = Factored(np.zeros((data.shape[1], 0)))
    mean_variance = data.intercept / data.count
    alpha = float(model.alpha_ if alpha is None else alpha)
    return Posterior(model.coef_, float(model.intercept_), point, data.centre, mean_variance, noise, alpha)
