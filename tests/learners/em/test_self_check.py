import numpy as np
import pytest
from scipy.special import softmax

from textbayes.learners.em.self_check import correction, importance, weigh

EVEN = np.full(3, 1 / 3)


def evidence(count, scale=0.5):
    """Labels drawn from the first model's logits times `scale`. The other two models are noise."""
    random = np.random.default_rng(0)
    logits = 3 * random.normal(size=(3, count, 4))
    return logits, (softmax(scale * logits[0], axis=1).cumsum(axis=1) < random.random((count, 1))).sum(axis=1)


def test_plenty_of_evidence_finds_the_right_model_and_its_scale():
    mix, scale = weigh(*evidence(2000), np.ones(2000), EVEN, 0.7)
    assert mix[0] > 0.95
    assert scale == pytest.approx(0.5, rel=0.1)


def test_little_evidence_moves_the_mix_only_a_little():
    assert 0.34 < weigh(*evidence(4), np.ones(4), EVEN, 0.7).mix[0] < 0.7


def test_no_evidence_leaves_the_guess():
    assert weigh(*evidence(0), np.ones(0), EVEN, 0.7).mix == pytest.approx(EVEN)


def test_importance_follows_the_pool_and_adds_up_to_the_effective_size():
    labels = np.array([0, 0, 1, 1])
    assert importance(labels, np.array([5.0, 5])) == pytest.approx(np.ones(4))
    assert importance(labels, np.array([30.0, 10])) == pytest.approx([1.2, 1.2, 0.4, 0.4])


def test_the_correction_finds_a_shifted_bias_and_leaves_untested_classes_alone():
    logits, labels = evidence(4000, scale=1 / 3)
    shifted = np.c_[logits[0] / 3 + [0.6, -0.6, 0, 0], np.zeros(4000)]
    assert correction(shifted, labels, np.ones(4000)) == pytest.approx([-0.6, 0.6, 0, 0, 0], abs=0.12)
