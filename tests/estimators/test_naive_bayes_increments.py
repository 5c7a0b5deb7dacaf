import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.utils.estimator_checks import parametrize_with_checks

from textbayes import NaiveBayes

UNTUNED = {"alpha": 1, "calibrate": False}
RNG = np.random.default_rng(0)
Y = np.sort(RNG.integers(4, size=300))[::-1]
X = RNG.poisson(RNG.gamma(1, 0.4, (4, 30))[Y])
X[:100, 20:] = 0
WEIGHTS = RNG.random(300) * 2


@parametrize_with_checks([NaiveBayes(), NaiveBayes("complement"), NaiveBayes("bernoulli", **UNTUNED)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("start", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    ("method", "weighting", "peer"),
    [
        ("multinomial", "counts", MultinomialNB()),
        ("complement", "counts", ComplementNB()),
        ("bernoulli", "binary", BernoulliNB()),
    ],
)
def test_new_classes_and_columns_give_scikit_learns_model(start, method, weighting, peer):
    model = NaiveBayes(method, weighting=weighting, **UNTUNED)
    getattr(model, start)(X[:1, :20], Y[:1], sample_weight=WEIGHTS[:1])
    for rows, width in (slice(1, 100), 20), (slice(100, 290), 30), (slice(290, 300), 30):
        model.partial_fit(sparse.csr_array(X[rows, :width]), Y[rows], sample_weight=WEIGHTS[rows])
        assert model.predict(X[:2, :width]).shape == (2,)
    assert np.allclose(model.predict_proba(X), peer.fit(X, Y, WEIGHTS).predict_proba(X))


def test_one_row_at_a_time_honours_the_prior():
    model = NaiveBayes(weighting="counts", class_prior=[0.1, 0.9], **UNTUNED)
    model.partial_fit([[2, 1]], ["A"]).partial_fit([[1, 0]], ["A"]).partial_fit([[0, 1, 1]], ["Z"])
    assert model.predict_proba([[1, 0, 0]])[0, 0] == pytest.approx(20 / 83)


def test_settings_are_chosen_afresh_as_the_rows_grow():
    model = NaiveBayes()
    for first in range(0, 300, 75):
        model.partial_fit(X[first : first + 75], Y[first : first + 75])
    assert np.allclose(model.predict_proba(X), NaiveBayes().fit(X, Y).predict_proba(X))


def test_a_calibrated_model_follows_the_classes_new_shares():
    model = NaiveBayes().fit(X, Y)
    before = model.predict_proba(0 * X[:1])[0]
    after = model.partial_fit(X[Y == 0], Y[Y == 0]).predict_proba(0 * X[:1])[0]
    assert after[0] / after[1] == pytest.approx(2 * before[0] / before[1])


def test_columns_can_be_added_only_at_the_end():
    model = NaiveBayes().partial_fit(pd.DataFrame({"red": [1], "blue": [0]}), ["A"])
    with pytest.raises(ValueError, match="feature names"):
        model.partial_fit(pd.DataFrame({"green": [1], "red": [0], "blue": [1]}), ["Z"])
    wider = pd.DataFrame({"red": [0], "blue": [1], "green": [1]})
    assert model.partial_fit(wider, ["Z"]).predict(wider).tolist() == ["Z"]


def test_a_batch_that_could_never_be_added_is_refused_at_once():
    model = NaiveBayes(alpha=np.ones(30), class_prior=[1, 1, 1, 1]).fit(X, Y)
    before = model.predict_proba(X)
    with pytest.raises(ValueError, match="no value for the class 7"):
        model.partial_fit(X[:1], [7])
    with pytest.raises(ValueError, match="31 features"):
        model.partial_fit(np.ones((1, 31)), [0])
    assert (model.predict_proba(X) == before).all()
