import itertools

import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.stats import chi2_contingency, norm
from sklearn.metrics import mutual_info_score

from tests.network.oracles import random_network
from textbayes import BayesianNetwork, TextBayesError
from textbayes.network.cases import encode
from textbayes.network.independence import IndependenceTests as IndependenceTests


def edges(net):
    return set(map(frozenset, net.arcs))


@pytest.fixture(scope="module")
def diamond():
    follows, either = [[0.85, 0.15], [0.2, 0.8]], [[0.95, 0.05], [0.3, 0.7], [0.4, 0.6], [0.05, 0.95]]
    return BayesianNetwork(
        dict.fromkeys(["e", "d", "c", "b", "a", "alone"], (0, 1)),
        {"b": ["a"], "c": ["a"], "d": ["b", "c"], "e": ["d"]},
        {"a": [0.5, 0.5], "b": follows, "c": follows, "d": either, "e": follows, "alone": [0.3, 0.7]},
    )


@pytest.mark.parametrize("share_missing", [0, 0.1])
def test_cheng_finds_a_loop_its_collider_and_what_follows_from_it(diamond, share_missing):
    rng = np.random.default_rng(1)
    data = {v: np.where(rng.random(5000) < share_missing, None, c) for v, c in diamond.sample(5000).items()}
    learnt = BayesianNetwork.learn(data, significance=0.001)
    assert edges(learnt) == edges(diamond)
    assert (set(learnt.parents["d"]), learnt.parents["e"]) == ({"b", "c"}, ("d",))
    assert len(learnt.parents["a"]) < 2
    assert learnt.tables["e"] == pytest.approx(diamond.tables["e"], abs=0.03)


def test_chow_liu_is_the_tree_of_most_information():
    data = random_network(3, count=8).sample(500)
    information = np.array([[mutual_info_score(a, b) for a in data.values()] for b in data.values()])
    best = minimum_spanning_tree(np.triu(-1 - information, 1))
    tree = BayesianNetwork.learn(data, method="chow-liu")
    assert sorted(map(len, tree.parents.values())) == [0] + [1] * 7
    assert sum(mutual_info_score(data[a], data[b]) for a, b in tree.arcs) == pytest.approx(-best.sum() - 7)


def test_the_score_is_that_of_a_g_test():
    table = np.array([[30, 20, 10], [20, 25, 22], [15, 15, 20]])
    rows = [cell for cell in itertools.product(range(3), repeat=2) for _ in range(table[cell])]
    tests = IndependenceTests(encode(dict(zip("xy", zip(*rows, strict=True), strict=True))))
    p = chi2_contingency(table, lambda_="log-likelihood").pvalue
    assert tests.scores[0, 1] == pytest.approx(norm.isf(p), abs=0.02)


def test_tables_stay_small_where_tests_separate_nothing():
    """Twenty columns share a cause that is not in the data, so every pair stays dependent."""
    rng = np.random.default_rng(0)
    cause = rng.integers(8, size=3000)
    data = {f"x{i}": np.where(rng.random(3000) < 0.6, cause, rng.integers(8, size=3000)) for i in range(20)}
    learnt = BayesianNetwork.learn(data)
    assert len(learnt.arcs) >= 19
    assert max(table.size for table in learnt.tables.values()) <= 8**4


def test_awkward_columns_are_taken():
    column = np.random.default_rng(0).integers(3, size=200)
    learnt = BayesianNetwork.learn({"a": column, "copy": column, "again": column, "constant": [1] * 200})
    assert len(learnt.arcs) == 2
    assert learnt.marginals({"a": 2})["again"]["2"] > 0.9
    assert BayesianNetwork.learn({"a": ["x"]}).arcs == []


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"id": range(2000)}, {}, "'id' has 2,000 different values"),
        ({"a": [None, ""]}, {}, "'a' is empty"),
        (dict.fromkeys(range(1001), (0,)), {}, "1,001 columns"),
        ({"a": [1]}, {"method": "pc"}, "cheng, chow-liu"),
        ({"a": [1]}, {"significance": 0}, "between 0 and 0.5"),
    ],
)
def test_bad_input_is_refused(data, options, message):
    with pytest.raises(TextBayesError, match=message):
        BayesianNetwork.learn(data, **options)


@pytest.mark.parametrize("seed", range(3))
def test_alarm_is_recovered_from_ten_thousand_cases(alarm, seed):
    assert len(edges(BayesianNetwork.learn(alarm.sample(10_000, seed=seed))) ^ edges(alarm)) <= 5
