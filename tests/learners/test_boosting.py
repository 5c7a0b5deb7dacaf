import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from textbayes.learners.boosting import _best_step, boost, counts_learner, states_learner
from textbayes.learners.examples import Examples
from textbayes.learners.naive_bayes import Multinomial
from textbayes.learners.tan.categorical import one_hot
from textbayes.sparse import Rows

SIZES = np.array([2, 3, 4])


def sample_of(rows, labels, fingerprints):
    return Examples.of(rows, labels, np.ones(len(labels)), labels.max() + 1, fingerprints)


def of_counts(rng):
    """Thirty documents, of which the last ten are copies under any label."""
    texts = np.r_[:20, :10]
    sample = sample_of(Rows.of(rng.poisson(1, (20, 6))[texts]), rng.integers(0, 3, 30), texts)
    counts = sample.weighting("counts")
    return sample, counts_learner(sample, counts, Multinomial(sample.sums(counts), np.ones(1)))


def of_states(rng):
    sample = sample_of(one_hot(rng.integers(-1, SIZES, (30, 3)), SIZES), rng.integers(0, 3, 30), np.arange(30))
    return sample, states_learner(sample, SIZES, 0.5)


@pytest.mark.parametrize("make", [of_counts, of_states])
def test_left_out_scores_equal_refitting_without_the_example_and_its_copies(make):
    rng = np.random.default_rng(0)
    sample, learn = make(rng)
    weights = rng.random(30) * (np.arange(30) % 7 > 0)
    refitted = [
        learn(weights * (sample.holdout.fingerprints != text))[0].scores(sample.counts)
        for text in sample.holdout.fingerprints
    ]
    assert learn(weights)[1] == pytest.approx(np.array(refitted)[np.arange(30), np.arange(30)])


@pytest.mark.parametrize("scale", [0.1, 1, 1000])
def test_the_step_minimises_the_log_loss(scale):
    rng = np.random.default_rng(0)
    labels, weights, total = rng.integers(0, 3, 200), rng.random(200), rng.normal(size=(200, 3))
    scores = np.eye(3)[labels] + rng.normal(size=(200, 3))
    best = minimize_scalar(lambda step: -weights @ log_softmax(total + step * scores, 1)[np.arange(200), labels]).x
    assert _best_step(total, scale * scores, labels, weights) == pytest.approx(best / scale, rel=0.03)


def test_the_table_is_the_sum_of_members_that_follow_the_doubted_examples():
    bits = np.random.default_rng(0).integers(0, 2, (400, 7))
    labels, sizes = (bits.sum(axis=1) >= 3).astype(int), np.full(7, 2)
    labels[:4] ^= 1
    sample = sample_of(one_hot(bits, sizes), labels, np.arange(400))
    learn = states_learner(sample, sizes, 0.5)
    ensemble = boost(learn, sample)
    assert ensemble.rounds > 1

    weights, left_out, fitted = np.ones(400), np.zeros((400, 2)), np.zeros((400, 2))
    for _ in range(ensemble.rounds):
        (member, scores), prior = learn(weights), np.log(np.bincount(labels, weights) / 400)
        step = _best_step(left_out, scores + prior, labels, np.ones(400)) / 2
        left_out += step * (scores + prior)
        fitted += step * (member.scores(sample.counts) + prior)
        weights = 1 - np.exp(log_softmax(left_out, 1))[np.arange(400), labels]
        weights /= weights.mean()
    assert ensemble.weights == pytest.approx(weights, abs=1e-4)
    assert ensemble.table.scores(sample.counts) + np.log(sample.sizes / 400) == pytest.approx(fitted, abs=1e-3)
