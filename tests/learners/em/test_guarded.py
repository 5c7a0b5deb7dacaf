import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from textbayes.learners.em.guarded import Guide, anchor_weights, balanced, class_sizes, exchanged
from textbayes.sparse import Rows


def test_balancing_gives_the_classes_their_sizes():
    logits = np.random.default_rng(0).normal(size=(200, 3)).astype(np.float32)
    bias, shares = balanced(logits, np.array([7.0, 2, 1]))
    assert shares.sum(axis=0) == pytest.approx([140, 40, 20], rel=1e-2)
    assert shares == pytest.approx(softmax(logits + bias, axis=1), abs=1e-5)


@pytest.mark.parametrize(("resembled", "expected"), [(2, [42] * 5), (0, [82, 42, 2, 42, 42])])
def test_a_class_hands_back_voters_that_resemble_the_labels_of_another(resembled, expected):
    winners = np.r_[0:5, np.arange(5).repeat(40)]
    anchor = 0.3 * np.eye(5)[np.where(winners == 2, resembled, winners)]
    guide = Guide(np.r_[0:5, np.full(200, -1)], np.ones(205), anchor)
    assert class_sizes(np.eye(5)[winners], guide) == pytest.approx(expected, abs=0.01)


def test_crossed_topics_change_places_but_not_on_the_word_of_one_label():
    labels = np.array([0, 0, 1, 1, 2, 3])
    assert exchanged(np.eye(4)[[1, 1, 0, 0, 3, 3]], labels).tolist() == [1, 0, 2, 3]


def test_it_is_ridge_regression_on_the_labelled_rows():
    random = np.random.default_rng(0)
    x, labels = normalize(random.random((60, 90)) * (random.random((60, 90)) < 0.1)), random.integers(-1, 3, 60)
    known = labels >= 0
    expected = Ridge(alpha=0.5, fit_intercept=False).fit(x[known], np.eye(4)[labels[known]]).coef_.T
    assert anchor_weights(Rows.from_dense(x), labels, 4) == pytest.approx(expected, abs=1e-3)
