"""The most probable states of all variables at once, in order (after Nilsson 1998)."""

import functools
import heapq
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from textbayes.network.junction import JunctionTree
from textbayes.network.posteriors import probability_column
from textbayes.results import ResultList, TableResult


@dataclass(frozen=True, repr=False)
class JointExplanation(TableResult):
    """One way in which all the unobserved variables may have turned out.

    Attributes
    ----------
    states : dict of str to str
        A state for each variable that the evidence leaves open.
    probability : float
        The probability of these states together, given the evidence.
    log_probability : float
        Its natural logarithm, which does not underflow.
    """

    states: dict[str, str]
    probability: float
    log_probability: float

    def _columns(self) -> Mapping[Any, Any]:
        return {"variable": list(self.states), "state": list(self.states.values())}


class JointExplanations(ResultList[JointExplanation]):
    """A list of `JointExplanation`, the most probable first. `to_frame` gives a column for each variable."""

    _key = "explanations"

    def _row(self, item: JointExplanation) -> Mapping[str, Any]:
        return {**item.states, probability_column(item.states): item.probability}


def best_first(tree: JunctionTree, likelihoods: np.ndarray, most: int) -> Iterator[tuple[float, list[int]]]:
    """Up to `most` possible assignments x with their log P(x, e), the most probable first.

    After a pass of maxima, an assignment scores the best score less what it loses in each clique. Each one is
    found from an earlier one: keep its cliques before c, take the next best residual at c, and the best after c.
    """
    tables, best = tree.collect(likelihoods, np.max)
    cliques = tree.cliques[: tree.first_leaf]

    @functools.cache
    def ranking(c: int, separator: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        losses = -tables[c][separator].ravel()
        order = np.argsort(losses, kind="stable")[:most]
        return order, losses[order]

    ties = itertools.count()
    queue = [(0.0, next(ties), 0, 0, [0] * len(tree.model.sizes))]
    for found in range(1, most + 1):
        if not queue:
            return
        loss, _, first, rank, states = heapq.heappop(queue)
        states = states.copy()
        for c, (separator, residual, _) in enumerate(cliques[first:], first):
            order, losses = ranking(c, tuple(states[v] for v in separator))
            for v, state in zip(residual, np.unravel_index(order[rank], tree.model.shape(residual)), strict=True):
                states[v] = int(state)
            if rank + 1 < len(order) and losses[rank + 1] < np.inf:
                heapq.heappush(queue, (loss + losses[rank + 1] - losses[rank], next(ties), c, rank + 1, states))
            rank = 0
        yield float(best[0] - loss), states
        if len(queue) > 4 * most:
            queue = heapq.nsmallest(most - found, queue)
