"""Junction trees (Lauritzen and Spiegelhalter 1988): how they are built, and propagation in logarithms."""

import math
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.logspace import log, log_divide, log_sum_exp
from textbayes.network import graph
from textbayes.network.discrete_model import MAX_CELLS, DiscreteModel, cells
from textbayes.network.elimination import Cost, eliminate, fill, table_size, weighted_fill
from textbayes.network.factors import broadcast_to_scope, project

_SMALL = 50_000
"""A tree with fewer cells is not worth a second attempt at triangulation."""
_RECENT = 16
"""How many cliques with each of its variables are weighed as the home of a scope."""
_CELLS_A_PASS = 2**21


class TooLargeError(TextBayesError):
    def __init__(self, size: int) -> None:
        super().__init__(
            f"This network is too large for exact inference: its junction tree needs tables of at least "
            f"{Decimal(size):.2e} numbers, and the limit is {MAX_CELLS:,}. Ask about fewer variables, or estimate by "
            "sampling: gibbs() or likelihood_weighting() for a query, missing='gibbs' for fitting "
            "(on the command line: --method gibbs, --missing gibbs)."
        )


class Clique(NamedTuple):
    """Its table has the `separator`, shared with the parent, on its first axes, and the `residual` on the rest."""

    separator: tuple[int, ...]
    residual: tuple[int, ...]
    parent: int

    @property
    def scope(self) -> tuple[int, ...]:
        return self.separator + self.residual


class JunctionTree:
    """The product of `tables` over `scopes`, arranged in cliques that each come after their parent.

    The first clique is the root, over the variables `together`, which may be none. From `first_leaf` on there is
    one leaf for each variable: its likelihood goes in there, and its marginal comes out there.
    """

    def __init__(
        self,
        model: DiscreteModel,
        scopes: Sequence[tuple[int, ...]],
        tables: Sequence[np.ndarray],
        together: tuple[int, ...] = (),
    ) -> None:
        self.model, self.scopes = model, scopes
        self.cliques: list[Clique] = []
        self._holders: list[list[int]] = [[] for _ in model.sizes]
        self._cells: list[int] = []
        for separator, residual in _smallest_triangulation(model, list(scopes), together):
            self.cliques.append(Clique(separator, residual, self._home(separator)))
            self._cells.append(math.prod(model.shape(separator + residual)))
            for v in separator + residual:
                self._holders[v].append(len(self.cliques) - 1)
        self.homes = list(map(self._home, scopes))
        self.first_leaf = len(self.cliques)
        self.cliques += [Clique((v,), (), self._home((v,))) for v in range(len(model.sizes))]
        self.size = sum(self._cells) + sum(model.sizes)
        self.load(tables)

    def load(self, tables: Sequence[np.ndarray]) -> None:
        """Take new numbers for the same scopes."""
        self.log_potentials = [np.zeros(self.model.shape(clique.scope)) for clique in self.cliques[: self.first_leaf]]
        for home, scope, table in zip(self.homes, self.scopes, tables, strict=True):
            self.log_potentials[home] += broadcast_to_scope(np.asarray(log(table)), scope, self.cliques[home].scope)

    def _home(self, scope: Sequence[int]) -> int:
        """A small clique that holds `scope`. Ties go to the latest, so that a hub becomes a chain of cliques.

        One is always found: the first clique with the newest variable of the scope holds all of it.
        """
        nearby = {c for v in scope for c in (self._holders[v][0], *self._holders[v][-_RECENT:])}
        fitting = [c for c in nearby if set(scope).issubset(self.cliques[c].scope)]
        return min(fitting, key=lambda c: (self._cells[c], -c)) if scope else 0

    def collect(
        self, likelihoods: np.ndarray, combine: Callable[..., np.ndarray] = log_sum_exp
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Pass messages to the root. Gives log P(residual | separator, e) for each clique, and log P(e).

        Cases lie on the last axis. If `combine` is the maximum, it gives what each residual loses against the best
        for its separator, and the log probability of the best explanation.
        """
        logs = log(likelihoods.T)
        tables = [np.repeat(potential[..., None], len(likelihoods), axis=-1) for potential in self.log_potentials]
        tables += [logs[span] for span in self.model.spans]
        for c, clique in reversed(list(enumerate(self.cliques))):
            message = combine(tables[c], axis=tuple(range(len(clique.separator), len(clique.scope))))
            tables[c] = log_divide(tables[c], broadcast_to_scope(message, clique.separator, clique.scope))
            if c and message.any():
                tables[clique.parent] += broadcast_to_scope(
                    message, clique.separator, self.cliques[clique.parent].scope
                )
        return tables, message

    def beliefs(self, likelihoods: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """P(clique | e) = P(residual | separator, e) P(separator | e) for each clique, and log P(e)."""
        tables, log_evidence = self.collect(likelihoods)
        for c, clique in enumerate(self.cliques):
            np.exp(tables[c], out=tables[c])
            if c:
                above = project(tables[clique.parent], self.cliques[clique.parent].scope, clique.separator)
                tables[c] *= broadcast_to_scope(above, clique.separator, clique.scope)
        return tables, log_evidence

    def passes(self, cases: np.ndarray) -> Iterator[np.ndarray]:
        """`cases` in parts whose tables fit in memory together."""
        step = max(1, _CELLS_A_PASS // self.size)
        return (cases[start : start + step] for start in range(0, len(cases), step))


_Cliques = list[tuple[tuple[int, ...], tuple[int, ...]]]


def _smallest_triangulation(model: DiscreteModel, scopes: list[tuple[int, ...]], together: tuple[int, ...]) -> _Cliques:
    attempts = []
    for cost in (weighted_fill, fill):
        attempts.append(_triangulate(model, scopes, together, cost))
        if not _SMALL < attempts[-1][0] < MAX_CELLS * 8:
            break
    size, cliques = min(attempts)
    if size > MAX_CELLS:
        raise TooLargeError(size)
    return cliques


def _triangulate(
    model: DiscreteModel, scopes: list[tuple[int, ...]], together: tuple[int, ...], cost: Cost
) -> tuple[int, _Cliques]:
    """The total size, and the (separator, residual) of each clique. If the size is over the limit, it is a bound."""
    neighbours = dict(enumerate(graph.neighbours_in([*scopes, together], len(model.sizes))))
    others = set(range(len(model.sizes))).difference(together)
    steps = eliminate(model.sizes, neighbours, others, MAX_CELLS, cost)
    left = others.difference(v for v, _ in steps)
    cliques: _Cliques = [((), together)]
    numbers: dict[frozenset[int], int] = {}
    for v, around in reversed(steps):
        # A clique that is exactly v's neighbours is not maximal: v joins it.
        c = numbers.pop(frozenset(around), len(cliques))
        if c == len(cliques):
            cliques.append((around, ()))
        cliques[c] = (cliques[c][0], (*cliques[c][1], v))
        numbers[frozenset((v, *around))] = c
    size = sum(cells(model.shape(separator + residual)) for separator, residual in cliques)
    return size + min((table_size(model.sizes, neighbours, v) for v in left), default=0), cliques
