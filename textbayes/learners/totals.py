"""Sums of rows by group. They count a batch and merge counted batches alike."""

from collections.abc import Sequence

import numpy as np

from textbayes.compiled import kernel
from textbayes.learners.sums import ClassSums, Counter
from textbayes.sparse import Rows, bounds_of


def add_rows(rows: Rows, groups: np.ndarray, count: int, weights: np.ndarray | None = None) -> Rows:
    """Row g of the result is the weighted sum of the rows in group g, below `count`. Group -1 is passed over."""
    if len(groups) != len(rows) or groups.max(initial=-1) >= count:
        raise ValueError("Each row needs a group below the number of groups.")
    order, bounds = np.argsort(groups, kind="stable"), bounds_of(np.bincount(groups + 1, minlength=count + 1))[1:]
    weights = np.ones(len(rows)) if weights is None else weights.astype(float)
    indptr, indices, sums = _add(rows.indptr, rows.indices, rows.values, weights, order, bounds, rows.width)
    return Rows(indptr, indices, sums, rows.width)


def add_matrices(parts: Sequence[Rows]) -> Rows:
    """The sum of matrices of one shape."""
    count = len(parts[0])
    return parts[0] if len(parts) == 1 else add_rows(Rows.stack(parts), np.tile(np.arange(count), len(parts)), count)


def class_sums(by_class: Rows, sizes: np.ndarray) -> ClassSums:
    """From a row of sums for each class."""
    counter = Counter(by_class, np.arange(len(sizes)), len(sizes))
    return ClassSums(counter.sums(by_class, np.ones(len(sizes))).cells, sizes)


def placed(sums: ClassSums, features: np.ndarray, classes: np.ndarray, width: int, n_classes: int) -> ClassSums:
    """`sums` among `width` features and `n_classes` classes, where its own have these rising numbers."""
    lengths, sizes = np.zeros(width, np.int64), np.zeros(n_classes)
    lengths[features], sizes[classes] = np.diff(sums.cells.indptr), sums.sizes
    cells = Rows(bounds_of(lengths), classes.astype(np.int32).take(sums.cells.indices), sums.cells.values, n_classes)
    return ClassSums(cells, sizes)


@kernel
def _add(
    indptr: np.ndarray, indices: np.ndarray, values: np.ndarray, weights: np.ndarray,
    order: np.ndarray, bounds: np.ndarray, width: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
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
