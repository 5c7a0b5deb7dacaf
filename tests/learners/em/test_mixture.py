import numpy as np
import pytest

from textbayes.learners.em.mixture import Pool, Topics
from textbayes.learners.em.settings import Smoothing
from textbayes.sparse import Rows

SMOOTHING = Smoothing(2, 0.3)


def problem(n_classes, scale=1.0):
    random = np.random.default_rng(n_classes)
    x = scale * random.random((30, 25)) * (random.random((30, 25)) < 0.3)
    x[3] = 0
    return x, random.dirichlet(np.ones(n_classes), 30) * (random.random((30, 1)) < 0.8)


@pytest.mark.parametrize(("n_classes", "scale"), [(1, 1), (2, 1), (16, 1e-2), (17, 1), (40, 1e4)])
def test_left_out_scores_are_those_of_counting_without_the_document(n_classes, scale):
    x, shares = problem(n_classes, scale)
    prior = np.outer(0.3 * x.sum(axis=0) / x.sum() + 0.7 / 25, 2 * x.sum(axis=1) @ shares)
    expected = []
    for d in range(len(x)):
        counts = np.delete(x, d, 0).T @ np.delete(shares, d, 0) + prior
        expected.append(x[d] @ np.log(counts / counts.sum(axis=0)))
    pool = Pool(Rows.from_dense(x))
    assert pool.left_out(pool.topics(shares, SMOOTHING), shares) == pytest.approx(np.array(expected), rel=2e-5)


def test_the_sums_of_batches_add_up_to_the_same_topics():
    x, shares = problem(5)
    whole, first, second = (Pool(Rows.from_dense(part)) for part in (x, x[:11], x[11:]))
    sums, mass = first.sums(shares[:11]) + second.sums(shares[11:]), first.feature_mass + second.feature_mass
    expected = whole.topics(shares, SMOOTHING).weights(5)
    assert Topics.of(sums, mass, SMOOTHING).weights(5) == pytest.approx(expected, abs=1e-5)


def test_a_class_without_documents_has_finite_scores():
    x, shares = problem(3)
    shares[:, 1] = 0
    pool = Pool(Rows.from_dense(x))
    assert np.isfinite(pool.left_out(pool.topics(shares, SMOOTHING), shares)).all()


def test_topics_of_other_features_are_refused():
    x, shares = problem(3)
    topics = Pool(Rows.from_dense(x[:, :5])).topics(shares, SMOOTHING)
    with pytest.raises(ValueError, match="don't fit"):
        Pool(Rows.from_dense(x)).left_out(topics, shares)
