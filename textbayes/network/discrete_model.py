"""What a network is: variables, their states, arcs and tables, all checked once."""

import functools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from textbayes.errors import TextBayesError
from textbayes.messages import listed
from textbayes.network import graph

MAX_CELLS = 2**26
"""The most numbers that the tables of a network, or of its junction tree, may hold."""
SUM_TOLERANCE = 0.002
"""How far from 1 a row may sum. Files round their figures: 0.333 three times is a distribution."""


class Definition(NamedTuple):
    """A network as a file gives it, not yet checked."""

    name: str
    states: dict[str, list[str]]
    parents: dict[str, list[str]]
    tables: dict[str, np.ndarray]


class DiscreteModel:
    """A discrete Bayesian network, which never changes once built.

    `states` names the states of each variable, and `parents` the parents of those that have any. A table holds
    P(variable | parents): an axis for each parent, in order, then one for the variable. It may also be given as
    rows, the last parent changing fastest. Without `tables`, all are uniform, ready to be fitted.

    Algorithms use the numbered view: variable v has `sizes[v]` states, and `families[v]` (its parents, then v)
    names the axes of `cpts[v]`. A vector over the states of all variables has those of v at `spans[v]`;
    its entry i is state `positions[i]` of variable `owners[i]`.
    """

    def __init__(
        self,
        states: Mapping[str, Iterable[Any]],
        parents: Mapping[str, Iterable[str]] | None = None,
        tables: Mapping[str, ArrayLike] | None = None,
        *,
        name: str = "network",
    ) -> None:
        if not states:
            raise TextBayesError("A network needs at least one variable.")
        self.name = name
        self.variables = _distinct(states, "The network", "variable")
        self.numbers = {variable: v for v, variable in enumerate(self.variables)}
        self.states = MappingProxyType(
            {
                variable: _distinct(given, f"Variable {variable!r}", "state")
                for variable, given in zip(self.variables, states.values(), strict=True)
            }
        )
        self.codes = [{state: k for k, state in enumerate(given)} for given in self.states.values()]
        self.sizes = [len(given) for given in self.codes]
        self.starts = np.cumsum([0, *self.sizes])
        self.spans = [slice(a, a + size) for a, size in zip(self.starts.tolist(), self.sizes, strict=False)]
        self.owners = np.repeat(np.arange(len(self.sizes)), self.sizes)
        self.positions = np.arange(self.starts[-1]) - self.starts[self.owners]

        self.parent_numbers = self._number_parents(parents or {})
        self.families = [(*given, v) for v, given in enumerate(self.parent_numbers)]
        self.parents = MappingProxyType(
            {self.variables[v]: self.names(given) for v, given in enumerate(self.parent_numbers)}
        )
        self.order = self._order()
        self.cpts = self._check_tables(tables)
        self.tables = MappingProxyType(dict(zip(self.variables, self.cpts, strict=True)))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}: {len(self.variables)} variables, {len(self.arcs)} arcs>"

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self), name=self.name), (dict(self.states), dict(self.parents), dict(self.tables))

    @property
    def arcs(self) -> list[tuple[str, str]]:
        """Each arc as (parent, child)."""
        return [(parent, child) for child, given in self.parents.items() for parent in given]

    @property
    def is_polytree(self) -> bool:
        """Whether at most one path, whatever its directions, joins any two variables."""
        count = len(self.variables)
        parts = graph.components(graph.neighbours_in(self.families, count), range(count))
        return len(self.arcs) == count - len(parts)

    def number(self, variable: Any) -> int:
        """The position of a variable in `variables`."""
        try:
            return self.numbers[str(variable)]
        except KeyError:
            raise TextBayesError(f"Unknown variable {variable!r}. Choose from: {listing(self.variables)}.") from None

    def code(self, v: int, state: Any) -> int:
        """The position of a state among those of variable number `v`."""
        try:
            return self.codes[v][state_name(state)]
        except KeyError:
            raise unknown_state(self.variables[v], state, list(self.codes[v])) from None

    def names(self, numbers: Iterable[int]) -> tuple[str, ...]:
        """The names of some variables, given their numbers."""
        return tuple(self.variables[v] for v in numbers)

    def shape(self, scope: Iterable[int]) -> tuple[int, ...]:
        """The number of states of each of some variables, given their numbers."""
        return tuple(self.sizes[v] for v in scope)

    def by_name(self, vector: np.ndarray, chosen: Iterable[int]) -> dict[str, dict[str, float]]:
        """A vector over all states as {variable: {state: value}}."""
        values = vector.tolist()
        return {self.variables[v]: dict(zip(self.codes[v], values[self.spans[v]], strict=True)) for v in chosen}

    def _number_parents(self, parents: Mapping[str, Iterable[str]]) -> list[tuple[int, ...]]:
        numbered: list[tuple[int, ...]] = [()] * len(self.variables)
        for child, given in parents.items():
            v, names = self.number(child), [given] if isinstance(given, str) else list(map(str, given))
            for parent in names:
                if parent not in self.numbers:
                    raise TextBayesError(f"Variable {child!r} has the parent {parent!r}, which is not declared.")
            if names:
                numbered[v] = tuple(map(self.number, _distinct(names, f"Variable {child!r}", "parent")))
        return numbered

    def _order(self) -> list[int]:
        order = graph.parents_first(self.parent_numbers)
        if unordered := set(range(len(self.variables))).difference(order):
            cycle = self.names(graph.find_cycle(self.parent_numbers, unordered))
            raise TextBayesError(f"The arcs form a cycle: {listing(cycle, ' -> ')}. Remove or reverse one of them.")
        return order

    def _check_tables(self, tables: Mapping[str, ArrayLike] | None) -> list[np.ndarray]:
        shapes = [self.shape(family) for family in self.families]
        check_room(dict(zip(self.variables, shapes, strict=True)))
        if tables is None:
            given: dict[int, ArrayLike] = {v: np.full(shape, 1 / shape[-1]) for v, shape in enumerate(shapes)}
        else:
            given = {self.number(variable): table for variable, table in tables.items()}
        return [self._check_table(v, given.get(v), shape) for v, shape in enumerate(shapes)]

    def _check_table(self, v: int, given: ArrayLike | None, shape: tuple[int, ...]) -> np.ndarray:
        place = f"The table of {self.variables[v]!r}"
        if given is None:
            raise TextBayesError(f"{place} is missing. Every variable needs one.")
        try:
            table = np.array(given, dtype=float, order="C")
        except (TypeError, ValueError):
            raise TextBayesError(f"{place} must hold numbers, in rows of equal length.") from None
        if table.shape not in (shape, (math.prod(shape[:-1]), shape[-1])):
            raise TextBayesError(
                f"{place} has the shape {table.shape}, not {shape}. "
                f"Give it one axis for each of: {listing(self.names(self.families[v]))}."
            )
        rows = table.reshape(-1, shape[-1])
        if (outside := ~((rows >= 0) & (rows <= 1 + SUM_TOLERANCE))).any():
            row, column = np.argwhere(outside)[0]
            raise TextBayesError(f"{place}{self._row(v, row)} holds {rows[row, column]:g}, which is no probability.")
        sums = rows.sum(axis=1)
        if (wrong := abs(sums - 1) > SUM_TOLERANCE).any():
            row = wrong.argmax()
            raise TextBayesError(f"{place}{self._row(v, row)} sums to {sums[row]:.6g}. Each row must sum to 1.")
        # Rows that are right to the last digits stay as they are, so that saving and loading changes nothing.
        rows /= np.where(abs(sums - 1) > 1e-12, sums, 1)[:, None]
        table.flags.writeable = False
        return table.reshape(shape)

    def _row(self, v: int, row: Any) -> str:
        given = self.parents[self.variables[v]]
        codes = np.unravel_index(row, self.shape(self.parent_numbers[v]))
        label = ", ".join(f"{parent}={self.states[parent][k]}" for parent, k in zip(given, codes, strict=True))
        return f", in the row ({label})," if given else ""


def cells(shape: Iterable[int]) -> int:
    """The size of a table, for limits. An axis of one state counts as two, which also bounds the number of axes."""
    return math.prod(max(size, 2) for size in shape)


def check_room(shapes: Mapping[str, Sequence[int]]) -> None:
    """Refuse tables of these shapes before they are made, if they hold too many numbers."""
    if sum(map(cells, shapes.values())) > MAX_CELLS:
        largest = max(shapes, key=lambda variable: cells(shapes[variable]))
        raise TextBayesError(
            f"The tables would hold more than {MAX_CELLS:,} numbers. The largest is that of {largest!r}, with "
            f"{len(shapes[largest]) - 1} parents: give it fewer parents or states."
        )


def state_name(value: Any) -> str:
    """States are text. A whole number has one name whatever its type, as a column with gaps turns 1 into 1.0."""
    return str(int(value)) if isinstance(value, float | np.floating) and value.is_integer() else str(value)


def unknown_state(variable: str, state: Any, states: Sequence[str]) -> TextBayesError:
    return TextBayesError(f"Variable {variable!r} has no state {state!r}. Choose from: {listing(states)}.")


def listing(names: Iterable[str], separator: str = ", ") -> str:
    """Enough names to show every choice in a network of ordinary size."""
    return listed(names, 40, separator)


def _distinct(given: Iterable[Any], owner: str, what: str) -> tuple[str, ...]:
    names = tuple(map(state_name, given)) if isinstance(given, Iterable) and not isinstance(given, str) else ()
    if not names or "" in names:
        raise TextBayesError(f"{owner} needs a list of {what}s, each with a name.")
    if len(set(names)) < len(names):
        raise TextBayesError(f"{owner} has the {what} {Counter(names).most_common(1)[0][0]!r} twice.")
    return names
