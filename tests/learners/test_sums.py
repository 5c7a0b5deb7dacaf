import numpy as np
import pytest

from textbayes.learners.sums import add_matrices, add_rows, class_sums, placed
from textbayes.sparse import Rows


@pytest.mark.parametrize("seed", range(20))
def test_sums_match_dense_products(seed):
    rng = np.random.default_rng(seed)
    dense = rng.poisson(0.4, (rng.integers(12), 9)).astype(float)
    groups, weights = rng.integers(-1, 4, len(dense)), rng.integers(0, 3, len(dense))
    expected = ((groups == np.arange(4)[:, None]) * weights) @ dense
    sums = add_rows(Rows.from_dense(dense), groups, 4, weights)
    assert (sums.dense() == expected).all() and len(sums.values) == np.count_nonzero(expected)
    assert (add_matrices([sums, sums, sums]).dense() == 3 * expected).all()

    wider = placed(class_sums(sums, np.arange(4.0)), np.arange(9) * 2, np.array([0, 2, 3, 5]), 18, 6)
    wider.validate()
    assert (wider.cells.dense()[::2, [0, 2, 3, 5]] == expected.T).all() and wider.by_class.sum() == expected.sum()
    assert wider.sizes.tolist() == [0, 0, 1, 2, 0, 3]
