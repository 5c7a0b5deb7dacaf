import itertools
from collections import Counter
from math import log

import numpy as np
import pandas as pd
import pyagrum as gum
import pytest
from pyagrum.skbn import createBNClassifier
from scipy.sparse import csr_array
from sklearn.utils.estimator_checks import parametrize_with_checks

from textbayes import TANClassifier, TextBayesError
from textbayes.learners.tan import categorical as tan_table

SIZES = (2, 3, 2, 4, 3)


def draw(seed, sizes=SIZES, rows=200):
    """Each column often copies a mix of the class and an earlier column."""
    rng = np.random.default_rng(seed)
    y, X = rng.integers(0, 3, rows), rng.integers(0, sizes, (rows, len(sizes)))
    for i in range(1, len(sizes)):
        copied = rng.random(rows) < 0.5
        X[copied, i] = (X[:, rng.integers(i)] + y)[copied] % sizes[i]
    return X, y


def information(X, y, i, j):
    both = Counter(zip(y, X[:, i], X[:, j], strict=True))
    left, right = (Counter(zip(y, X[:, k], strict=True)) for k in (i, j))
    return sum(n * log(n * sum(y == c) / left[c, a] / right[c, b]) for (c, a, b), n in both.items()) / len(y)


def forests(n):
    for size in range(n):
        for edges in itertools.combinations(itertools.combinations(range(n), 2), size):
            part = list(range(n))
            for a, b in edges:
                part = [part[a] if p == part[b] else p for p in part]
            if len(set(part)) == n - size:
                yield edges


def joint(X, y, parents, row):
    """P(class, row) by the paper's formula, counting afresh."""
    result = np.bincount(y) / len(y)
    for c, (i, value) in itertools.product(range(3), enumerate(row)):
        given = (y == c) & (X[:, parents[i]] == row[parents[i]] if i in parents else True)
        marginal = ((X[:, i] == value).sum() + 0.5) / (len(y) + 0.5 * len(set(X[:, i])))
        result[c] *= ((X[given, i] == value).sum() + 5 * marginal) / (given.sum() + 5)
    return result


def edges_of(model):
    return {tuple(sorted(arc[:2])) for arc in model.arcs()}


@parametrize_with_checks([TANClassifier()])
def test_estimator_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("sizes, form", [(SIZES, np.array), ((2,) * 5, np.array), ((2,) * 5, csr_array)])
def test_tree_and_posteriors_equal_brute_force(seed, sizes, form):
    X, y = draw(seed, sizes)
    weight = {pair: information(X, y, *pair) for pair in itertools.combinations(range(5), 2)}
    model = TANClassifier().fit(form(X), y)
    assert edges_of(model) == set(max(forests(5), key=lambda edges: sum(map(weight.get, edges))))
    assert [arc.weight for arc in model.arcs()] == pytest.approx(sorted(map(weight.get, edges_of(model)))[::-1])
    parents = {arc.child: arc.parent for arc in model.arcs()}
    expected = np.array([joint(X, y, parents, row) for row in X[:20]])
    assert model.predict_proba(form(X[:20])) == pytest.approx(expected / expected.sum(axis=1, keepdims=True))


def test_the_short_cut_for_binary_columns_changes_nothing():
    X, y = draw(2, (2, 2, 1, 2, 2))
    X[:120, 1], X[:120, 3] = 1, 0
    queries = np.random.default_rng(0).integers(-1, 2, (50, 5))
    with_gaps = TANClassifier(root=2).fit([*X, [None] * 5], [*y, 0], [1] * 200 + [0])
    assert TANClassifier(root=2).fit(X, y).predict_proba(queries) == pytest.approx(with_gaps.predict_proba(queries))


@pytest.mark.parametrize("seed", range(3))
def test_the_forest_has_the_least_description_length(seed):
    X, y = draw(seed, rows=400)
    X[:, 2] = np.random.default_rng(9).integers(0, 2, 400)
    weight = {pair: information(X, y, *pair) for pair in itertools.combinations(range(5), 2)}
    gain = {
        (i, j): 400 * w - log(5) - log(400) / 2 * 3 * (SIZES[i] - 1) * (SIZES[j] - 1) for (i, j), w in weight.items()
    }
    model = TANClassifier(forest=True).fit(X, y)
    assert edges_of(model) == set(max(forests(5), key=lambda edges: sum(map(gain.get, edges))))
    assert 0 < len(model.arcs()) < 4
    assert model.arcs()[0].weight == pytest.approx(max(map(weight.get, edges_of(model))))


@pytest.mark.parametrize("forest", [False, True])
def test_missing_and_unseen_values_are_summed_out(forest, monkeypatch):
    monkeypatch.setattr(tan_table, "_BATCH_CELLS", 500)
    X, y = draw(0)
    model = TANClassifier(forest=forest).fit(X, y)
    parents = {arc.child: arc.parent for arc in model.arcs()}
    joints = np.array([joint(X, y, parents, row) for row in np.ndindex(SIZES)]).reshape(*SIZES, 3)
    unknown = itertools.cycle([None, np.nan, 99, "new", pd.NA])
    queries, expected = [], []
    for row, lost in zip(X, itertools.product([False, True], repeat=5), strict=False):
        queries.append([next(unknown) if gone else value for value, gone in zip(row, lost, strict=True)])
        summed = joints[tuple(slice(None) if gone else value for value, gone in zip(row, lost, strict=True))]
        expected.append(summed.reshape(-1, 3).sum(axis=0) / summed.sum())
    assert model.predict_proba(queries) == pytest.approx(np.array(expected))
    assert model.predict_proba(queries[9:10]) == pytest.approx(np.array(expected[9:10]))


def test_summing_out_under_much_evidence_does_not_underflow():
    rng = np.random.default_rng(0)
    hub = rng.integers(0, 2, (600, 1))
    X = np.hstack([hub, hub ^ (rng.random((600, 1500)) < 0.2)])
    model = TANClassifier(root=0).fit(X, np.arange(600) % 2)
    known = model.model_.scores(np.array([[state, *X[0, 1:]] for state in (0, 1, -1)]))
    assert known.max() < -710
    assert known[2] == pytest.approx(np.logaddexp(known[0], known[1]))


def test_tree_and_posteriors_equal_pyagrum():
    X, y = draw(4, rows=1000)
    frame = pd.DataFrame(X, columns=list("abcde")).map("s{}".format)
    peer = createBNClassifier(learningMethod="TAN", prior="NoPrior")
    peer.fit(frame, pd.Series(y, name="y").map("c{}".format))
    model = TANClassifier(alpha=1, class_prior=(np.bincount(y) + 1) / 1003).fit(frame, y)
    names = {node: peer.bn_.variable(node).name() for node in peer.bn_.nodes()}
    assert {(names[a], names[b]) for a, b in peer.bn_.arcs() if names[a] != "y"} == {arc[:2] for arc in model.arcs()}

    learner = gum.BNLearner(frame.assign(y=[f"c{label}" for label in y]), peer.bn_)
    learner.useSmoothingPrior(1)
    network = learner.learnParameters(peer.bn_.dag())
    frame = frame[:30].mask(np.random.default_rng(0).random((30, 5)) < 0.3)
    expected = [
        gum.getPosterior(network, evs=row.dropna().to_dict(), target="y").tolist() for _, row in frame.iterrows()
    ]
    assert model.predict_proba(frame) == pytest.approx(np.array(expected))


def test_the_root_is_a_feature_and_no_arc_enters_the_class():
    rows = np.array([list(row) for row in ["0000", "0001", "0010", "0100", "1111", "1110", "1101", "1011"]])
    arcs = TANClassifier().fit(rows[:, 1:], rows[:, 0]).to_network("XYZ").arcs
    assert sorted(child for parent, child in arcs if parent == "class") == ["X", "Y", "Z"]
    assert len(arcs) == 5
    assert all(child != "class" for _, child in arcs)


def test_the_root_is_chosen_by_name_or_else_by_relevance():
    X, y = draw(0)
    frame = pd.DataFrame(X, columns=list("abcde")).assign(tell=y)
    for root, expected in [("d", "d"), (1, "b"), (None, "tell")]:
        assert {*frame} - {arc.child for arc in TANClassifier(root=root).fit(frame, y).arcs()} == {expected}


def test_dot_draws_each_arc_with_its_weight():
    frame = pd.DataFrame({"a": list("xxyy"), 'say "b"': list("ppqq")})
    lines = TANClassifier().fit(frame, [0, 1, 0, 1]).to_dot().splitlines()
    assert lines[1:-1] == ['  n0 [label="a"];', r'  n1 [label="say \"b\""];', '  n0 -> n1 [label="0.693"];']


def test_the_network_of_a_table_has_the_same_posteriors():
    X, y = draw(1)
    frame = pd.DataFrame(X, columns=["a", "b", "class", "d", "e"])
    model = TANClassifier(class_prior=[0.2, 0.3, 0.5]).fit(frame, y)
    frame = frame[:30].mask(np.random.default_rng(0).random((30, 5)) < 0.3)
    cases = [row.dropna().to_dict() for _, row in frame.iterrows()]
    assert model.to_network().batch_marginals(cases)["class_"] == pytest.approx(model.predict_proba(frame))


def test_the_network_of_sparse_presence_has_the_same_posteriors():
    X, y = draw(1, (2,) * 5)
    model = TANClassifier(forest=True).fit(csr_array(X), y)
    cases = [{i: ("absent", "present")[value] for i, value in enumerate(row)} for row in X]
    assert model.to_network().batch_marginals(cases)["class"] == pytest.approx(model.predict_proba(X))


def test_a_given_prior_replaces_the_class_shares():
    X, y = draw(0)
    expected = TANClassifier().fit(X, y).predict_proba(X) / np.bincount(y) * [0.1, 0.6, 0.3]
    found = TANClassifier(class_prior=[0.1, 0.6, 0.3]).fit(X, y).predict_proba(X)
    assert found == pytest.approx(expected / expected.sum(axis=1, keepdims=True))


@pytest.mark.parametrize(
    "options, message",
    [
        ({"root": "z"}, "root names 'z', which is no column"),
        ({"root": 5}, "from 0 to 4"),
        ({"alpha": 0}, "alpha must be a positive number"),
        ({"categorical": ["z"]}, "categorical names 'z'"),
        ({"class_prior": [0.5, 0.5]}, "prior"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(TextBayesError, match=message):
        TANClassifier(**options).fit(*draw(0))


def test_weights_that_sum_to_one_are_not_swamped_by_smoothing():
    X, y = draw(0)
    found = TANClassifier().fit(X, y, np.full(200, 1 / 200)).predict_proba(X)
    assert found == pytest.approx(TANClassifier().fit(X, y).predict_proba(X))


def test_a_row_without_a_label_is_named():
    with pytest.raises(TextBayesError, match=r"Row 1 .* has no label"):
        TANClassifier().fit([["a"], ["b"], ["c"]], ["x", None, "y"])


def test_jobs_past_the_limits_are_refused():
    with pytest.raises(TextBayesError, match="at most 10,000, not 1,000,000"):
        TANClassifier().fit(csr_array((2, 10**6)), [0, 1])
    with pytest.raises(TextBayesError, match="at most 5,000 with 1,000 classes"):
        TANClassifier().fit(csr_array((3000, 5001)), np.arange(3000) % 1000)
    ids = np.arange(4000)[:, None].repeat(2, axis=1)
    with pytest.raises(TextBayesError, match="Drop columns that identify rows"):
        TANClassifier(categorical=True).fit(ids, ids[:, 0] % 2)


def test_letter_reaches_85_percent(data):
    frame = pd.read_csv(data / "tables" / "letter.csv.gz")
    y = frame.pop("class")
    assert TANClassifier().fit(frame[:15_000], y[:15_000]).score(frame[15_000:], y[15_000:]) >= 0.85
