import numpy as np
import pytest
from sklearn.preprocessing import normalize

from textbayes.models.nearness import FALSE_ALARMS, Nearness

CENTRES = np.random.default_rng(0).normal(size=(8, 32))


def drawn(classes, seed):
    noise = np.random.default_rng(seed).normal(0, 0.7, (len(classes), 32))
    return normalize(CENTRES[classes] + noise).astype(np.float32)


def test_unknown_classes_are_strange_and_known_ones_at_the_stated_rate():
    classes = np.arange(3000) % 6
    nearness = Nearness.fit(drawn(classes, 1), classes, 6, np.arange(3000))
    assert nearness.is_strange(drawn(classes, 2), classes).mean() == pytest.approx(FALSE_ALARMS, abs=0.015)
    assert nearness.is_strange(drawn(6 + classes % 2, 3), classes).mean() > 0.95


def test_a_class_of_few_texts_keeps_no_vector_and_flags_nothing():
    classes = np.r_[np.arange(60) % 2, [2] * 9]
    families = np.r_[np.arange(60), [99] * 9]
    nearness = Nearness.fit(drawn(classes, 1), classes, 3, families)
    assert not nearness.means[2].any()
    assert nearness.whitening is None
    assert nearness.is_strange(drawn([7, 7], 2), np.array([0, 2])).tolist() == [True, False]
    assert Nearness.fit(drawn(classes[:10], 1), classes[:10], 2, families[:10]) is None
