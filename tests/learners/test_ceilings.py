import numpy as np
import pytest
from scipy.special import softmax

from textbayes.learners.calibration import IMPOSSIBLE
from textbayes.learners.ceilings import capped, exposure
from textbayes.learners.holdout import Holdout


def exposed(counts, possible=None, sizes=None):
    labels = np.repeat(np.arange(len(counts)), counts)
    holdout = Holdout.of(labels, len(counts), np.arange(len(labels), dtype=np.uint64))
    return exposure(holdout, np.ones(len(counts), bool) if possible is None else np.array(possible), sizes)


@pytest.mark.parametrize("n_classes", [2, 3, 40])
def test_the_top_probability_follows_the_formula_and_the_order_stays(n_classes):
    random = np.random.default_rng(0)
    logits = random.normal(size=(300, n_classes)) * np.geomspace(0.01, 1000, 300)[:, None]
    risks = random.uniform(0.01, 0.9, n_classes)
    found = capped(logits, risks)
    assert np.array_equal(found.argsort(axis=1), logits.argsort(axis=1))

    blind, risk = 1 - 1 / n_classes, risks[logits.argmax(axis=1)]
    error = (1 - softmax(logits, axis=1).max(axis=1)) / blind
    wanted = 1 - blind * (risk**6 + (1 - risk**6) * error**6) ** (1 / 6)
    assert softmax(found, axis=1).max(axis=1) == pytest.approx(wanted, abs=1e-8)


def test_ties_impossible_classes_and_uncapped_classes_are_left_as_they_are():
    logits = np.array([[0, 0, IMPOSSIBLE], [0, 9, IMPOSSIBLE], [0, IMPOSSIBLE, IMPOSSIBLE], [90, 0, IMPOSSIBLE]])
    found = capped(logits, np.array([0.5, 0, 0.5]))
    assert np.array_equal(found[:3], logits[:3])
    assert softmax(found[3]) == pytest.approx([0.75, 0.25, 0])


def test_only_untested_classes_and_their_rivals_are_exposed():
    assert exposed([1, 1, 1]).tolist() == [1, 1, 1]
    assert not exposed([2, 5, 9]).any()
    assert not exposed([0, 5, 9], possible=[False, True, True]).any()
    assert exposed([1, 5]) == pytest.approx([1, 1], abs=0.01)  # Its own labels can't show what a class takes wrongly.
    assert exposed([1, 5, 5], sizes=np.array([1.0, 500, 500]))[1] < 0.01


def test_many_held_out_documents_vouch_for_one_label_but_not_for_seeds():
    assert exposed([0, 1, 600, 600]).tolist() == [1, 0, 0, 0]
