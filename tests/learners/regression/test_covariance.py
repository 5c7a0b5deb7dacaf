import numpy as np
import pytest
from scipy import sparse

from textbayes.learners.regression.covariance import diagonal_variances
from textbayes.learners.regression.observations import Observations


@pytest.mark.parametrize("rows", [150, 900])
def test_variances_of_new_rows_are_near_the_exact_ones(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows + 100, 300)) * (rng.random((rows + 100, 300)) < 0.05) * rng.uniform(0.2, 2, 300)
    train, new, weights = X[:rows], X[rows:], rng.uniform(0.5, 1.5, rows)
    exact = np.einsum("ij,ji->i", new, np.linalg.solve(train.T * weights @ train + 2 * np.eye(300), new.T))
    found = new**2 @ diagonal_variances(Observations(sparse.csr_array(train), np.zeros(rows), weights, False), 2)
    assert np.abs(np.sqrt(found / exact) - 1).mean() < 0.07
