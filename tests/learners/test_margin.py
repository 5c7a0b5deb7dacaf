import numpy as np
import pytest
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from textbayes.learners.margin import fit_margin
from textbayes.sparse import Rows


def data(n_classes):
    rng = np.random.default_rng(0)
    labels = np.arange(120) % n_classes
    values = normalize(rng.poisson(rng.gamma(0.5, size=(n_classes, 25))[labels]))
    return values, labels, rng.uniform(0.5, 2, 120), rng.integers(0, 3, 120)


def peer_scores(values, is_class, weights, queries):
    return LinearSVC(tol=1e-8, max_iter=10_000).fit(values, is_class, weights).decision_function(queries)


@pytest.mark.parametrize("n_classes", [2, 5, 18])
def test_full_and_held_out_scores_match_liblinear(n_classes):
    values, labels, weights, folds = data(n_classes)
    labels[:7] = -1
    known, probes = labels >= 0, np.arange(7, 120)
    margin = fit_margin(Rows.of(values), labels, weights, n_classes, folds, probes, epochs=300)
    for c in 1, n_classes - 1:
        expected = peer_scores(values[known], labels[known] == c, weights[known], values)
        assert margin.table.scores(Rows.of(values))[:, c] == pytest.approx(expected, abs=3e-3)
        rest, hidden = known & (folds != 1), folds[probes] == 1
        expected = peer_scores(values[rest], labels[rest] == c, weights[rest], values[probes[hidden]])
        assert margin.held_out[hidden, c] == pytest.approx(expected, abs=1e-3)


def test_ratios_scale_features_by_their_log_count_ratio():
    values, labels, weights, folds = data(2)
    counts = np.array([(values[labels == c] > 0).sum(axis=0) for c in (0, 1)])
    totals = counts.sum(axis=1, keepdims=True) + 1
    outside, inside = counts * totals.sum() / totals + 2
    scaled = values * np.log(inside / outside)
    margin = fit_margin(Rows.of(values), labels, weights, 2, folds, np.empty(0, int), ratios=1, epochs=300)
    assert margin.table.scores(Rows.of(values))[:, 1] == pytest.approx(
        peer_scores(scaled, labels, weights, scaled), abs=3e-3
    )
