"""Sums of a matrix's rows by class: the one count that naive Bayes needs.

`CellIndex` sums the same rows many times, under different values or weights. `add_rows` sums rows once, which is how
batches are counted and merged. Each takes half the time of the other, or less, at its own job.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textbayes.cached import Cached
from textbayes.compiled import kernel
from textbayes.sparse import Rows, bounds_of
from textbayes.validation import require, require_array


@dataclass(frozen=True, eq=False)
class ClassSums(Cached):
    """`cells[w, c]` is N_wc, the weighted sum of feature w over class c. `sizes[c]` is D_c, the class's weight."""

    cells: Rows
    sizes: np.ndarray

    @cached_property
    def by_feature(self) -> np.ndarray:
        """N_w, the sum of each feature over all classes."""
        return self.cells.row_sums()

    @cached_property
    def by_class(self) -> np.ndarray:
        """N_c, the sum of all features in each class."""
        return self.cells.column_sums()

    def __add__(self, other: "ClassSums") -> "ClassSums":
        """Add the sums of two batches that have the same features and classes."""
        return ClassSums(Rows.of(self.cells.csr() + other.cells.csr()), self.sizes + other.sizes)

    def validate(self) -> None:
        require_array(self.sizes, np.float64, (self.cells.width,))
        require(self.cells.is_sorted(), "a row of counts is out of order")
        require((self.cells.values >= 0).all() and (self.sizes >= 0).all(), "a count is negative")


class CellIndex:
    """The cell of `ClassSums` that each entry of a matrix adds to. Finding these costs more than summing.

    `labels` are class numbers below `n_classes`. Rows labelled -1 are left out.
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
        """Sum `values` by class, with one of `weights` for each row. It has the entries of the indexed matrix."""
        if len(values.values) != len(self._cells) or not len(values) == len(weights) == len(self._labels):
            raise ValueError("The values are not those of the indexed matrix.")
        weights, order = weights.astype(float), self._order
        sums = _add_to_cells(values.indptr, values.values, weights, order, self._cells, len(self._classes))
        sizes = np.bincount(self._labels[order], weights[order], self._n_classes).astype(float)
        return ClassSums(Rows(self._starts, self._classes, sums, self._n_classes), sizes)


def add_rows(rows: Rows, groups: np.ndarray, count: int, weights: np.ndarray | None = None) -> Rows:
    """Return the weighted sum of the rows in each of `count` groups, as a row a group. Group -1 is left out."""
    if len(groups) != len(rows) or groups.max(initial=-1) >= count:
        raise ValueError("Each row needs a group below the number of groups.")
    order = np.argsort(groups, kind="stable")
    bounds = bounds_of(np.bincount(groups + 1, minlength=count + 1))[1:]
    weights = np.ones(len(rows)) if weights is None else weights.astype(float)
    indptr, indices, sums = _add_groups(rows.indptr, rows.indices, rows.values, weights, order, bounds, rows.width)
    return Rows(indptr, indices, sums, rows.width)


def add_matrices(parts: Sequence[Rows]) -> Rows:
    """Return the sum of matrices of one shape."""
    if len(parts) == 1:
        return parts[0]
    count = len(parts[0])
    return add_rows(Rows.stack(parts), np.tile(np.arange(count), len(parts)), count)


def class_sums(by_class: Rows, sizes: np.ndarray) -> ClassSums:
    """Transpose a matrix with a row of sums for each class into `ClassSums`."""
    cell_index = CellIndex(by_class, np.arange(len(sizes)), len(sizes))
    return ClassSums(cell_index.sums(by_class, np.ones(len(sizes))).cells, sizes)


def placed(sums: ClassSums, features: np.ndarray, classes: np.ndarray, width: int, n_classes: int) -> ClassSums:
    """Widen `sums` to `width` features and `n_classes` classes, among which its own have these rising numbers."""
    lengths, sizes = np.zeros(width, np.int64), np.zeros(n_classes)
    lengths[features] = np.diff(sums.cells.indptr)
    sizes[classes] = sums.sizes
    indices = classes.astype(np.int32).take(sums.cells.indices)
    return ClassSums(Rows(bounds_of(lengths), indices, sums.cells.values, n_classes), sizes)


@kernel
def _find_cells(
    indptr: np.ndarray, indices: np.ndarray, labels: np.ndarray, order: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the CSR structure of the cells, and each entry's cell.

    Rows are visited in class `order`, so a feature opens a new cell whenever its class changes.
    """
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
def _add_to_cells(
    indptr: np.ndarray, values: np.ndarray, weights: np.ndarray, order: np.ndarray, cells: np.ndarray, size: int
) -> np.ndarray:
    sums = np.zeros(size)
    for d in order:
        for k in range(indptr[d], indptr[d + 1]):
            sums[np.uint32(cells[k])] += weights[d] * values[k]
    return sums


@kernel
def _add_groups(
    indptr: np.ndarray, indices: np.ndarray, values: np.ndarray, weights: np.ndarray,
    order: np.ndarray, bounds: np.ndarray, width: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """Sum each group in a dense row, and gather its columns that are not zero into the arrays of a CSR matrix."""
    starts = np.zeros(len(bounds), np.int64)
    columns, sums = np.empty(len(indices) + 1, np.int32), np.empty(len(indices))
    running = np.zeros(width)
    for group in range(len(bounds) - 1):
        n = stop = starts[group]
        for row in order[bounds[group] : bounds[group + 1]]:
            weight = weights[row]
            for k in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                column = np.uint32(indices[k])
                columns[np.uint64(stop)] = column
                stop += running[column] == 0  # No branch: whether a column is new can't be predicted.
                running[column] += weight * values[k]
        for place in range(n, stop):
            column = np.uint32(columns[place])
            columns[n], sums[n] = column, running[column]
            n += running[column] != 0
            running[column] = 0
        starts[group + 1] = n
    return starts, columns[: starts[-1]].copy(), sums[: starts[-1]].copy()
