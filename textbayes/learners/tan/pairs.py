"""How often features occur together in a class, and the conditional mutual information that follows.

Counts are kept class by class, so that a fit in memory holds one class at a time. They add, so that batches
counted apart give the same information, and the same tree, as one batch.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from textbayes.compiled import in_threads, kernel
from textbayes.logspace import x_log_x
from textbayes.sparse import Rows

_BLOCK = 384
"""Features that a thread takes at a time."""


@dataclass(frozen=True, eq=False)
class PairCounts:
    """The counts of one class. `together[i, j]`, for i <= j, is the weight of its documents that hold both."""

    documents: float
    together: Rows
    whole: bool
    """Whether every weight was a whole number, in which case logarithms are looked up."""

    def __add__(self, other: "PairCounts") -> "PairCounts":
        together = Rows.of(self.together.csr() + other.together.csr())
        return PairCounts(self.documents + other.documents, together, self.whole and other.whole)


def count_classes(rows: Rows, labels: np.ndarray, weights: np.ndarray, classes: int) -> Iterator[PairCounts]:
    """The pair counts of each class in turn. Every stored entry counts as present."""
    for label in range(classes):
        members = np.flatnonzero((labels == label) & (weights > 0))
        yield _count_pairs(rows.take(members), weights[members].astype(float))


def _count_pairs(rows: Rows, weights: np.ndarray) -> PairCounts:
    """The upper triangle of X' diag(weights) X."""
    columns = _transpose(rows.indptr, rows.indices, rows.width)
    ordered = _transpose(*columns, len(rows))

    def count(first: int) -> Rows:
        bounds, partners, counts = _count_block(*ordered, *columns, weights, first)
        return Rows(bounds, partners, counts, rows.width)

    together = Rows.stack(in_threads(count, range(0, rows.width, _BLOCK)))
    return PairCounts(float(weights.sum()), together, not (weights % 1).any())


def presence_information(classes: Iterable[PairCounts], width: int) -> np.ndarray:
    """N I(X_i; X_j | C) in nats, for every pair of features that are either present or absent.

    With f(n) = n log n, each class adds sum_ab f(n_ab) - sum_a f(n_a.) - sum_b f(n_.b) + f(n). A feature
    that the class never holds adds nothing, so the time goes with the square of the class's own vocabulary.
    """
    nats = np.zeros((width, width))
    for pairs in classes:
        together = pairs.together
        sparse = together.indptr, together.indices, together.values
        seen, totals = _diagonal(*sparse)
        can_look_up = pairs.whole and pairs.documents < 2**22
        lookup = x_log_x(np.arange(pairs.documents + 1 if can_look_up else 0))
        add = partial(_add_information, nats, *sparse, seen, totals, pairs.documents, lookup)
        in_threads(add, range(0, len(seen), _BLOCK))
    _mirror(nats)
    return nats


def table_information(classes: Iterable[PairCounts], sizes: np.ndarray) -> np.ndarray:
    """N I(X_i; X_j | C) for every pair of columns, from the pair counts of their `sizes` states, side by side.

    The sum is that of `presence_information`. Each pair uses the rows in which both of its columns are known.
    """
    from scipy.sparse import csr_array

    states = int(sizes.sum())
    member = csr_array((np.ones(states), np.repeat(np.arange(len(sizes)), sizes), np.arange(states + 1)))
    nats = np.zeros((len(sizes), len(sizes)))

    def f(n: csr_array) -> csr_array:
        return csr_array((x_log_x(n.data), n.indices, n.indptr), shape=n.shape)

    pool = member.T.tocsr()
    for pairs in classes:
        n_ab = csr_array(pairs.together.csr())
        n_a, n_b = n_ab @ member, pool @ n_ab
        nats += (pool @ (f(n_ab) @ member - f(n_a)) - f(n_b) @ member + f(pool @ n_a)).toarray()
    _mirror(nats)
    return nats


@kernel
def _transpose(indptr: np.ndarray, indices: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The pattern of the transposed matrix, whose rows come out sorted."""
    starts, documents = np.zeros(width + 2, np.int64), np.empty(len(indices), np.int32)
    for column in indices:
        starts[column + 2] += 1
    for column in range(width):
        starts[column + 2] += starts[column + 1]
    for row in range(len(indptr) - 1):
        for k in range(indptr[row], indptr[row + 1]):
            documents[starts[indices[k] + 1]] = row
            starts[indices[k] + 1] += 1
    return starts[:-1], documents


@kernel
def _diagonal(indptr: np.ndarray, indices: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have an entry on the diagonal, and those entries."""
    seen, totals, found = np.empty(len(indptr), np.int64), np.empty(len(indptr)), 0
    for row in range(len(indptr) - 1):
        for k in range(indptr[row], indptr[row + 1]):
            if indices[k] == row:
                seen[found], totals[found] = row, values[k]
                found += 1
                break
    return seen[:found], totals[:found]


@kernel
def _count_block(
    indptr: np.ndarray, indices: np.ndarray, starts: np.ndarray, documents: np.ndarray, weights: np.ndarray, first: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A block of rows of the product, as the arrays of a `Rows`.

    Documents are sorted rows (`indptr`, `indices`), and again columns (`starts`, `documents`).
    """
    width = len(starts) - 1
    last = min(first + _BLOCK, width)
    room = 0
    for k in range(starts[first], starts[last]):
        room += indptr[documents[k] + 1] - indptr[documents[k]]
    room = min(room, (last - first) * (width - first)) + 1
    bounds, partners, counts = np.zeros(last - first + 1, np.int64), np.empty(room, np.int32), np.empty(room)
    row = np.zeros(width)
    end = 0
    for i in range(first, last):
        start = end
        for k in range(starts[i], starts[i + 1]):
            weight, entry, j = weights[documents[k]], indptr[documents[k] + 1], width
            while j > i:  # The document holds i, so this stops inside it.
                entry -= 1
                j = indices[entry]
                partners[end] = j
                end += row[j] == 0  # No branch: whether a partner is new can't be predicted.
                row[j] += weight
        for k in range(start, end):
            counts[k] = row[partners[k]]
            row[partners[k]] = 0
        bounds[i - first + 1] = end
    return bounds, partners[:end], counts[:end]


@kernel
def _f(n: float) -> float:
    return n * np.log(n) if n > 0 else 0.0


@kernel
def _add_information(
    nats: np.ndarray,
    indptr: np.ndarray,
    partners: np.ndarray,
    counts: np.ndarray,
    seen: np.ndarray,
    totals: np.ndarray,
    n: float,
    lookup: np.ndarray,
    first: int,
) -> None:
    """Add one class's terms to the upper triangle of `nats`, for a block of the features `seen` in it.

    `lookup` is empty, or holds f of every whole number up to n.
    """
    marginal_terms, row = np.empty(len(seen)), np.zeros(len(nats))
    for b in range(first, len(seen)):
        marginal_terms[b] = _f(totals[b]) + _f(n - totals[b]) - _f(n) / 2
    for a in range(first, min(first + _BLOCK, len(seen))):
        i, n_i = seen[a], totals[a]
        for k in range(indptr[i], indptr[i + 1]):
            row[partners[k]] = counts[k]
        for b in range(a + 1, len(seen)):
            j = np.uint64(seen[b])  # Unsigned indices spare the check for negative ones.
            n11, row[j] = row[j], 0
            n10, n01, n00 = n_i - n11, totals[b] - n11, n - n_i - totals[b] + n11
            if len(lookup):
                cells = (
                    lookup[np.uint32(n11)] + lookup[np.uint32(n10)] + lookup[np.uint32(n01)] + lookup[np.uint32(n00)]
                )
            else:
                cells = _f(n11) + _f(n10) + _f(n01) + _f(n00)
            nats[i, j] += cells - marginal_terms[a] - marginal_terms[b]


@kernel
def _mirror(square: np.ndarray) -> None:
    """Copy the upper triangle into the lower, in strips that stay in the cache, and clear the diagonal."""
    for strip in range(0, len(square), 16):
        for j in range(strip, len(square)):
            for i in range(strip, min(strip + 16, j)):
                square[j, i] = square[i, j]
            square[j, j] = 0
