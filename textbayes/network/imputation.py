"""A Markov chain over the empty cells of many cases. It needs no junction tree, so it suits a network of any size.

A sweep redraws each empty cell given its Markov blanket. Nearly deterministic tables would hold that still, so it
first proposes all of a case's empty cells afresh from their parents, and accepts by the Metropolis-Hastings rule.
"""

import numpy as np

from textbayes.compiled import kernel
from textbayes.network.discrete_model import DiscreteModel
from textbayes.network.factors import strides
from textbayes.network.findings import MISSING


class Imputer:
    """All tables lie end to end in `theta`, and a case is held as the cell that it selects in each of them.

    `links[bounds[v]:bounds[v + 1]]` lists the tables that have v on an axis, its own first, as (table, stride).
    """

    def __init__(self, model: DiscreteModel, cases: np.ndarray, theta: np.ndarray, rng: np.random.Generator) -> None:
        self.rng, self.empty = rng, cases == MISSING
        self.starts = np.cumsum([0, *(table.size for table in model.cpts[:-1])])
        self.states = np.maximum(cases, 0)
        self.cells = np.tile(self.starts.astype(np.int32), (len(cases), 1))
        links = [[(v, 1)] for v in range(len(model.sizes))]
        for child, family in enumerate(model.families):
            for v, stride in strides(model.sizes, family).items():
                self.cells[:, child] += stride * self.states[:, v]
                if v != child:
                    links[v].append((child, stride))
        self.layout = (
            np.array(model.order),
            np.array(model.sizes),
            np.cumsum([0, *map(len, links)]),
            np.array([link for own in links for link in own]),
        )
        # Cells start in their first state. Tables drawn before they have left it would learn to keep them there.
        for _ in range(10):
            self.sweep(theta)

    def sweep(self, theta: np.ndarray) -> np.ndarray:
        """Move the chain on, and give the counts of the completed cases."""
        theta = np.maximum(theta, 1e-300)
        return _sweep(*self.layout, theta, np.log(theta), self.empty, self.states, self.cells, self.rng)


@kernel
def _sweep(
    order: np.ndarray,
    sizes: np.ndarray,
    bounds: np.ndarray,
    links: np.ndarray,
    theta: np.ndarray,
    logs: np.ndarray,
    empty: np.ndarray,
    states: np.ndarray,
    cells: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    counts, weights = np.zeros(len(theta)), np.empty(sizes.max())
    new_states, new_cells = np.empty_like(states[0]), np.empty_like(cells[0])
    for i in range(len(states)):
        for v in range(len(order)):
            new_states[v], new_cells[v] = states[i, v], cells[i, v]
        gain = 0.0
        for v in order:
            if empty[i, v]:
                for k in range(sizes[v]):
                    weights[k] = theta[new_cells[v] - new_states[v] + k]
                _move(v, _pick(weights, sizes[v], rng.random()), bounds, links, new_states, new_cells)
            else:
                gain += logs[new_cells[v]] - logs[cells[i, v]]
        if np.log(rng.random()) >= gain:
            for v in range(len(order)):
                new_states[v], new_cells[v] = states[i, v], cells[i, v]
        for v in order:
            if empty[i, v]:
                peak = -np.inf
                for k in range(sizes[v]):
                    weights[k] = 0.0
                    for j in range(bounds[v], bounds[v + 1]):
                        weights[k] += logs[new_cells[links[j, 0]] + (k - new_states[v]) * links[j, 1]]
                    peak = max(peak, weights[k])
                for k in range(sizes[v]):
                    weights[k] = np.exp(weights[k] - peak)
                _move(v, _pick(weights, sizes[v], rng.random()), bounds, links, new_states, new_cells)
        for v in range(len(order)):
            states[i, v], cells[i, v] = new_states[v], new_cells[v]
            counts[new_cells[v]] += 1
    return counts


@kernel
def _pick(weights: np.ndarray, size: int, uniform: float) -> int:
    total = 0.0
    for k in range(size):
        total += weights[k]
    point, state = uniform * total, 0
    for k in range(size - 1):
        point -= weights[k]
        state += point > 0
    return state


@kernel
def _move(v: int, state: int, bounds: np.ndarray, links: np.ndarray, states: np.ndarray, cells: np.ndarray) -> None:
    for j in range(bounds[v], bounds[v + 1]):
        cells[links[j, 0]] += (state - states[v]) * links[j, 1]
    states[v] = state
