import numpy as np
import pytest
from sklearn.decomposition import PCA

from textbayes.learners.dense.principal_axes import principal_axes


@pytest.mark.parametrize("count", [6, 40], ids=["few vectors", "many vectors"])
def test_the_points_are_scikit_learns_components_of_the_scaled_vectors(count):
    vectors, scales = np.random.default_rng(0).normal(size=(count, 8)), np.arange(1.0, 9)
    vectors -= vectors.mean(axis=0)
    expected = PCA(3).fit_transform(vectors * scales)
    assert np.abs(vectors @ principal_axes(vectors, scales, 3)) == pytest.approx(np.abs(expected), abs=1e-4)


def test_there_are_no_more_axes_than_the_vectors_span():
    assert principal_axes(np.outer(np.arange(-4.0, 5), np.ones(4)), np.ones(4), 3).shape == (4, 1)
