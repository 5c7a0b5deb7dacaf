import numpy as np
import pytest

import textbayes as tb
from tests.tickets import topical
from textbayes.training.forecasting import class_growth, pool_gain

LABELS = np.arange(3000) % 4
TEXTS, NEW = topical(LABELS, 0, 0.3), topical(LABELS, 1, 0.3)


def only(rows):
    return np.where(np.isin(np.arange(len(LABELS)), rows), LABELS, None)


@pytest.mark.parametrize("method", ["auto", "multinomial"])
def test_the_estimate_survives_labels_chosen_for_being_hard(method):
    rows = np.arange(60)
    for _ in range(4):
        confidence = tb.TextClassifier(method).fit(TEXTS, only(rows)).predict_proba(TEXTS).max(axis=1)
        confidence[rows] = 1
        rows = np.r_[rows, np.argsort(confidence)[:50]]
    model = tb.TextClassifier(method).fit(TEXTS, only(rows))
    real, evidence = model.score(NEW, LABELS), model.model_.evidence
    assert np.mean(evidence.truth == evidence.predicted) < real - 0.15
    assert model.estimate_["accuracy"] == pytest.approx(real, abs=0.04)
    assert model.estimate_["interval"][0] < real < model.estimate_["interval"][1]
    assert not tb.inspect(model)["warnings"]
    found = tb.evaluate(model, NEW, LABELS, min_precision=0.9)
    assert found.abstention["coverage"] > 0.7 and found.abstention["precision"] > 0.9 and not found.too_good
    stated, measured = tb.inspect(model).to_frame(), tb.evaluate(model, NEW, LABELS).to_frame()
    for rate in "precision", "recall":
        assert np.abs(stated[rate] - measured[rate]).mean() < 0.06


def test_classes_of_two_examples_do_not_drag_the_estimate_down():
    labels = np.arange(300) % 150
    model = tb.TextClassifier("multinomial").fit(topical(labels, 0, 0.6), labels)
    real, evidence = model.score(topical(labels, 1, 0.6), labels), model.model_.evidence
    assert np.mean(evidence.truth == evidence.predicted) < real - 0.15
    assert model.estimate_["accuracy"] == pytest.approx(real, abs=0.08)


def test_classes_grow_only_where_the_labels_are_no_random_draw():
    assert class_growth(np.full(100, 2)) == pytest.approx(np.log(2), rel=0.01)
    drawn = np.bincount(np.random.default_rng(0).zipf(1.5, 20_000) % 5000)
    assert class_growth(drawn).max() < 0.01


def test_the_interval_of_a_gain_holds_the_true_one():
    rng, held = np.random.default_rng(0), []
    for _ in range(200):
        truth = rng.integers(3, size=2150)
        better, worse = (np.eye(3)[truth] * signal + rng.normal(size=(2150, 3)) for signal in (2.0, 1.3))
        real = np.mean(better.argmax(axis=1) == truth) - np.mean(worse.argmax(axis=1) == truth)
        low, high = pool_gain(truth[:150], better[:150], better[150:], worse[:150], worse[150:]).interval
        held.append((low < real < high, high - low))
    coverage, width = np.mean(held, axis=0)
    assert coverage > 0.92 and width < 0.25
