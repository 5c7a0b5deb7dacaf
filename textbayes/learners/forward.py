"""Splits in which earlier documents predict later ones, as a model in use does."""

from collections.abc import Iterator

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.learners.holdout import Holdout

Split = tuple[np.ndarray, np.ndarray]
"""The rows to learn from, and the labelled rows to test on."""

_PERIOD = 0.1
"""Training tests on periods that each hold this much of the documents."""
_MOST_PERIODS, _ENOUGH_TESTED = 5, 1500
_LATER_WITH_GROUPS = 0.3


def latest_splits(holdout: Holdout, times: np.ndarray) -> list[Split]:
    """The splits that training's evidence comes from: the latest periods, as many as it takes to test enough."""
    if not (holdout.labels >= 0).any():
        raise TextBayesError("Dates serve to test on later labels, and no document has a label. Leave the dates out.")
    if holdout.groups is not None:
        return forward_splits(holdout, times, min(_MOST_PERIODS, holdout.most_folds), _LATER_WITH_GROUPS)
    periods = min(int(np.ceil(_ENOUGH_TESTED / (_PERIOD * len(holdout.independent)))), _MOST_PERIODS)
    return forward_splits(holdout, times, periods, periods * _PERIOD)


def forward_splits(holdout: Holdout, times: np.ndarray, count: int, later: float) -> list[Split]:
    """Up to `count` splits, which between them test about the `later` share of the dated documents.

    Each learns from labels that are strictly earlier than all that it tests, and from unlabelled rows of any date, but
    from no relative of a tested row. With groups, the splits share one period, and each tests other groups.
    """
    labelled = holdout.labels >= 0
    dated = np.sort(times[labelled & ~np.isnan(times)])
    if not len(dated) or dated[0] == dated[-1]:
        cause = "all have the same date" if len(dated) else "have no dates"
        raise TextBayesError(f"The documents to learn from {cause}, so earlier ones can't predict later ones.")
    splits = []
    for start, inside in _periods(holdout, times, dated, count, later):
        tested = np.flatnonzero(inside & labelled)
        related = np.isin(holdout.families, holdout.families[tested])
        if holdout.groups is not None:
            related |= np.isin(holdout.groups_or_families, holdout.groups_or_families[tested])
        learned = np.flatnonzero(~related & ((times < start) | ~labelled))
        if len(tested) and labelled[learned].any():
            splits.append((learned, tested))
    if not splits:
        raise TextBayesError("No later document can be predicted from earlier ones of another group or text. Add more.")
    return splits


def _periods(
    holdout: Holdout, times: np.ndarray, dated: np.ndarray, count: int, later: float
) -> Iterator[tuple[float, np.ndarray]]:
    """When each split's period starts, and a mask of its rows. Documents of one date are never parted."""
    shares = np.linspace(1 - later, 1, count + 1)[:-1]
    starts = np.unique(np.maximum(dated[(shares * len(dated)).astype(int)], dated[dated > dated[0]][0]))
    if holdout.groups is None:
        for start, stop in zip(starts, [*starts[1:], np.inf], strict=True):
            yield start, (times >= start) & (times < stop)
    else:
        folds = holdout.group_folds(count)
        for fold in range(count):
            yield starts[0], (times >= starts[0]) & (folds == fold)
