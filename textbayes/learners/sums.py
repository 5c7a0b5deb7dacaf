"""The one count that naive Bayes needs: how much of each feature each class has."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textbayes.compiled import kernel
from textbayes.sparse import Rows
from textbayes.validation import require, require_array


@dataclass(frozen=True, eq=False)
class ClassSums:
    """`cells[w, c]` is N_wc, the weighted sum of feature w over class c. `sizes[c]` is D_c, the class's weight."""

    cells: Rows
    sizes: np.ndarray

    @cached_property
    def by_feature(self) -> np.ndarray:
        """N_w."""
        return self.cells.row_sums()

    @cached_property
    def by_class(self) -> np.ndarray:
        """N_c."""
        return self.cells.column_sums()

    def __add__(self, other: "ClassSums") -> "ClassSums":
        """The sums of two batches with the same features and classes."""
        return ClassSums(Rows.of(self.cells.csr() + other.cells.csr()), self.sizes + other.sizes)

    def validate(self) -> None:
        require_array(self.sizes, np.float64, (self.cells.width,))
        require(self.cells.is_sorted(), "a row of counts is out of order")
        require((self.cells.values >= 0).all() and (self.sizes >= 0).all(), "a count is negative")


class Counter:
    """Sums any values of one matrix by class. Finding each entry's cell is the costly part, and is done once.

    `labels` are class numbers below `n_classes`; rows labelled -1 are passed over.
    """

    def __init__(self, rows: Rows, labels: np.ndarray, n_classes: int) -> None:
        if len(labels) != len(rows) or labels.max(initial=-1) >= n_classes:
            raise ValueError("Each row needs a label below the number of classes.")
        self._labels, self._n_classes = labels.astype(np.int64), n_classes
        self._order = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
        self._starts, self._classes, self._cells = _find_cells(
            rows.indptr, rows.indices, self._labels, self._order, rows.width
        )

    def sums(self, values: Rows, weights: np.ndarray) -> ClassSums:
        """`values` has the entries of the counter's matrix, and `weights` one weight a row."""
        if len(values.values) != len(self._cells) or not len(values) == len(weights) == len(self._labels):
            raise ValueError("The values are not those of the counter's matrix.")
        weights, order = weights.astype(float), self._order
        sums = _add_up(values.indptr, values.values, weights, order, self._cells, len(self._classes))
        sizes = np.bincount(self._labels[order], weights[order], self._n_classes).astype(float)
        return ClassSums(Rows(self._starts, self._classes, sums, self._n_classes), sizes)


@kernel
def _find_cells(
    indptr: np.ndarray, indices: np.ndarray, labels: np.ndarray, order: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """With rows visited in class order, a feature opens a new cell whenever its class changes."""
    state = np.zeros((width, 2), np.int32)  # A feature's last class plus one, and its number of cells.
    cells = np.empty(len(indices), np.int32)
    for d in order:
        for k in range(indptr[d], indptr[d + 1]):
            w = np.uint32(indices[k])
            state[w, 1] += state[w, 0] != labels[d] + 1
            state[w, 0] = labels[d] + 1
            cells[k] = state[w, 1] - 1
    starts = np.zeros(width + 1, np.int64)
    for feature in range(width):
        starts[feature + 1] = starts[feature] + state[feature, 1]
    classes = np.empty(starts[width], np.int32)
    for d in order:
        for k in range(indptr[d], indptr[d + 1]):
            cells[k] += starts[np.uint32(indices[k])]
            classes[np.uint32(cells[k])] = labels[d]
    return starts, classes, cells


@kernel
def _add_up(
    indptr: np.ndarray, values: np.ndarray, weights: np.ndarray, order: np.ndarray, cells: np.ndarray, size: int
) -> np.ndarray:
    sums = np.zeros(size)
    for d in order:
        for k in range(indptr[d], indptr[d + 1]):
            sums[np.uint32(cells[k])] += weights[d] * values[k]
    return sums
