import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from textbayes.clustering.tsne import flatten


def test_neighbours_stay_neighbours_without_overlapping():
    truth = np.arange(120) % 6
    places = flatten(np.eye(30)[truth] + np.random.default_rng(0).normal(0, 0.1, (120, 30)), gap=0.02)
    distances = squareform(pdist(places)) + 9 * np.eye(120)
    assert (truth[distances.argmin(axis=1)] == truth).all()
    assert distances.min() > 0.01


@pytest.mark.parametrize("size", [0, 1, 2, 3, 20])
@pytest.mark.parametrize("point", [[], [0.0], [1.0]])
def test_points_that_coincide_get_places_of_their_own(size, point):
    places = flatten(np.tile(point, (size, 1)), gap=0.02)
    assert len(np.unique(places, axis=0)) == size
    assert ((places >= 0) & (places <= 1)).all()
