"""Compiled Hugin propagation (Jensen, Lauritzen and Olesen 1990), for many cases at once.

All tables lie in one array of shape (cells, lanes). A lane holds one case, so each step is a short vector loop.
The numbers are plain probabilities, rescaled at every message. Each clique carries a lower bound on its positive
entries, and a case whose bound nears underflow is done again in logarithms by `JunctionTree`.
"""

import math
from typing import NamedTuple

import numpy as np

from textbayes.compiled import cores, in_threads, kernel
from textbayes.network.factors import cell_map
from textbayes.network.junction import JunctionTree

_SAFE = 1e-280
_LANES = 32
_CELLS_A_THREAD = 2**23
"""The most cells, over all lanes, that a thread works on."""
_WORTH_THREADS = 2**20
_BLOCK = 256


class Posterior(NamedTuple):
    marginals: np.ndarray
    """Of shape (cases, states)."""
    log_evidence: np.ndarray
    totals: np.ndarray
    """If the cases have weights, the weighted sum of their clique beliefs, end to end."""


class Propagator:
    """A junction tree laid out flat. `plan` has a row for each clique:

    where its table starts, its rows (separator states) and columns (residual states), its parent, and three
    bounds in `maps`. The parent's cell h * len(low) + l agrees with the row high[h] + low[l]; two short maps take
    the place of one as long as the parent's table.
    """

    def __init__(self, tree: JunctionTree) -> None:
        self.tree = tree
        model = tree.model
        plan, maps, start, used = [], [], 0, 0
        for clique in tree.cliques:
            above = tree.cliques[clique.parent].scope
            cut = next(k for k in range(len(above) + 1) if math.prod(model.shape(above[k + 1 :])) < _BLOCK)
            high = cell_map(model.sizes, above[:cut], clique.separator)
            low = cell_map(model.sizes, above[cut:], clique.separator)
            rows = math.prod(model.shape(clique.separator))
            columns = math.prod(model.shape(clique.residual))
            map_bounds = used, used + len(high), used + len(high) + len(low)
            plan.append((start, rows, columns, clique.parent, *map_bounds))
            maps += [high, low]
            start += rows * columns
            used = map_bounds[-1]
        self.plan = np.array(plan, dtype=np.int64)
        self.maps = np.concatenate(maps).astype(np.uint32)
        self.load()

    def load(self) -> None:
        """Take the numbers of the tree, scaled so that the largest in each clique is 1."""
        logs = np.concatenate([potential.ravel() for potential in self.tree.log_potentials])
        starts = self.plan[: self.tree.first_leaf + 1, 0]
        peaks = np.maximum.reduceat(logs, starts[:-1])
        peaks[peaks == -np.inf] = 0
        logs -= np.repeat(peaks, np.diff(starts))
        self.log_scale = float(peaks.sum())
        self.potentials = np.exp(logs)
        self.floors = np.ones(len(self.plan))
        finite_logs = np.where(logs == -np.inf, 0, logs)
        self.floors[: len(peaks)] = np.exp(np.minimum.reduceat(finite_logs, starts[:-1]))

    def run(self, likelihoods: np.ndarray, weights: np.ndarray | None = None) -> Posterior:
        """Propagate each case. An impossible one has a log evidence of minus infinity, and adds to no total."""
        count = len(likelihoods)
        marginals, log_evidence = np.empty_like(likelihoods), np.empty(count)
        totals = np.zeros(0 if weights is None else len(self.potentials))
        weights = np.ones(count) if weights is None else weights
        lanes = min(count, _LANES, _CELLS_A_THREAD // self.tree.size) // 4 * 4 or 1
        tree = (self.plan, self.maps, self.potentials, self.floors)

        def propagate(part: slice) -> None:
            _propagate(*tree, lanes, likelihoods[part], weights[part], marginals[part], log_evidence[part], totals)

        if len(totals) or count * self.tree.size < _WORTH_THREADS:
            propagate(slice(None))
        else:
            step = lanes * math.ceil(count / lanes / cores())
            in_threads(propagate, [slice(start, start + step) for start in range(0, count, step)])
        log_evidence += self.log_scale
        for cases in self.tree.passes(np.isnan(log_evidence).nonzero()[0]):
            beliefs, log_evidence[cases] = self.tree.beliefs(likelihoods[cases])
            marginals[cases] = np.concatenate(beliefs[self.tree.first_leaf :]).T
            if len(totals):
                totals += np.concatenate([(b @ weights[cases]).ravel() for b in beliefs[: self.tree.first_leaf]])
        return Posterior(marginals, log_evidence, totals)

    def clique_total(self, totals: np.ndarray, c: int) -> np.ndarray:
        return totals[self.plan[c, 0] : self.plan[c + 1, 0]].reshape(self.tree.log_potentials[c].shape)


@kernel
def _propagate(
    plan: np.ndarray,
    maps: np.ndarray,
    potentials: np.ndarray,
    floors: np.ndarray,
    lanes: int,
    likelihoods: np.ndarray,
    weights: np.ndarray,
    marginals: np.ndarray,
    log_evidence: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Fill `marginals` and `log_evidence` (NaN where underflow may have struck), and add to `totals`."""
    inner, states = len(potentials), likelihoods.shape[1]
    work = np.empty((inner + states, lanes))
    message = np.empty((plan[:, 1].max(), lanes))
    bounds = np.empty((len(plan), lanes))
    logs, case_weights = np.empty(lanes), np.empty(lanes)
    for first in range(0, len(likelihoods), lanes):
        used = min(lanes, len(likelihoods) - first)
        for i in range(inner):
            for k in range(lanes):
                work[i, k] = potentials[i]
        for k in range(lanes):
            for i in range(states):
                work[inner + i, k] = likelihoods[first + min(k, used - 1), i]
            for c in range(len(plan)):
                bounds[c, k] = floors[c]
        _collect(plan, maps, work, message, bounds, logs)
        _distribute(plan, maps, work, message)
        for k in range(used):
            log_evidence[first + k] = logs[k]
            case_weights[k] = weights[first + k] if logs[k] > -np.inf else 0.0
            for i in range(states):
                marginals[first + k, i] = min(work[inner + i, k], 1.0)
        for i in range(len(totals)):
            for k in range(used):
                totals[i] += work[i, k] * case_weights[k] if case_weights[k] > 0 else 0.0


@kernel
def _collect(
    plan: np.ndarray, maps: np.ndarray, work: np.ndarray, message: np.ndarray, bounds: np.ndarray, logs: np.ndarray
) -> None:
    """From the leaves up: leave P(residual | separator, e) in each clique, and pass its row sums to the parent."""
    lanes = work.shape[1]
    peak, least, scale = np.empty(lanes), np.empty(lanes), np.ones(lanes)
    logs.fill(0.0)
    for c in range(len(plan) - 1, -1, -1):
        start, rows, columns, parent = plan[c, 0], plan[c, 1], plan[c, 2], plan[c, 3]
        _normalise_rows(work, start, rows, columns, message)
        for k in range(lanes):
            peak[k], least[k] = 0.0, 1.0
        for r in range(rows):
            for k in range(lanes):
                peak[k] = max(peak[k], message[r, k])
        informative = False
        for r in range(rows):
            for k in range(lanes):
                scaled = message[r, k] / peak[k] if peak[k] > 0 else 0.0
                least[k] = min(least[k], scaled if message[r, k] > 0 else 1.0)
                message[r, k] = scaled
                informative |= scaled != 1.0
        for k in range(lanes):
            bounds[parent, k] *= least[k]
            if not bounds[c, k] > _SAFE:
                logs[k] = np.nan
            # A logarithm is dear, so the scales are multiplied up until their product leaves a safe range.
            if c == 0 or not 1e-100 < scale[k] * peak[k] < 1e100:
                logs[k] += np.log(scale[k]) + np.log(peak[k])
                scale[k] = 1.0
            else:
                scale[k] *= peak[k]
        if c and informative:
            _exchange(work[plan[parent, 0] :], message, maps, plan[c, 4], plan[c, 5], plan[c, 6], True)


@kernel
def _distribute(plan: np.ndarray, maps: np.ndarray, work: np.ndarray, message: np.ndarray) -> None:
    """From the root down: multiply each row by the probability that the parent gives its separator state."""
    lanes = work.shape[1]
    for c in range(1, len(plan)):
        start, rows, columns, parent = plan[c, 0], plan[c, 1], plan[c, 2], plan[c, 3]
        for r in range(rows):
            for k in range(lanes):
                message[r, k] = 0.0
        _exchange(work[plan[parent, 0] :], message, maps, plan[c, 4], plan[c, 5], plan[c, 6], False)
        for r in range(rows):
            for j in range(columns):
                i = np.uint64(start + r * columns + j)
                for k in range(lanes):
                    work[i, k] *= message[r, k]


@kernel
def _normalise_rows(work: np.ndarray, start: int, rows: int, columns: int, sums: np.ndarray) -> None:
    lanes = work.shape[1]
    for r in range(rows):
        for k in range(lanes):
            sums[r, k] = 0.0
        for j in range(columns):
            i = np.uint64(start + r * columns + j)
            for k in range(lanes):
                sums[r, k] += work[i, k]
        for j in range(columns):
            i = np.uint64(start + r * columns + j)
            for k in range(lanes):
                work[i, k] /= sums[r, k] if sums[r, k] > 0 else 1.0


@kernel
def _exchange(
    table: np.ndarray, message: np.ndarray, maps: np.ndarray, high: int, low: int, end: int, absorb: bool
) -> None:
    """Multiply `table` by `message` if `absorb`; otherwise add it up into `message`."""
    lanes, highs, lows = table.shape[1], maps[high:low], maps[low:end]
    cells, sums = table.ravel(), message.ravel()
    for h in range(len(highs)):
        first, base = np.uint64(h * len(lows)), highs[h]
        # A loop over one lane would cost more than the work inside it.
        if lanes == 1 and absorb:
            for j in range(len(lows)):
                cells[first + np.uint64(j)] *= sums[base + lows[j]]
        elif lanes == 1:
            for j in range(len(lows)):
                sums[base + lows[j]] += cells[first + np.uint64(j)]
        elif absorb:
            for j in range(len(lows)):
                i, r = first + np.uint64(j), base + lows[j]
                for k in range(lanes):
                    table[i, k] *= message[r, k]
        else:
            for j in range(len(lows)):
                i, r = first + np.uint64(j), base + lows[j]
                for k in range(lanes):
                    message[r, k] += table[i, k]
