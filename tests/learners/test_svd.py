import numpy as np
import pytest
from scipy import sparse

from textbayes.learners.svd import product, truncated_svd, unit_rows


def topical(rows, columns, topics=6):
    """Sparse counts in which each row draws on the words of one topic."""
    rng = np.random.default_rng(0)
    rates = rng.gamma(0.1, 1, (topics, columns))
    return sparse.csr_array(rng.poisson(rates[rng.integers(topics, size=rows)]).astype(np.float32))


@pytest.mark.parametrize("shape", [(30, 80), (80, 30), (600, 700), (2500, 520)])
def test_agrees_with_the_dense_decomposition(shape):
    matrix = topical(*shape)
    values, directions = truncated_svd(matrix, 5)
    _, expected, right = np.linalg.svd(matrix.toarray().astype(float), full_matrices=False)
    assert values == pytest.approx(expected[:5], rel=1e-4)
    assert np.abs(right[:5] @ directions) == pytest.approx(np.eye(5), abs=1e-2)


@pytest.mark.parametrize("copies", [2, 400])
def test_gives_no_more_directions_than_the_matrix_has(copies):
    matrix = sparse.vstack([topical(3, 600)] * copies, format="csr")
    values, directions = truncated_svd(matrix, 10)
    assert len(values) == 3
    assert directions.T @ directions == pytest.approx(np.eye(3), abs=1e-4)


@pytest.mark.parametrize("shape", [(0, 0), (0, 4), (4, 0), (3, 3), (600, 600)])
def test_an_empty_matrix_has_no_directions(shape):
    values, directions = truncated_svd(sparse.csr_array(shape), 4)
    assert values.shape == (0,)
    assert directions.shape == (shape[1], 0)


def test_product_agrees_with_scipy():
    matrix, dense = topical(5000, 20), np.random.default_rng(1).normal(size=(20, 7))
    assert product(matrix, dense) == pytest.approx(matrix @ dense, abs=1e-4)
    with pytest.raises(ValueError, match="multiplied"):
        product(matrix, dense[1:])


def test_unit_rows_leave_zeros_alone():
    assert unit_rows(np.array([[3.0, 4.0], [0.0, 0.0]])).tolist() == [[0.6, 0.8], [0, 0]]
