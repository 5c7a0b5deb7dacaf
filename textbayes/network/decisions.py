"""Utility tables: what each action is worth in each state of some variables."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.frames import named_columns
from textbayes.network.discrete_model import DiscreteModel, listing
from textbayes.results import TableResult


@dataclass(frozen=True, repr=False)
class Decision(TableResult):
    """The best action under a utility table.

    Attributes
    ----------
    action : str
        The action of greatest expected utility.
    expected_utilities : dict of str to float
        The expected utility of every action, the best first.
    """

    action: str
    expected_utilities: dict[str, float]

    def _columns(self) -> Mapping[Any, Any]:
        return {"action": list(self.expected_utilities), "expected_utility": list(self.expected_utilities.values())}


class Utilities:
    """Columns named after variables hold states, a row for each combination. Every other column is an action."""

    def __init__(self, model: DiscreteModel, table: Any) -> None:
        columns = {
            name: column.to_pylist() if hasattr(column, "to_pylist") else column
            for name, column in named_columns(table).items()
        }
        self.scope = [model.numbers[name] for name in columns if name in model.numbers]
        self.values = {name: _numbers(name, column) for name, column in columns.items() if name not in model.numbers}
        if not self.scope or not self.values:
            raise TextBayesError("A utility table needs a column named after a variable, and one for each action.")
        self.rows = tuple([model.code(v, state) for state in columns[model.variables[v]]] for v in self.scope)
        wanted = math.prod(model.shape(self.scope))
        if not wanted == len(self.rows[0]) == len(set(zip(*self.rows, strict=True))):
            raise TextBayesError(
                f"The utility table must have each of the {wanted:,} combinations of the states of "
                f"{listing(model.names(self.scope))} in exactly one row."
            )

    def best(self, joint: np.ndarray) -> Decision:
        """EU(a) = sum_s P(s | e) U(a, s), given the posterior over `scope`."""
        expected = {action: float(joint[self.rows] @ values) for action, values in self.values.items()}
        ranked = sorted(expected, key=lambda action: -expected[action])
        return Decision(ranked[0], {action: expected[action] for action in ranked})


def _numbers(action: str, column: Any) -> np.ndarray:
    try:
        values = np.array([float(value) for value in column])
    except (TypeError, ValueError):
        values = np.array(np.nan)
    if not np.isfinite(values).all():
        raise TextBayesError(
            f"The utility column {action!r} is not a variable of the network, so it is taken as an action, and needs "
            "a finite number in every row."
        )
    return values
