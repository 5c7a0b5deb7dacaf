"""Factors: tables with an axis for each variable of a scope, and how they are restricted, broadcast and summed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from textbayes.network import findings, graph
from textbayes.network.discrete_model import DiscreteModel


class Factor(NamedTuple):
    scope: tuple[int, ...]
    table: np.ndarray


def all_factors(model: DiscreteModel) -> list[Factor]:
    return list(map(Factor, model.families, model.cpts))


def relevant_factors(model: DiscreteModel, likelihoods: np.ndarray, targets: Iterable[int]) -> list[Factor]:
    """Smaller factors that give `targets` the same posterior, and the evidence the same probability.

    A variable with no target or evidence at or below it sums out to 1, so it is cut loose and made uniform.
    An observed one is fixed at its state in every table, which cuts the loops that run through it.
    """
    relevant = graph.reachable(model.parent_numbers, [*targets, *findings.with_evidence(model, likelihoods)])
    known = findings.observed(model, likelihoods)
    factors = []
    for v, factor in enumerate(all_factors(model)):
        if v not in relevant:
            factors.append(Factor((v,), np.full(model.sizes[v], 1 / model.sizes[v])))
            continue
        factors.append(fix(factor, known))
        if v in known:
            factors.append(Factor((v,), (np.arange(model.sizes[v]) == known[v]).astype(float)))
    return factors


def fix(factor: Factor, known: dict[int, int]) -> Factor:
    """The part of `factor` that agrees with the `known` states."""
    table = factor.table[tuple(known.get(v, slice(None)) for v in factor.scope)]
    return Factor(tuple(v for v in factor.scope if v not in known), np.asarray(table))


def broadcast_to_scope(table: np.ndarray, scope: Sequence[int], wider: Sequence[int]) -> np.ndarray:
    """A view of `table` that broadcasts over the scope `wider`. Axes after those of `scope` stay last."""
    order = [scope.index(v) for v in wider if v in scope]
    gaps = tuple(slice(None) if v in scope else None for v in wider)
    return table.transpose(*order, *range(len(scope), table.ndim))[gaps]


def project(table: np.ndarray, scope: Sequence[int], narrower: Sequence[int]) -> np.ndarray:
    """`table` summed down to the scope `narrower`. Axes after those of `scope` stay last."""
    rest = range(len(scope), table.ndim)
    return np.einsum(table, list(range(table.ndim)), [*map(scope.index, narrower), *rest])


def cell_map(sizes: Sequence[int], scope: Sequence[int], other: Sequence[int]) -> np.ndarray:
    """For each cell of a flat table over `scope`, the cell of one over `other` that agrees with it.

    Variables that only `other` has are taken to be in their first state.
    """
    steps = strides(sizes, other)
    found = np.zeros(1, dtype=np.int64)
    for v in reversed(scope):
        found = (steps.get(v, 0) * np.arange(sizes[v])[:, None] + found).ravel()
    return found


def strides(sizes: Sequence[int], scope: Sequence[int]) -> dict[int, int]:
    """How many cells of a flat table lie between one state of each variable and the next."""
    steps, step = {}, 1
    for v in reversed(scope):
        steps[v], step = step, step * sizes[v]
    return steps
