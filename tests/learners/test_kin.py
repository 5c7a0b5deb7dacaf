from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB

from textbayes.learners.boosting import counts_learner
from textbayes.learners.examples import Examples
from textbayes.learners.holdout import Holdout
from textbayes.learners.naive_bayes import VARIANTS, Multinomial
from textbayes.sparse import Rows

PEERS = {"multinomial": MultinomialNB, "complement": ComplementNB, "bernoulli": BernoulliNB}


def related(seed, grouped, binary=False):
    """Forty weighted rows, whose families and groups mix the classes. Some rows are in neither."""
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.gamma(0.6, size=12), (40, 12))
    counts = np.sign(counts) if binary else counts
    prints, families = np.arange(100, 140, dtype=np.uint64), rng.integers(100, 125, 40).astype(np.uint64)
    groups = (families % 6 * (families > 104)).astype(np.uint64) if grouped else None
    holdout = Holdout(np.arange(40) % 3, 3, prints, families, groups)
    units = np.where(groups, groups, families) if grouped else families
    return counts, Examples(Rows.of(counts), rng.uniform(0.2, 3, 40), holdout, np.ones(12, bool)), units


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("variant", VARIANTS)
def test_left_out_scores_match_refitting_scikit_learn_without_the_unit(variant, seed, grouped):
    counts, examples, units = related(seed, grouped, variant == "bernoulli")
    weighting, rows = examples.weighting("counts"), np.arange(39, 4, -1)
    documents = examples.left_out(weighting, rows)
    found = softmax(VARIANTS[variant](examples.sums(weighting), np.array([0.3])).left_out(documents), axis=1)
    for row, query, probabilities in zip(rows, documents.query.dense(), found, strict=True):
        rest = units != units[row]
        peer = PEERS[variant](alpha=0.3, fit_prior=False)
        peer.fit(counts[rest], examples.labels[rest], examples.weights[rest])
        assert probabilities == pytest.approx(peer.predict_proba(query[None])[0], abs=1e-7)


def test_boosting_leaves_out_the_group_under_each_rounds_weights():
    _, examples, units = related(0, grouped=True)
    weighting = examples.weighting("counts")
    bayes = Multinomial(examples.sums(weighting), np.ones(1))
    learn, weights = counts_learner(examples, weighting, bayes), np.random.default_rng(1).random(40)
    query = examples.left_out(weighting, np.arange(40)).query
    refitted = [learn(weights * (units != unit))[0].scores(query)[row] for row, unit in enumerate(units)]
    assert learn(weights)[1] == pytest.approx(np.array(refitted))


def test_a_word_of_one_group_is_unknown_without_it():
    holdout = Holdout.of(np.array([0, 0, 1]), 2, np.arange(3, dtype=np.uint64), np.array([1, 1, 2], np.uint64))
    examples = replace(related(0, False)[1], counts=Rows.of([[1, 1], [1, 1], [0, 1]]), holdout=holdout)
    examples = replace(examples, weights=np.ones(3), stable=np.ones(2, bool))
    assert examples.queries(examples.weighting("counts"), examples.counts).dense().tolist() == [[0, 1]] * 3
