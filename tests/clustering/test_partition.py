import numpy as np
import pytest

from textbayes.clustering.partition import refined
from textbayes.sparse import Rows


def test_a_round_agrees_with_refitting_without_each_document():
    rng = np.random.default_rng(0)
    counts, groups = rng.poisson(1.0, (30, 12)).astype(float), np.arange(30) % 3
    mass = counts.sum(axis=0)
    scores = np.zeros((30, 3))
    for d, c in np.ndindex(30, 3):
        sums = counts[(groups == c) & (np.arange(30) != d)].sum(axis=0) + 0.7 * (mass + mass.mean()) / 6
        scores[d, c] = counts[d] @ np.log(sums / sums.sum())
    moved, fits = refined(Rows.of(counts), groups, rounds=1)
    assert moved.tolist() == scores.argmax(axis=1).tolist()
    assert fits == pytest.approx(scores.max(axis=1) - counts @ np.log(mass / mass.sum()), abs=1e-3)


def test_misplaced_documents_move_and_no_group_is_emptied():
    counts = np.repeat(3 * np.eye(2), 10, axis=0)
    groups = np.array([1, 2] + [0] * 8 + [0] + [1] * 9)
    assert refined(Rows.of(counts), groups, rounds=5)[0].tolist() == [0, 2] + [0] * 8 + [1] * 10
