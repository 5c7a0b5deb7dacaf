import numpy as np
import pytest
from scipy.special import softmax

from textbayes.learners.calibration import blend, log_proportions

EVEN = log_proportions(np.ones(2))


@pytest.mark.parametrize("size", [1, 1e6])
def test_platt_targets_hold_at_any_scale(size):
    scores = np.array([[0, -1], [0, -1], [0, 1], [0, 1]]) * float(size)
    found = blend([scores], np.array([0, 0, 1, 1]), EVEN)
    assert found.calibration.probabilities(scores)[:, 1] == pytest.approx([0.25, 0.25, 0.75, 0.75], abs=3e-3)


def test_true_weights_and_biases_are_recovered():
    rng = np.random.default_rng(0)
    views = rng.normal(size=(3, 20_000, 4)) * np.array([1, 100, 1])[:, None, None]
    truth = softmax(1.5 * views[0] + 0.005 * views[1] + [1, 0, 0, -1], axis=1)
    found = blend(list(views), rng.multinomial(1, truth).argmax(axis=1), log_proportions(np.ones(4)))
    assert np.abs(found.calibration.probabilities(found.scores) - truth).mean() < 0.01


def test_scores_that_overstate_at_the_extremes_are_bent_back():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, 20_000)
    scores, truth = np.c_[0 * logits, logits * np.abs(logits)], 1 / (1 + np.exp(-logits))
    labels = (rng.random(20_000) < truth).astype(int)
    bent, straight = blend([scores], labels, EVEN), blend([scores], labels, EVEN, powers=[0])
    errors = [np.abs(found.calibration.probabilities(scores)[:, 1] - truth).mean() for found in (bent, straight)]
    assert errors[0] < 0.7 * errors[1]


def test_misleading_scores_never_reverse_the_ranking():
    scores = np.array([[0, 1.0], [0, 1], [0, -1], [0, -1]])
    assert blend([scores], np.array([0, 0, 1, 1]), EVEN, [1.0]).calibration.scale > 0
