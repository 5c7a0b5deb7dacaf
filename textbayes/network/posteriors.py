"""What queries return: distributions that are dictionaries, and that also turn into JSON or a data frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from textbayes.results import TableResult, columns_of

if TYPE_CHECKING:
    import pandas as pd

K = TypeVar("K")
V = TypeVar("V")

_LONGEST_REPR = 1000


class _ResultDict(TableResult, dict[K, V]):
    """A dictionary that prints as one, up to a length."""

    def __repr__(self) -> str:
        shown: list[str] = []
        length = 0
        for key, value in self.items():
            item = f"{key!r}: {value!r}"
            length += len(item)
            if length > _LONGEST_REPR:
                shown.append(f"... and {len(self) - len(shown):,} more")
                break
            shown.append(item)
        return "{" + ", ".join(shown) + "}"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython would otherwise print every item, as it does for a dictionary."""
        printer.text(repr(self))


class Marginals(_ResultDict[str, dict[str, float]]):
    """The distribution of each variable, as `{variable: {state: probability}}`.

    `to_frame` gives a row for each state, with the columns `variable`, `state` and `probability`.
    """

    def _contents(self) -> Mapping[str, Any]:
        return self

    def _columns(self) -> Mapping[Any, Any]:
        rows = [
            {"variable": variable, "state": state, "probability": probability}
            for variable, distribution in self.items()
            for state, probability in distribution.items()
        ]
        return columns_of(rows)


class BatchMarginals(_ResultDict[str, np.ndarray]):
    """The distribution of each variable in many cases, as `{variable: array of shape (n_cases, n_states)}`.

    `to_frame` gives a row for each case, under the index of a pandas input, and a column such as `P(rain=yes)` for
    each state.

    Attributes
    ----------
    states : dict of str to tuple of str
        The states of each variable, in the order of its array's columns.
    """

    states: dict[str, tuple[str, ...]]
    _index: "pd.Index | None"

    @classmethod
    def of(
        cls, arrays: Mapping[str, np.ndarray], states: Mapping[str, tuple[str, ...]], index: "pd.Index | None"
    ) -> Self:
        """Wrap the arrays of some of a network's variables. `index` labels their rows."""
        marginals = cls(arrays)
        marginals.states = {variable: states[variable] for variable in arrays}
        marginals._index = index
        return marginals

    def by_state(self) -> dict[str, np.ndarray]:
        """Return the probabilities of each state in all cases.

        Returns
        -------
        dict of str to ndarray
            One array for each state, under a name such as `P(rain=yes)`.
        """
        return {
            f"P({variable}={state})": probabilities[:, k]
            for variable, probabilities in self.items()
            for k, state in enumerate(self.states[variable])
        }

    def _contents(self) -> Mapping[str, Any]:
        return {variable: dict(zip(self.states[variable], array.T, strict=True)) for variable, array in self.items()}

    def _columns(self) -> Mapping[Any, Any]:
        return self.by_state()

    def _row_labels(self) -> "pd.Index | None":
        return self._index


class JointDistribution(_ResultDict[tuple[str, ...], float]):
    """The distribution of several variables together, as `{(state, state, ...): probability}`.

    `to_frame` gives a column of states for each variable, and then `probability`.

    Attributes
    ----------
    variables : tuple of str
        The variables, in the order of the states in each key.
    """

    variables: tuple[str, ...]

    @classmethod
    def of(cls, variables: tuple[str, ...], keys: Any, probabilities: Sequence[float]) -> Self:
        """Pair each combination of states in `keys` with its probability."""
        joint = cls(zip(keys, probabilities, strict=True))
        joint.variables = variables
        return joint

    def _contents(self) -> Mapping[str, Any]:
        cells = [
            {"states": dict(zip(self.variables, states, strict=True)), "probability": probability}
            for states, probability in self.items()
        ]
        return {"joint": cells}

    def _columns(self) -> Mapping[Any, Any]:
        states = dict(zip(self.variables, map(list, zip(*self, strict=True)), strict=True))
        return {**states, probability_column(self.variables): list(self.values())}


def probability_column(variables: Any) -> str:
    """The name "probability", with underscores added while a variable has it."""
    name = "probability"
    while name in variables:
        name += "_"
    return name


@dataclass(frozen=True, repr=False)
class _SampledMarginals(TableResult):
    marginals: Marginals

    def _columns(self) -> Mapping[Any, Any]:
        return self.marginals._columns()


@dataclass(frozen=True, repr=False)
class GibbsEstimate(_SampledMarginals):
    """Marginals estimated by Gibbs sampling.

    Attributes
    ----------
    marginals : Marginals
        The estimates.
    r_hat : float
        The largest split R-hat of any state asked about. It nears 1 as the chains come to agree.
    """

    r_hat: float


@dataclass(frozen=True, repr=False)
class WeightedEstimate(_SampledMarginals):
    """Marginals estimated by likelihood weighting.

    Attributes
    ----------
    marginals : Marginals
        The estimates.
    effective_samples : float
        About how many unweighted samples would be as precise: (sum w)^2 / sum w^2.
    log_evidence : float
        The natural logarithm of the estimated probability of the evidence.
    """

    effective_samples: float
    log_evidence: float
