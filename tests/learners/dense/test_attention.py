import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from textbayes.learners.dense.attention import fit_attention, loss_and_gradient


def test_the_gradient_is_that_of_finite_differences():
    random = np.random.default_rng(0)
    values = csr_array(1.0 * (random.random((9, 12)) < 0.3) * (np.arange(9) > 0)[:, None])  # One document is empty.
    problem = values, random.normal(size=(12, 4)) / 2, np.eye(3)[np.arange(9) % 3] * random.random((9, 1))
    parameters = random.normal(size=16) / 2
    expected = approx_fprime(parameters, lambda x: loss_and_gradient(x, *problem)[0])
    assert loss_and_gradient(parameters, *problem)[1] == pytest.approx(expected, abs=1e-4)


def test_one_deciding_word_is_found_among_many_though_no_label_has_it():
    random, labels = np.random.default_rng(0), np.arange(400) % 2
    vectors = random.normal(size=(600, 16))
    vectors[:200, 0] += 4  # The first 200 words decide, and the even ones among them are of one class.
    vectors[:200, 1] += np.where(np.arange(200) % 2, 3, -3)
    vectors = normalize(vectors)
    values = 1.0 * (random.random((400, 600)) < 0.04) * (np.arange(600) >= 200)
    values[np.arange(400), np.r_[np.arange(60), 60 + np.arange(340) % 140]] = 1

    scale, weights = fit_attention(csr_array(values[:60]), vectors, np.eye(2)[labels[:60]])
    accuracy = np.mean((values[60:] * scale @ weights).argmax(axis=1) == labels[60:])
    plain = LogisticRegression().fit(values[:60] @ vectors, labels[:60]).score(values[60:] @ vectors, labels[60:])
    assert accuracy > plain + 0.15
