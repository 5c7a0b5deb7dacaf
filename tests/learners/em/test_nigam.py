from itertools import islice

import numpy as np
import pytest
from sklearn.naive_bayes import MultinomialNB

from textbayes.learners.em.nigam import LAMBDAS, NigamEM
from textbayes.sparse import Rows


def problem(seed, components=1):
    random = np.random.default_rng(seed)
    truth = np.arange(60) % 3
    x = random.poisson(random.gamma(1, 0.4, (3, 30))[truth]).astype(float)
    return x, NigamEM(Rows.from_dense(x), np.where(np.arange(60) < 9, truth, -1), np.ones(60), 3, components)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("weight", "components"), [(1, 1), (0.1, 1), (1, 3), (0.3, 2)])
def test_the_log_posterior_never_falls(seed, weight, components):
    values = [estimate.log_posterior for estimate in islice(problem(seed, components)[1].rounds(weight), 25)]
    assert np.diff(values).min() > -1e-8
    assert values[-1] > values[0] + 0.1


def test_a_round_is_naive_bayes_on_weighted_copies():
    x, em = problem(0)
    first = MultinomialNB(class_prior=np.ones(3) / 3).fit(x[:9], em.labels[:9])
    weights = np.r_[np.ones(9), 0.4 * first.predict_proba(x[9:]).ravel()]
    second = MultinomialNB().fit(np.r_[x[:9], x[9:].repeat(3, 0)], np.r_[em.labels[:9], [0, 1, 2] * 51], weights)
    estimate, rounds = em.fit(0.4, most_rounds=1)
    assert rounds == 1
    assert pytest.approx(second.feature_log_prob_) == estimate.log_theta.T
    assert estimate.sizes == pytest.approx(second.class_count_ + 1)


def test_left_out_scores_are_those_of_refitting_where_there_is_no_em():
    x, em = problem(1)
    scores = em.left_out(em.fit(0)[0], np.arange(9))
    for d in range(9):
        refit = MultinomialNB().fit(np.delete(x[:9], d, 0), np.delete(em.labels[:9], d))
        assert scores[d] == pytest.approx(refit.feature_log_prob_ @ x[d] + np.log(refit.class_count_ + 1))


def test_labelled_documents_stay_in_the_components_of_their_class():
    _, em = problem(2, components=2)
    by_class = em.fit(1)[0].responsibilities[:9].reshape(9, 3, 2).sum(axis=2)
    assert by_class == pytest.approx(np.eye(3)[em.labels[:9]])


def test_lambda_is_small_where_the_clusters_are_not_the_classes():
    random, (label, cluster) = np.random.default_rng(0), np.divmod(np.arange(1000) % 4, 2)
    x = np.hstack([random.poisson(0.1 + 2 * np.eye(2)[label]), random.poisson(np.eye(2)[cluster].repeat(15, 1))])
    em = NigamEM(Rows.from_dense(x), np.where(np.arange(1000) < 39, label, -1), np.ones(1000), 2)
    assert em.best_lambda() < 0.2
    assert problem(0)[1].best_lambda() == max(LAMBDAS)
