from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.feature_selection import mutual_info_classif

from textbayes.learners.examples import Examples
from textbayes.learners.sums import CellIndex
from textbayes.learners.tan.presence import fit_presence, most_informative
from textbayes.learners.tan.tree import Settings
from textbayes.sparse import Rows

RNG = np.random.default_rng(0)
PRESENT = (RNG.random((90, 12)) < 0.3).astype(int)
PRESENT[:, 1::2] |= PRESENT[:, ::2]
PRESENT[:3] = 0
LABELS, WEIGHTS = RNG.integers(0, 3, 90), RNG.integers(1, 4, 90).astype(float)


@pytest.fixture(params=[False, True], ids=["tree", "forest"])
def settings(request):
    return Settings(forest=request.param)


@pytest.fixture
def model(settings):
    return fit_presence(Examples.of_observations(Rows.of(PRESENT), LABELS, WEIGHTS, 3), 1.0, settings)


def test_scores_from_present_features_equal_the_product_over_all(model):
    above = np.where(model.tree.parents >= 0, PRESENT[:, model.tree.parents], 0)
    expected = sum(np.log(model.tables[i, :, above[:, i], PRESENT[:, i]]) for i in range(12))
    assert model.scores(Rows.of(PRESENT)) == pytest.approx(expected)


def test_contributions_add_up_to_the_score(model):
    rows, direction = Rows.of(PRESENT), np.random.default_rng(1).normal(size=(90, 3))
    scores = model.scores(rows)
    sums = rows.with_values(model.contributions(rows, direction)).row_sums()
    assert sums == pytest.approx(((scores - scores[0]) * direction).sum(axis=1))


def test_batches_counted_apart_give_the_same_model(model, settings):
    whole = Examples.of_observations(Rows.of(PRESENT), LABELS, WEIGHTS, 3)
    batches = list(map(whole.take, np.split(np.arange(90), [1, 40])))
    totals = SimpleNamespace(reduce=lambda function, merge: merge(list(map(function, batches))))
    merged = fit_presence(replace(batches[0], totals=totals), 1.0, settings)
    assert np.array_equal(merged.tree.parents, model.tree.parents)
    assert np.array_equal(merged.tables, model.tables)


def test_the_most_informative_features_are_those_that_scikit_learn_ranks_first():
    sums = CellIndex(Rows.of(PRESENT), LABELS, 3).sums(Rows.of(PRESENT), np.ones(90))
    information = mutual_info_classif(PRESENT, LABELS, discrete_features=True)
    assert most_informative(sums, 5).tolist() == sorted(np.argsort(-information)[:5])


def test_damaged_arrays_are_refused(model):
    model.validate()
    model.tree.validate()
    for damaged in (
        *(replace(model.tree, parents=parents) for parents in (np.full(12, 12), np.full(12, -2), np.arange(12))),
        replace(model.tree, weights=model.tree.weights[1:]),
        *(replace(model, tables=tables) for tables in (model.tables[1:], model.tables * 2, model.tables.round())),
    ):
        with pytest.raises(ValueError):
            damaged.validate()
