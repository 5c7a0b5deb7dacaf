import pickle

import numpy as np
import pytest

from tests.network.oracles import assert_same, random_network
from textbayes import BayesianNetwork, TextBayesError

STATES = {"a": ["x", "y"], "b": ["x", "y"], "c": ["x", "y"]}
FAIR = [0.5, 0.5]


def test_a_cycle_is_named_along_its_arcs():
    with pytest.raises(TextBayesError, match="cycle: a -> b -> c -> a"):
        BayesianNetwork({"below": ["x"]} | STATES, {"below": ["a"], "b": ["a"], "c": ["b"], "a": ["c"]})
    with pytest.raises(TextBayesError, match="cycle: b -> b"):
        BayesianNetwork(STATES, {"b": ["b"]})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([FAIR, [0.9, 0.4]], r"'b', in the row \(a=y\), sums to 1.3"),
        ([[0.5, 0.49], FAIR], r"\(a=x\), sums to 0.99"),
        ([FAIR, [-0.5, 1.5]], r"\(a=y\), holds -0.5"),
        ([FAIR, [np.nan, 1]], "holds nan"),
        (FAIR, r"shape \(2,\), not \(2, 2\)"),
        ([FAIR, [1]], "rows of equal length"),
        (None, "'b' is missing"),
    ],
)
def test_a_bad_table_is_named(table, message):
    with pytest.raises(TextBayesError, match=message):
        BayesianNetwork(STATES, {"b": ["a"]}, {"a": FAIR, "b": table, "c": FAIR})


@pytest.mark.parametrize(
    ("states", "parents", "message"),
    [
        ({}, {}, "at least one variable"),
        ({"a": []}, {}, "'a' needs a list of states"),
        ({"a": "xy"}, {}, "'a' needs a list of states"),
        ({"a": ["x", "x"]}, {}, "state 'x' twice"),
        (STATES, {"b": ["a", "a"]}, "parent 'a' twice"),
        (STATES, {"b": ["z"]}, "'b' has the parent 'z', which is not declared"),
        (STATES, {"z": ["a"]}, "Unknown variable 'z'"),
        (dict.fromkeys(range(60), (0, 1)), {0: range(1, 60)}, "that of '0', with 59 parents"),
    ],
)
def test_a_bad_graph_is_named(states, parents, message):
    with pytest.raises(TextBayesError, match=message):
        BayesianNetwork(states, parents)


def test_rounded_rows_are_rescaled_without_touching_the_callers_array():
    table = np.full(3, 0.333)
    net = BayesianNetwork({"a": [1, 2, 3]}, tables={"a": table})
    assert net.tables["a"] == pytest.approx(1 / 3)
    assert table[0] == 0.333
    with pytest.raises(ValueError, match="read-only"):
        net.tables["a"][0] = 1


def test_arcs_and_shape(asia, lawn):
    assert lawn.arcs == [("Rain", "Lawn")]
    assert lawn.is_polytree
    assert not asia.is_polytree


def test_a_network_pickles_after_use():
    net = random_network(0)
    net.marginals()
    assert_same(pickle.loads(pickle.dumps(net)), net)
