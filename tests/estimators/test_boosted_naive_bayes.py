import itertools

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.naive_bayes import CategoricalNB
from sklearn.utils.estimator_checks import parametrize_with_checks

from textbayes import BoostedNaiveBayes, TextBayesError
from textbayes.learners import boosting

BITS = np.array(list(itertools.product([0, 1], repeat=9)))
THREE_OF_SEVEN = (BITS[:, :7].sum(axis=1) >= 3).astype(int)


def independent(rows):
    """Naive Bayes is the true model here."""
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, rows)
    return np.where(rng.random((rows, 10)) < 0.5, y[:, None], rng.integers(0, 3, (rows, 10))), y


@parametrize_with_checks([BoostedNaiveBayes()])
def test_estimator_contract(estimator, check):
    check(estimator)


def test_one_round_is_naive_bayes():
    X, y = independent(100)
    weights = np.arange(100) % 4
    found = BoostedNaiveBayes(max_rounds=1, alpha=1).fit(X, y, weights).predict_proba(X)
    assert found == pytest.approx(CategoricalNB().fit(X, y, weights).predict_proba(X))


def test_the_first_member_is_not_swamped_by_smoothing():
    model = BoostedNaiveBayes(max_rounds=1, alpha=1).fit(csr_array([[2, 1, 0], [1, 0, 0], [0, 1, 1]]), list("AAZ"))
    assert model.predict_proba([[1, 0, 0]])[0, 0] == pytest.approx(40 / 47)


def test_boosting_learns_a_rule_that_naive_bayes_cannot():
    assert BoostedNaiveBayes(max_rounds=1).fit(BITS, THREE_OF_SEVEN).score(BITS, THREE_OF_SEVEN) < 0.95
    assert BoostedNaiveBayes().fit(BITS, THREE_OF_SEVEN).score(BITS, THREE_OF_SEVEN) == 1


def test_no_member_is_added_without_held_out_gain():
    assert BoostedNaiveBayes().fit(*independent(600)).rounds_ == 1


def test_wrong_labels_weigh_most():
    X, y = independent(600)
    y[:30] = (y[:30] + 1) % 3
    weights = BoostedNaiveBayes().fit(X, y).row_weights_
    assert weights.mean() == pytest.approx(1)
    assert (np.argsort(-weights)[:30] < 30).sum() >= 22


def test_bad_input_is_refused(monkeypatch):
    with pytest.raises(TextBayesError, match="max_rounds"):
        BoostedNaiveBayes(max_rounds=0).fit(BITS, THREE_OF_SEVEN)
    with pytest.raises(TextBayesError, match="negative"):
        BoostedNaiveBayes().fit(csr_array(-BITS), THREE_OF_SEVEN)
    monkeypatch.setattr(boosting, "MAX_SCORES", 1000)
    with pytest.raises(TextBayesError, match="at most 500 examples with 2 classes, not 512"):
        BoostedNaiveBayes().fit(BITS, THREE_OF_SEVEN)
