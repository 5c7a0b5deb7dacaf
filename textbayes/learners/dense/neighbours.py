"""The graph that joins each document to those most like it, and the spreading of class scores along it."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from textbayes.compiled import kernel

_MOST_COSINES = 1 << 22  # Held at once.
_POWER = 3
_LEAST_COSINE = 1e-3


def neighbour_graph(points: np.ndarray, count: int) -> csr_array:
    """The steps of a random walk among the `points`: documents by documents, with rows that add up to 1.

    Each document shares a weight of 1 among its `count` nearest by the cube of their cosines, and each edge can be
    walked both ways.
    """
    n, count = len(points), min(count, len(points) - 1)
    directions = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-6)
    block = max(_MOST_COSINES // n, 1)
    parts = [_largest(directions[first : first + block] @ directions.T, first, count) for first in range(0, n, block)]
    nearest, cosines = (np.concatenate(part) for part in zip(*parts, strict=True))
    weights = np.maximum(cosines, _LEAST_COSINE) ** _POWER
    weights /= weights.sum(axis=1, keepdims=True)
    edges = csr_array((weights.ravel(), nearest.ravel(), np.arange(n + 1) * count), shape=(n, n))
    edges = edges + edges.T
    totals = np.maximum(edges.sum(axis=1), 1e-6)  # A lone point has no edge.
    return csr_array(diags_array(1 / totals) @ edges)


def diffused(graph: csr_array, values: np.ndarray, reach: float, steps: int) -> np.ndarray:
    """The mean of `values` where a walk from each document ends. At each of `steps` it goes on with chance `reach`."""
    own, result = (1 - reach) * values, values
    for _ in range(steps):
        result = graph @ result
        result *= reach
        result += own
    return result


@kernel
def _largest(cosines: np.ndarray, first: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of each row's `count` largest cosines. Row d is document `first` + d, which is skipped."""
    columns = np.zeros((len(cosines), count), np.int32)
    values = np.full((len(cosines), count), -np.inf, np.float32)
    for d in range(len(cosines)):
        least = -np.inf
        for column in range(cosines.shape[1]):
            cosine = cosines[d, column]
            if cosine <= least or column == first + d:
                continue
            place = count - 1
            while place and values[d, place - 1] < cosine:
                values[d, place], columns[d, place] = values[d, place - 1], columns[d, place - 1]
                place -= 1
            values[d, place], columns[d, place] = cosine, column
            least = values[d, count - 1]
    return columns, values
