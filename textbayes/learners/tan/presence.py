"""TAN on sparse rows, where a feature is either present or absent.

A fit is three rounds of counting, and the counts of separate batches add in each: `count_families` with no
parents, `count_classes` for the pairs, and `count_families` with the tree's parents. `fit_presence` joins them.
"""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from textbayes.cached import Cached
from textbayes.compiled import kernel
from textbayes.learners.examples import Examples
from textbayes.learners.sums import ClassSums
from textbayes.learners.tan.pairs import PairCounts, count_classes, presence_information
from textbayes.learners.tan.tree import Settings, Tree, check_size, grow_tree, smooth
from textbayes.logspace import mutual_information, x_log_x
from textbayes.sparse import Rows
from textbayes.validation import require, require_array

if TYPE_CHECKING:
    from textbayes.network import BayesianNetwork

STATES = ("absent", "present")
_MOST_PAIRS = 30_000_000
"""A pass over a large corpus counts as many classes as would have this many pairs of words between them."""


@dataclass(frozen=True, eq=False)
class PresenceTAN(Cached):
    """`tables[i, c, a, b]` is P(x_i = b | class c, x_parent = a). A root's parent counts as always absent."""

    tree: Tree
    tables: np.ndarray

    @staticmethod
    def from_counts(tree: Tree, families: np.ndarray, settings: Settings) -> "PresenceTAN":
        return PresenceTAN(tree, smooth(families, families.sum(axis=(1, 2)), settings))

    @staticmethod
    def from_bernoulli(sums: ClassSums, alpha: float) -> "PresenceTAN":
        """Bernoulli naive Bayes is the case with no arcs."""
        present = sums.cells.dense()[:, :, None, None]
        absent = (sums.sizes[:, None, None] - present).clip(0)
        families = np.concatenate([absent, present], axis=3).repeat(2, axis=2)
        tree = Tree(np.full(len(present), -1), np.zeros(len(present)))
        return PresenceTAN.from_counts(tree, families, Settings(alpha=alpha))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.tables), self.tables.shape[1]

    @cached_property
    def terms(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(empty, single, joint), such that for each class

            log P(x | class) = empty + sum_i x_i single_i + sum_i x_i x_parent(i) joint_i.

        Absent features are all in `empty`, the score of a document with none, so scoring visits only those present.
        """
        (neither, own), (parent, both) = np.log(self.tables).transpose(2, 3, 0, 1)
        single, children = np.ascontiguousarray(own - neither), self.tree.parents >= 0
        np.add.at(single, self.tree.parents[children], (parent - neither)[children])
        return neither.sum(axis=0), single, np.ascontiguousarray(both - parent - own + neither)

    def scores(self, rows: Rows) -> np.ndarray:
        """log P(x | class), of shape (rows, classes)."""
        return _scores(rows.indptr, rows.indices, _parent_entries_of(rows, self.tree.parents), *self.terms)

    def contributions(self, rows: Rows, direction: np.ndarray) -> np.ndarray:
        """What each entry adds to (scores - empty) . direction, which has a row of class weights for each row.

        A feature and its parent share their joint term equally.
        """
        _, single, joint = self.terms
        direction = np.broadcast_to(direction, (len(rows), self.shape[1])).astype(float, order="C")
        return _contributions(
            rows.indptr, rows.indices, _parent_entries_of(rows, self.tree.parents), single, joint, direction
        )

    def network(self, names: Sequence[Any], classes: Any, prior: np.ndarray) -> "BayesianNetwork":
        return self.tree.network(names, [STATES] * len(names), self.tables, classes, prior)

    def validate(self) -> None:
        require_array(self.tables, np.float64, (len(self.tree.parents), None, 2, 2))
        require((self.tables > 0).all() and np.allclose(self.tables.sum(axis=-1), 1), "a table is no distribution")


def most_informative(sums: ClassSums, count: int) -> np.ndarray:
    """The `count` features, in rising order, with the highest I(X; C). `sums` counts presence.

    With f(n) = n log n, N I(X; C) = sum_c [f(n_c) + f(N_c - n_c) - f(N_c)] - f(n) - f(N - n) + f(N), where only the
    classes that hold the feature add anything.
    """
    cells, total = sums.cells, sums.sizes.sum()
    sizes = sums.sizes.take(cells.indices)
    by_cell = x_log_x(cells.values) + x_log_x(sizes - cells.values) - x_log_x(sizes)
    within = cells.with_values(by_cell).row_sums()
    nats = within - x_log_x(sums.by_feature) - x_log_x(total - sums.by_feature)
    return np.sort(np.argsort(-nats, kind="stable")[:count])


def fit_presence(examples: Examples, unit: float, settings: Settings) -> PresenceTAN:
    """From all the labelled documents that `examples` speak for, with their weights in this `unit`."""
    width, n_classes = examples.counts.width, examples.n_classes
    check_size(width, n_classes)

    def families(parents: np.ndarray) -> np.ndarray:
        return examples.reduce(partial(_families, unit, parents), partial(reduce, operator.add))

    def pairs() -> Iterator[PairCounts]:
        step = max(2 * _MOST_PAIRS // max(width, 1) ** 2, 1) if examples.is_sample else 1
        for first in range(0, n_classes, step):
            yield from examples.reduce(partial(_pairs, unit, first, min(step, n_classes - first)), _add_pairs)

    by_class = families(np.full(width, -1))[:, :, 0]
    nats = presence_information(pairs(), width)
    tree = grow_tree(nats, by_class[0].sum(), mutual_information(by_class), (by_class > 0).sum(axis=2), settings)
    return PresenceTAN.from_counts(tree, families(tree.parents), settings)


def _families(unit: float, parents: np.ndarray, batch: Examples) -> np.ndarray:
    if (batch.labels < 0).any():
        batch = batch.take(np.flatnonzero(batch.labels >= 0))
    return count_families(batch.counts, batch.labels, batch.weights / unit, batch.n_classes, parents)


def _pairs(unit: float, first: int, classes: int, batch: Examples) -> list[PairCounts]:
    return list(count_classes(batch.counts, batch.labels - first, batch.weights / unit, classes))


def _add_pairs(parts: list[list[PairCounts]]) -> list[PairCounts]:
    """Backwards, since the first part may be a running total, and much the largest."""
    return [reduce(operator.add, reversed(of_class)) for of_class in zip(*parts, strict=True)]


def count_families(
    rows: Rows, labels: np.ndarray, weights: np.ndarray, classes: int, parents: np.ndarray
) -> np.ndarray:
    """The weight of the examples with each (feature, class, parent's state, own state)."""
    cells = (rows.indices * np.int64(classes) + rows.spread(labels)) * 2 + (_parent_entries_of(rows, parents) >= 0)
    present = np.bincount(cells, rows.spread(weights), rows.width * classes * 2).reshape(-1, classes, 2)
    with_parent = present.sum(axis=2)[parents] * (parents >= 0)[:, None]
    by_parent = np.stack([np.bincount(labels, weights, classes) - with_parent, with_parent], axis=-1)
    return np.stack([(by_parent - present).clip(0), present], axis=-1)


def _parent_entries_of(rows: Rows, parents: np.ndarray) -> np.ndarray:
    """For each entry, the entry of its feature's parent in the same row, or -1."""
    if rows.width != len(parents):
        raise ValueError(f"The tree is for {len(parents)} features, not {rows.width}.")
    return _parent_entries(rows.indptr, rows.indices, parents)


@kernel
def _parent_entries(indptr: np.ndarray, indices: np.ndarray, parents: np.ndarray) -> np.ndarray:
    parent_entries = np.empty(len(indices), np.int64)
    after = np.zeros(len(parents) + 1, np.int64)  # One past each feature's latest entry; the last place is for -1.
    for row in range(len(indptr) - 1):
        for k in range(indptr[row], indptr[row + 1]):
            after[indices[k]] = k + 1
        for k in range(indptr[row], indptr[row + 1]):
            entry = after[parents[indices[k]]] - 1
            parent_entries[k] = entry if entry >= indptr[row] else -1
    return parent_entries


@kernel
def _scores(
    indptr: np.ndarray,
    indices: np.ndarray,
    parent_entries: np.ndarray,
    empty: np.ndarray,
    single: np.ndarray,
    joint: np.ndarray,
) -> np.ndarray:
    scores = np.empty((len(indptr) - 1, len(empty)))
    for row in range(len(scores)):
        for c in range(len(empty)):
            scores[row, c] = empty[c]
        for k in range(indptr[row], indptr[row + 1]):
            feature = indices[k]
            for c in range(len(empty)):
                scores[row, c] += single[feature, c]
            if parent_entries[k] >= 0:
                for c in range(len(empty)):
                    scores[row, c] += joint[feature, c]
    return scores


@kernel
def _contributions(
    indptr: np.ndarray,
    indices: np.ndarray,
    parent_entries: np.ndarray,
    single: np.ndarray,
    joint: np.ndarray,
    direction: np.ndarray,
) -> np.ndarray:
    amounts = np.zeros(len(indices))
    for row in range(len(indptr) - 1):
        for k in range(indptr[row], indptr[row + 1]):
            for c in range(single.shape[1]):
                amounts[k] += direction[row, c] * single[indices[k], c]
                if parent_entries[k] >= 0:
                    half = direction[row, c] * joint[indices[k], c] / 2
                    amounts[k] += half
                    amounts[parent_entries[k]] += half
    return amounts
