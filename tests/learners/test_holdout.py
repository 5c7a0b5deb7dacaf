import numpy as np
import pytest

from textbayes.learners.holdout import NO_GROUP, Holdout


def random_holdout(seed, grouped):
    rng = np.random.default_rng(seed)
    prints = rng.integers(1000, 1060, 200).astype(np.uint64)
    groups = rng.integers(0, 15, 200).astype(np.uint64) if grouped else None
    return Holdout(rng.integers(-1, 3, 200), 3, prints, prints // np.uint64(2), groups)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_each_labelled_row_is_tested_once_and_never_learned_from_a_relative(seed, grouped):
    holdout, tested_rows = random_holdout(seed, grouped), []
    for learned, tested in holdout.splits(4):
        tested_rows += tested.tolist()
        assert len(learned) and not set(holdout.families[learned]) & set(holdout.families[tested])
        if grouped:
            assert set(holdout.groups[learned]) & set(holdout.groups[tested]) <= {NO_GROUP}
    assert sorted(tested_rows) == np.flatnonzero(holdout.labels >= 0).tolist()


@pytest.mark.parametrize("groups", [None, np.arange(1, 43)])
def test_folds_spread_each_class_evenly(groups):
    labels = np.repeat([0, 1, 2], [30, 9, 3])
    folds = Holdout.of(labels, 3, np.random.default_rng(0).permutation(42), groups).folds(3)
    assert [np.bincount(folds[labels == c]).tolist() for c in range(3)] == [[10] * 3, [3] * 3, [1] * 3]


@pytest.mark.parametrize("seed", range(3))
def test_a_family_leaves_each_class_with_all_its_weight(seed):
    holdout, weights = random_holdout(seed, False), np.random.default_rng(seed).random(200)
    expected = [
        [weights[(holdout.fingerprints == holdout.fingerprints[row]) & (holdout.labels == c)].sum() for c in range(3)]
        for row in holdout.rows
    ]
    assert holdout.copy_weights(holdout.rows, weights).dense() == pytest.approx(np.array(expected))


def test_a_group_that_holds_most_rows_is_not_tested():
    groups = np.repeat([1, 2, 3], [12, 4, 4]).astype(np.uint64)
    holdout = Holdout.of(np.arange(20) % 2, 2, np.arange(100, 120, dtype=np.uint64), groups)
    assert holdout.rows.tolist() == list(range(12, 20)) and holdout.singleton_rate == 0
