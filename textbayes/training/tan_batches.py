"""TAN's counts over a corpus that comes in batches."""

import operator
from collections.abc import Iterator
from functools import partial, reduce

import numpy as np

from textbayes.learners.sample import Sample
from textbayes.learners.tan.pairs import PairCounts, count_classes
from textbayes.learners.tan.presence import PresenceTAN, count_families, presence_tree
from textbayes.learners.tan.tree import Settings

_MOST_PAIRS = 30_000_000
"""A pass counts as many classes as would have this many pairs of words between them."""


def fit_in_passes(sample: Sample, unit: float, settings: Settings) -> PresenceTAN:
    """`fit_presence` of all the labelled documents that `sample` speaks for, with weights in this `unit`."""

    def pairs() -> Iterator[PairCounts]:
        step = max(2 * _MOST_PAIRS // sample.counts.width**2, 1)
        for first in range(0, sample.n_classes, step):
            yield from sample.total(partial(_pairs, unit, first, min(step, sample.n_classes - first)), _add_pairs)

    def families(parents: np.ndarray) -> np.ndarray:
        return sample.total(partial(_families, unit, parents), partial(reduce, operator.add))

    tree = presence_tree(families(np.full(sample.counts.width, -1)), pairs(), settings)
    return PresenceTAN.from_counts(tree, families(tree.parents), settings)


def _families(unit: float, parents: np.ndarray, batch: Sample) -> np.ndarray:
    batch = batch.take(np.flatnonzero(batch.labels >= 0))
    return count_families(batch.counts, batch.labels, batch.weights / unit, batch.n_classes, parents)


def _pairs(unit: float, first: int, classes: int, batch: Sample) -> list[PairCounts]:
    return list(count_classes(batch.counts, batch.labels - first, batch.weights / unit, classes))


def _add_pairs(parts: list[list[PairCounts]]) -> list[PairCounts]:
    """Backwards, since the first part may be a running total, and much the largest."""
    return [reduce(operator.add, reversed(of_class)) for of_class in zip(*parts, strict=True)]
