import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from textbayes.learners.em.anchor import anchor_weights
from textbayes.sparse import Rows


def test_it_is_ridge_regression_on_the_labelled_rows():
    random = np.random.default_rng(0)
    x, labels = normalize(random.random((60, 90)) * (random.random((60, 90)) < 0.1)), random.integers(-1, 3, 60)
    known = labels >= 0
    expected = Ridge(alpha=0.5, fit_intercept=False).fit(x[known], np.eye(4)[labels[known]]).coef_.T
    assert anchor_weights(Rows.from_dense(x), labels, 4) == pytest.approx(expected, abs=1e-3)
