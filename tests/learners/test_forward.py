import numpy as np
import pytest

from textbayes.errors import TextBayesError
from textbayes.learners.forward import forward_splits
from textbayes.learners.holdout import Holdout


@pytest.mark.parametrize("grouped", [False, True])
def test_each_split_learns_only_from_earlier_labels_of_other_families_and_groups(grouped):
    rng = np.random.default_rng(0)
    labels, prints = rng.integers(-1, 3, 400), rng.permutation(400).astype(np.uint64) + np.uint64(100)
    groups = rng.integers(1, 9, 400).astype(np.uint64) if grouped else None
    holdout = Holdout(labels, 3, prints, prints // np.uint64(2), groups)
    times = np.where(rng.random(400) < 0.1, np.nan, rng.integers(0, 30, 400))
    splits = forward_splits(holdout, times, 4, 0.4)
    assert len(splits) == 4
    for learned, tested in splits:
        assert times[learned[labels[learned] >= 0]].max() < times[tested].min()
        assert not set(holdout.families[learned]) & set(holdout.families[tested])
        assert not grouped or not set(groups[learned]) & set(groups[tested])
    tested = np.sort(np.concatenate([tested for _, tested in splits]))
    assert tested.tolist() == np.flatnonzero((labels >= 0) & (times >= times[tested].min())).tolist()
    assert len(tested) / np.count_nonzero((labels >= 0) & (times >= 0)) == pytest.approx(0.4, abs=0.05)


@pytest.mark.parametrize(("time", "cause"), [(1.0, "the same date"), (np.nan, "no dates")])
def test_documents_that_have_no_order_are_refused(time, cause):
    with pytest.raises(TextBayesError, match=cause):
        forward_splits(Holdout.of(np.arange(6) % 2, 2, np.arange(6)), np.full(6, time), 2, 0.5)
