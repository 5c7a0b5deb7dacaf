from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import beta

import textbayes as tb
from tests.tickets import corpus_b, fitted, topical
from textbayes.models.abstention import CREDIBILITY, thresholds
from textbayes.models.evidence import Evidence
from textbayes.models.options import Settings


@pytest.mark.parametrize("precision", [0.6, 0.9, 0.97])
def test_thresholds_match_a_search_of_every_cut(precision):
    rng = np.random.default_rng(0)
    predicted, confidence = rng.choice(5, 900, p=[0.6, 0.3, 0.09, 0.01, 0]), rng.beta(3, 0.5, 900).round(2)
    truth = np.where(rng.random(900) < confidence, predicted, (predicted + 1) % 5)

    def supported(c, least):
        right = truth[(predicted == c) & (confidence >= least)] == c
        return beta.sf(precision, 1 + right.sum(), 1 + (~right).sum()) >= CREDIBILITY

    expected = [
        min((max(t, 0.5) for t in set(confidence[predicted == c]) if supported(c, t)), default=np.inf) for c in range(5)
    ]
    assert (
        thresholds(replace(fitted().model_, evidence=Evidence(truth, predicted, confidence, 0)), precision).tolist()
        == expected
    )


def test_the_rare_class_must_reach_the_precision_by_itself():
    labels = np.array(["spam"] * 200 + ["ham"] * 20_000)
    model = tb.TextClassifier("multinomial").fit(topical(labels, 0, 0.12), labels)
    texts = [text.replace("w2", "w1", 1) for text in topical(labels, 1, 0.12)]
    given = np.array([one.label for one in model.classify(texts, min_precision=0.95)])
    assert (given == "spam").sum() > 50
    assert (labels[given == "spam"] == "spam").mean() > 0.93


def test_it_reaches_the_precision_and_still_answers():
    labels = np.arange(3000) % 3
    model = tb.TextClassifier("multinomial").fit(topical(labels, 0, 0.16), labels)
    found = tb.evaluate(model, topical(labels, 1, 0.16), labels, min_precision=0.95)
    assert found.accuracy < 0.93
    assert found.abstention["precision"] > 0.94 and found.abstention["coverage"] > 0.6


def test_a_prior_that_makes_a_class_rare_raises_its_bar():
    labels = ["a", "b"] * 1000
    model = tb.TextClassifier("multinomial").fit(topical(labels, 0, 0.15), labels).model_
    skewed = replace(
        model, head=replace(model.head, prior=np.log([0.02, 0.98])), settings=Settings({"class_prior": [1, 49]})
    )
    assert thresholds(skewed, 0.9)[0] > thresholds(model, 0.9)[0]


def test_thin_evidence_is_said_and_not_answered(caplog):
    (found,) = fitted().classify(["I was charged twice on my card"], min_precision=0.99)
    assert (found.label, found.flag, found.best_guess) == (None, "thin evidence", "billing")
    assert "too thin" in caplog.text and "'billing'" in caplog.text and "160 held-out answers" in caplog.text


def test_a_model_without_evidence_abstains(caplog):
    assert corpus_b().thresholds(0.5) == {"A": np.inf, "Z": np.inf}
    assert "no held-out evidence" in caplog.text


@pytest.mark.parametrize("precision", [0, 1, 95, float("nan")])
def test_a_precision_out_of_range_is_refused(precision):
    with pytest.raises(tb.TextBayesError, match=r"such as 0\.95"):
        fitted().thresholds(precision)


def test_the_note_gives_the_precision_that_a_class_can_have(caplog):
    """With 120 right and none wrong, the precision is over p with probability 1 - p^121, which is 0.8 at 0.9868."""
    classes = np.repeat(np.arange(5), [120, 200, 200, 200, 200])
    model = replace(fitted().model_, evidence=Evidence(classes, classes, np.full(len(classes), 0.9), 0))
    assert np.isinf(thresholds(model, 0.99)).tolist() == [True, False, False, False, False]
    assert f"{model.labels[0]!r} (it supports 0.986)" in caplog.text
    assert np.isfinite(thresholds(model, 0.986)).all()


def test_an_evaluation_names_the_classes_that_its_precision_leaves_out():
    labels = ["ham"] * 400 + ["spam"] * 20
    model = tb.TextClassifier("multinomial").fit(topical(labels, 0, 0.6), labels)
    found = tb.evaluate(model, topical(labels, 1, 0.6), labels, min_precision=0.99)
    assert found.abstention["never_answered"] == ["spam"]
    assert "That leaves out 'spam', which it never answers." in str(found)
