import numpy as np
import pytest

from textbayes.analysis.coverage import representatives
from textbayes.learners.svd import unit_rows


@pytest.mark.parametrize("taken", [0, 40])
def test_the_lazy_search_makes_the_choices_of_the_full_one(taken):
    random = np.random.default_rng(taken)
    points, needs = unit_rows(random.normal(size=(150 + taken, 8))), random.random(150)
    likeness, expected = np.maximum(points @ points[:150].T, 0) ** 2, list(range(150, 150 + taken))
    for _ in range(12):
        expected.append(max(range(150), key=lambda row: likeness[[*expected, row]].max(axis=0) @ needs))
    assert representatives(points[:150], needs, points[150:], 12).tolist() == expected[taken:]


def test_every_point_is_chosen_once_when_nothing_is_left_to_gain():
    assert sorted(representatives(np.zeros((4, 0)), np.ones(4), np.zeros((0, 0)), 9)) == [0, 1, 2, 3]
