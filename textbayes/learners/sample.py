"""The training documents as a matrix, and what learners ask of it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from textbayes.learners.naive_bayes import LeftOut
from textbayes.learners.sums import ClassSums, Counter
from textbayes.sparse import Rows, bounds_of
from textbayes.text.weighting import Weighting

R = TypeVar("R")

MOST_HELD_OUT_SCORES = 4_000_000
"""Held-out scores are documents times classes, so with very many classes only some documents get them."""
_ODD = np.uint64(0xD6E8FEB86659FD93)


def texts_with(counts: Rows, fingerprints: np.ndarray) -> np.ndarray:
    """How many different texts have each feature: copies count once."""
    originals = np.zeros(len(counts))
    originals[np.unique(fingerprints, return_index=True)[1]] = 1
    return counts.column_sums(originals, presence=True)


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows of counts with class numbers (-1 for unlabelled), positive weights, and fingerprints that copies share.

    `lasting[w]` says whether feature w would still be in the vocabulary with any one document left out.

    The rows of a large corpus are only some of its documents (`pipeline.streaming`). `documents`, `weight`, `sizes`,
    `frequencies`, `sums` and `total` always speak for all of them, and each new `sums` or `total` then costs a pass.
    """

    counts: Rows
    labels: np.ndarray
    weights: np.ndarray
    fingerprints: np.ndarray
    n_classes: int
    lasting: np.ndarray
    _cache: dict = field(default_factory=dict, init=False, repr=False)

    @staticmethod
    def of_matrix(counts: Rows, labels: np.ndarray, weights: np.ndarray, n_classes: int) -> "Sample":
        """From a matrix with no text behind it. Equal rows are copies."""
        mixed: np.ndarray = (counts.indices.astype(np.uint64) + np.uint64(1)) * _ODD ^ counts.values.view(np.uint64)
        for _ in range(2):
            mixed = (mixed ^ mixed >> np.uint64(32)) * _ODD
        fingerprints = np.diff(np.r_[np.uint64(0), np.cumsum(mixed)][counts.indptr])
        return Sample(counts, labels, weights, fingerprints, n_classes, texts_with(counts, fingerprints) > 1)

    def select(self, columns: np.ndarray) -> Self:
        """Only these columns, given as rising numbers."""
        return replace(self, counts=self.counts.select(columns), lasting=self.lasting[columns])

    def take(self, rows: np.ndarray) -> Self:
        """Only these rows."""
        labels, weights, fingerprints = self.labels[rows], self.weights[rows], self.fingerprints[rows]
        return replace(self, counts=self.counts.take(rows), labels=labels, weights=weights, fingerprints=fingerprints)

    @property
    def sampled(self) -> Self:
        """These rows as if there were no other documents."""
        return self

    @cached_property
    def documents(self) -> np.ndarray:
        """The number of unlabelled documents, and then of each class's."""
        return np.bincount(self.labels + 1, minlength=self.n_classes + 1)

    @cached_property
    def weight(self) -> float:
        """The weight of all the documents, labelled or not."""
        return float(self.weights.sum())

    @cached_property
    def sizes(self) -> np.ndarray:
        """The weight of each class."""
        return np.bincount(self.labels + 1, self.weights, self.n_classes + 1)[1:]

    @cached_property
    def frequencies(self) -> np.ndarray:
        """The weight of the documents that have each feature, labelled or not."""
        return self.counts.column_sums(self.weights, presence=True)

    @cached_property
    def distinct(self) -> np.ndarray:
        """One row for each labelled text and each label that it has, in order of fingerprint, which is random."""
        return self._copies[0]

    @property
    def distinct_weights(self) -> np.ndarray:
        """The weight of each `distinct` row together with its copies."""
        return self._copies[2].values

    @cached_property
    def probes(self) -> np.ndarray:
        """The rows that get held-out scores: the `distinct` ones whose class has another text to learn from."""
        labels = self.labels[self.distinct]
        testable = self.distinct[np.bincount(labels, minlength=self.n_classes)[labels] > 1]
        return testable[: max(MOST_HELD_OUT_SCORES // self.n_classes, 2000)]

    @cached_property
    def lone(self) -> float:
        """The share of the `distinct` rows that are the only one of their class."""
        return np.count_nonzero(np.bincount(self.labels[self.distinct]) == 1) / max(len(self.distinct), 1)

    def folds(self, count: int, groups: np.ndarray | None = None) -> np.ndarray:
        """A fold below `count` for each row, or -1 if unlabelled. Classes are spread evenly.

        Copies stay together, or else the rows that share a value of `groups`.
        """
        groups = self.fingerprints if groups is None else groups
        texts, first = np.unique(groups[self.distinct], return_index=True)
        folds = np.zeros(len(texts) + 1, np.int64)
        folds[np.argsort(self.labels[self.distinct[first]], kind="stable")] = np.arange(len(texts)) % count
        return np.where(self.labels < 0, -1, folds[np.searchsorted(texts, groups)])

    def weighting(self, name: str) -> Weighting:
        if name not in self._cache:
            frequencies = self.frequencies if name == "tfidf" else np.empty(0)
            # Frequencies are in documents of average weight, so that the scale of the weights doesn't change idf.
            self._cache[name] = Weighting.fit(name, frequencies / self.unit, self.weight / self.unit)
        return self._cache[name]

    @cached_property
    def unit(self) -> float:
        """The weight of an ordinary document: 1, unless the weights are on a smaller scale, such as 1/n."""
        return min(1.0, self.weight / len(np.unique(self.fingerprints)))

    def sums(self, weighting: Weighting) -> ClassSums:
        """The class sums of all labelled documents under `weighting`."""
        if weighting not in self._cache:
            self._cache[weighting] = self._counter.sums(weighting.apply(self.counts), self.weights)
        return self._cache[weighting]

    def total(self, function: Callable[["Sample"], R], merge: Callable[[list[R]], R]) -> R:
        """`function` of all the documents. Where they come in batches, `merge` joins the batches' results."""
        return function(self)

    def left_out(self, weighting: Weighting, rows: np.ndarray, groups: np.ndarray | None = None) -> LeftOut:
        """These labelled rows, ready for `Bayes.left_out`. Rows that share a value of `groups` are taken for copies."""
        counts, (_, texts, weights) = self.counts.take(rows), self._copies if groups is None else self._grouped(groups)
        if weighting.scale is None:
            query = weighting.apply(counts.with_values(counts.values * self.lasting.take(counts.indices)))
        else:
            query = replace(weighting, scale=weighting.scale * self.lasting).apply(counts)
        removed = weights.take(np.searchsorted(texts, (self.fingerprints if groups is None else groups)[rows]))
        return LeftOut(weighting.apply(counts), query, removed)

    @cached_property
    def _counter(self) -> Counter:
        return Counter(self.counts, self.labels, self.n_classes)

    @cached_property
    def _copies(self) -> tuple[np.ndarray, np.ndarray, Rows]:
        return self._grouped(self.fingerprints)

    def _grouped(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray, Rows]:
        """A row for each group and label, the distinct groups, and each group's weight in each class."""
        rows = np.flatnonzero(self.labels >= 0)
        texts, text = np.unique(groups[rows], return_inverse=True)
        pairs, first, pair = np.unique(
            text * self.n_classes + self.labels[rows], return_index=True, return_inverse=True
        )
        bounds = bounds_of(np.bincount(pairs // self.n_classes))
        weights = np.bincount(pair, self.weights[rows]).astype(float)
        return rows[first], texts, Rows(bounds, (pairs % self.n_classes).astype(np.int32), weights, self.n_classes)
