import itertools

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from textbayes import compiled
from textbayes.learners.tan.categorical import one_hot
from textbayes.learners.tan.pairs import count_classes, presence_information, table_information
from textbayes.sparse import Rows


def plain_nats(a, b, labels, weights):
    """N I(a; b | class) over the rows where both are known."""
    nats = 0.0
    for label in set(labels):
        rows, table = (labels == label) & (a >= 0) & (b >= 0), np.zeros((a.max() + 1, b.max() + 1), int)
        np.add.at(table, (a[rows], b[rows]), weights[rows])
        nats += table.sum() * mutual_info_score(None, None, contingency=table) if table.any() else 0
    return nats


def draw(rows=60, width=7):
    rng = np.random.default_rng(0)
    present = (rng.random((rows, width)) < np.linspace(0, 1, width)).astype(int)
    return present, rng.integers(0, 3, rows), rng.integers(0, 4, rows)


def test_counts_are_the_upper_triangle_of_the_product():
    present, labels, weights = draw(width=300)
    present[:5] = 0
    backwards = Rows.of(3 * present[:, ::-1]).select(np.arange(300)[::-1])
    for label, pairs in enumerate(count_classes(backwards, labels, weights, 4)):
        inside = weights * (labels == label)
        assert pairs.documents == inside.sum()
        assert np.array_equal(pairs.together.dense(), np.triu(present.T * inside @ present))


@pytest.mark.parametrize("scale", [1, 0.37, 1e9])
def test_presence_information_matches_scikit_learn(scale):
    present, labels, weights = draw()
    nats = presence_information(count_classes(Rows.of(present), labels, scale * weights, 3), 7) / scale
    for i, j in itertools.product(range(7), repeat=2):
        expected = plain_nats(present[:, i], present[:, j], labels, weights) if i != j else 0
        assert nats[i, j] == pytest.approx(expected, abs=1e-9)


def test_table_information_uses_the_rows_where_both_columns_are_known():
    _, labels, weights = draw()
    sizes = np.array([3, 1, 5, 2])
    codes = np.random.default_rng(1).integers(-1, sizes, (60, 4))
    nats = table_information(count_classes(one_hot(codes, sizes), labels, weights, 4), sizes)
    for i, j in itertools.permutations(range(4), 2):
        assert nats[i, j] == pytest.approx(plain_nats(codes[:, i], codes[:, j], labels, weights), abs=1e-9)


def test_the_thread_count_changes_nothing(monkeypatch):
    present, labels, weights = draw(width=600)
    results = []
    for threads in (1, 2):
        monkeypatch.setattr(compiled, "cores", lambda threads=threads: threads)
        results.append(presence_information(count_classes(Rows.of(present), labels, weights / 3, 3), 600))
    assert np.array_equal(*results)
    assert np.array_equal(results[0], results[0].T)
