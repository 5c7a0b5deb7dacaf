from math import log

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from textbayes.logspace import conditional_mutual_information, mutual_information, x_log_x


def test_a_copy_of_a_fair_coin_carries_one_bit():
    assert mutual_information([[5, 0], [0, 5]]) == pytest.approx(log(2))
    assert mutual_information([[1, 2], [3, 6]]) == 0


def test_exclusive_or_is_dependent_only_given_its_result():
    counts = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]]])
    assert mutual_information(counts.sum(axis=0)) == 0
    assert conditional_mutual_information(counts) == pytest.approx(log(2))


def test_stacked_tables_match_scikit_learn():
    counts = np.random.default_rng(0).integers(0, 4, (6, 3, 4, 5))
    each = np.array([[mutual_info_score(None, None, contingency=table) for table in stack] for stack in counts])
    assert mutual_information(counts) == pytest.approx(each)
    assert conditional_mutual_information(counts) == pytest.approx(np.average(each, 1, counts.sum(axis=(2, 3))))


def test_empty_cells_and_tables_count_for_nothing():
    assert conditional_mutual_information(np.zeros((2, 2, 2))) == 0
    assert x_log_x([0, 1, 2]) == pytest.approx([0, 0, 2 * log(2)])
