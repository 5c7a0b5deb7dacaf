import numpy as np
import pytest
from scipy.special import softmax
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB

from textbayes.learners.examples import Examples
from textbayes.learners.naive_bayes import VARIANTS, Multinomial
from textbayes.learners.weights import WeightTable
from textbayes.sparse import Rows

PEERS = {"multinomial": MultinomialNB, "complement": ComplementNB, "bernoulli": BernoulliNB}


def data(seed, binary):
    """Counts with empty rows, huge counts, weights, and copies under the same and under another label."""
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.gamma(0.4, size=12), (30, 12)) * rng.choice([1, 1, 1, 1000], (30, 1))
    counts[0], counts[10], counts[11] = 0, counts[1], counts[1]
    return np.sign(counts) if binary else counts, np.arange(30) % 3, rng.uniform(0.2, 3, 30)


def likelihoods(variant, counts, labels, weights, queries, alpha):
    peer = PEERS[variant](alpha=alpha, fit_prior=False).fit(counts, labels, weights)
    return peer.predict_proba(queries)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("variant", VARIANTS)
def test_scores_and_left_out_scores_match_refitting_scikit_learn(variant, seed):
    counts, labels, weights = data(seed, variant == "bernoulli")
    alpha = np.linspace(0.1, 2, 12) if seed % 2 and variant != "bernoulli" else np.array([0.3])
    sample = Examples.of_matrix(Rows.of(counts), labels, weights, 3)
    weighting = sample.weighting("counts")
    model = VARIANTS[variant](sample.sums(weighting), alpha)
    peer_alpha = alpha if len(alpha) > 1 else alpha[0]
    expected = likelihoods(variant, counts, labels, weights, counts, peer_alpha)
    assert softmax(model.table.scores(sample.counts), axis=1) == pytest.approx(expected, abs=1e-7)

    left_out = softmax(model.left_out(sample.left_out(weighting, np.arange(30))), axis=1)
    for d, row in enumerate(counts):
        rest = (counts != row).any(axis=1)
        known = row * counts[rest].any(axis=0)
        expected = likelihoods(variant, counts[rest], labels[rest], weights[rest], known[None], peer_alpha)
        assert left_out[d] == pytest.approx(expected[0], abs=1e-7)


def test_relative_smoothing_gives_each_class_pseudo_counts_in_proportion_to_its_size():
    sample = Examples.of_matrix(Rows.of([[3, 3, 0], [0, 1, 1]]), np.array([0, 1]), np.ones(2), 2)
    table = Multinomial(sample.sums(sample.weighting("counts")), np.array([1.0]), True).table
    theta = np.array([[4.5, 4.5, 1.5], [0.5, 1.5, 1.5]]) / [[10.5], [3.5]]
    assert softmax(table.cells.dense() + table.base, axis=1) == pytest.approx(theta.T / theta.sum(axis=0)[:, None])


def test_tables_add_and_contributions_sum_to_the_score():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 9, 4)) * (rng.random((2, 9, 4)) < 0.6)
    values, direction = rng.poisson(0.7, (6, 9)), rng.normal(size=(6, 4))
    table = WeightTable.sum([WeightTable.from_dense(a), WeightTable.from_dense(b, np.arange(4.0))], np.array([2, -1]))
    rows = Rows.of(values)
    assert table.scores(rows) == pytest.approx(values @ (2 * a - b) - np.arange(4))
    shares = rows.with_values(table.contributions(rows, direction)).dense()
    assert shares == pytest.approx(values * (direction @ (2 * a - b).T))
