import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from textbayes.analysis.class_rates import class_rates
from textbayes.models.evidence import Evidence, Forecast


def test_without_a_pool_the_rates_are_the_held_out_ones():
    truth, predicted = np.random.default_rng(0).integers(3, size=(2, 50))
    precisions, recalls = class_rates(Evidence(truth, predicted, np.full(50, 0.5)), 4)
    assert np.allclose([precisions[:3], recalls[:3]], precision_recall_fscore_support(truth, predicted)[:2])
    assert precisions[3] is recalls[3] is None


def test_with_a_pool_the_rates_are_those_of_the_pool():
    """Of 100 documents, 80 are given the first class, 8 of them wrongly, and 20 the second, 4 of them wrongly."""
    answers, confidence = np.repeat([0, 1], [80, 20]), np.repeat([0.9, 0.8], [80, 20])
    forecast = Forecast(0.88, 10.0, 0.0, answers, confidence, 1.0)
    hard = Evidence(np.array([0, 1, 0, 1]), np.array([0, 0, 1, 1]), np.full(4, 0.5), forecast=forecast)
    precisions, recalls = class_rates(hard, 2)
    assert precisions == pytest.approx([0.9, 0.8]) and recalls == pytest.approx([72 / 76, 16 / 24])
