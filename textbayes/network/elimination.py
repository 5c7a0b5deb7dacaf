"""Orders in which to sum variables out, chosen to keep the tables small."""

import heapq
import math
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

from textbayes.network.discrete_model import cells

Step = tuple[int, tuple[int, ...]]
"""A variable, and the neighbours it has when it is summed out."""
Neighbours = dict[int, set[int]]
Cost = Callable[[Sequence[int], Neighbours, int], int]


def weighted_fill(sizes: Sequence[int], neighbours: Neighbours, v: int) -> int:
    """The edges that summing v out would add, each weighing the product of its ends' sizes."""
    return sum(sizes[a] * sizes[b] for a, b in combinations(neighbours[v], 2) if b not in neighbours[a])


def fill(sizes: Sequence[int], neighbours: Neighbours, v: int) -> int:
    """The number of edges that summing v out would add."""
    return sum(len(neighbours[v] - neighbours[a]) - 1 for a in neighbours[v])


def eliminate(
    sizes: Sequence[int], neighbours: Neighbours, variables: Iterable[int], limit: int, cost: Cost = weighted_fill
) -> list[Step]:
    """Sum out `variables`, the cheapest first, until all that remain would need a table of over `limit` cells.

    `neighbours` is changed into the graph of the variables that remain.
    """

    def rank(v: int) -> tuple[float, float, int]:
        if len(neighbours[v]) > limit.bit_length() or (size := table_size(sizes, neighbours, v)) > limit:
            return math.inf, math.inf, v
        return cost(sizes, neighbours, v), size, v

    ranks = {v: rank(v) for v in variables}
    queue = sorted(ranks.values())
    steps = []
    while queue and (best := heapq.heappop(queue))[0] < math.inf:
        v = best[-1]
        if ranks.get(v) != best:
            continue
        del ranks[v]
        around = neighbours.pop(v)
        steps.append((v, tuple(sorted(around))))
        changed = set(around)
        for a in around:
            neighbours[a].discard(v)
        for a, b in combinations(around, 2):
            if b not in neighbours[a]:
                changed |= neighbours[a] & neighbours[b]
                neighbours[a].add(b)
                neighbours[b].add(a)
        for a in changed:
            if a in ranks:
                ranks[a] = rank(a)
                heapq.heappush(queue, ranks[a])
    return steps


def table_size(sizes: Sequence[int], neighbours: Neighbours, v: int) -> int:
    return cells(sizes[a] for a in (v, *neighbours[v]))
