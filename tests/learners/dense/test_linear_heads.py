import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression, Ridge

from textbayes.learners.dense.linear_heads import gaussian_head, logistic_head, ridge_head


def blobs(count, width):
    """Points of three classes, their labels, their weights, and those as targets. The first point has no weight."""
    random = np.random.default_rng(0)
    labels = np.arange(count) % 3
    points = (random.normal(size=(3, width))[labels] / 2 + random.normal(size=(count, width))).astype(np.float32)
    weights = random.uniform(0.5, 2, count)
    weights[0] = 0
    return points, labels, weights, (np.eye(3)[labels] * weights[:, None]).astype(np.float32)


@pytest.mark.parametrize("shape", [(12, 30), (60, 5)], ids=["few points", "many points"])
def test_ridge_is_scikit_learns_with_unit_columns(shape):
    points, labels, weights, targets = blobs(*shape)
    expected = Ridge(alpha=3, fit_intercept=False).fit(points, np.eye(3)[labels], weights).coef_.T
    assert ridge_head(points, targets, 3).weights == pytest.approx(
        expected / np.linalg.norm(expected, axis=0), abs=1e-4
    )


def test_gaussian_scores_are_log_densities_up_to_a_constant():
    points, labels, weights, targets = blobs(60, 5)
    means = np.array([np.average(points, axis=0, weights=column) for column in targets.T])
    covariance = np.cov((points - means[labels]).T, aweights=weights, bias=True)
    shrunk = 0.4 * covariance + 0.6 * np.trace(covariance) / 5 * np.eye(5)
    densities = np.column_stack([multivariate_normal(mean, shrunk).logpdf(points) for mean in means])
    scores = gaussian_head(points, targets, 0.6).scores(points)
    assert softmax(scores, axis=1) == pytest.approx(softmax(densities, axis=1), abs=1e-4)


def test_logistic_regression_on_soft_targets_is_scikit_learns_on_weighted_copies():
    points = blobs(40, 5)[0]
    targets = softmax(2 * points[:, :3], axis=1)
    targets /= targets.mean(axis=0)  # The classes are then of one size, so that the prior changes nothing.
    with_ones = np.column_stack([points, np.ones(40)])
    oracle = LogisticRegression(C=2, fit_intercept=False, tol=1e-8)
    oracle.fit(np.repeat(with_ones, 3, axis=0), np.tile(np.arange(3), 40), targets.ravel())
    scores = logistic_head(points, targets, penalty=0.5, steps=100).scores(points)
    assert softmax(scores, axis=1) == pytest.approx(oracle.predict_proba(with_ones), abs=5e-3)


def test_logistic_scores_leave_out_the_class_prior():
    targets = np.eye(2, dtype=np.float32)[[0] * 18 + [1] * 2]
    points = np.ones((20, 1), np.float32)
    assert logistic_head(points, targets, 0.1, 50).scores(points) == pytest.approx(0, abs=1e-3)
