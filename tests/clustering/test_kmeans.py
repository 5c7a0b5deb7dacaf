import numpy as np
from sklearn.metrics import adjusted_rand_score

from textbayes.clustering.kmeans import centres_of, kmeans
from textbayes.learners.svd import unit_rows


def test_finds_separate_directions_beyond_its_sample():
    rng = np.random.default_rng(0)
    truth = rng.integers(6, size=9000)
    points = unit_rows(np.eye(6)[truth] + rng.normal(0, 0.05, (9000, 6)))
    assert adjusted_rand_score(truth, kmeans(points, 6, starts=2)) == 1


def test_makes_no_more_groups_than_there_are_directions_and_skips_the_origin():
    groups = kmeans(np.array([[1.0, 0], [0, 1], [1, 0], [0, 0]]), 3, starts=1)
    assert groups.tolist() in ([0, 1, 0, -1], [1, 0, 1, -1])


def test_centres_are_sums():
    assert centres_of(np.array([[1.0], [2], [4], [8]]), np.array([1, -1, 1, 0]), 3).tolist() == [[8], [5], [0]]
