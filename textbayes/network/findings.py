"""Evidence as users give it, and as algorithms take it: a likelihood for each state of each variable."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.frames import is_empty_cell
from textbayes.network.discrete_model import DiscreteModel, listing

Evidence = Mapping[str, Any]
"""For each variable a state, a likelihood (a number for each state, listed or by name), or None for unknown."""

MISSING = -1
"""The code of a state that was not observed."""
_MOST_NAMED = 6


class CaseError(TextBayesError):
    """A fault in one of many cases. Whoever read them from a file can name the place better."""

    def __init__(self, case: int, cause: str) -> None:
        super().__init__(case, cause)
        self.case, self.cause = case, cause

    def __str__(self) -> str:
        return f"Case {self.case} (counting from 0): {self.cause}"


def fault_in(case: int, count: int, cause: str) -> TextBayesError:
    return CaseError(case, cause) if count > 1 else TextBayesError(cause)


def likelihoods_of(model: DiscreteModel, cases: Sequence[Evidence | None]) -> np.ndarray:
    """The likelihoods of some cases, of shape (cases, states). A variable without evidence has ones."""
    codes = np.full((len(cases), len(model.variables)), MISSING)
    soft = []
    for i, case in enumerate(cases):
        try:
            for variable, value in _findings(case):
                v = model.number(variable)
                if not isinstance(value, str) and np.iterable(value):
                    soft.append((i, model.spans[v], _likelihood(model, v, value)))
                elif not is_empty_cell(value):
                    codes[i, v] = model.code(v, value)
        except TextBayesError as error:
            raise fault_in(i, len(cases), str(error)) from None
    likelihoods = indicators(model, codes)
    for i, span, likelihood in soft:
        likelihoods[i, span] = likelihood
    return likelihoods


def indicators(model: DiscreteModel, codes: np.ndarray) -> np.ndarray:
    """The likelihoods of hard evidence, given as state numbers of shape (cases, variables)."""
    seen = codes.take(model.owners, axis=1)
    return ((seen == model.positions) | (seen == MISSING)).astype(float)


def with_evidence(model: DiscreteModel, likelihoods: np.ndarray) -> list[int]:
    """The variables that have evidence in any of the cases."""
    by_state = (likelihoods != 1).any(axis=0)
    by_variable = np.logical_or.reduceat(by_state, model.starts[:-1])
    return np.flatnonzero(by_variable).tolist()


def observed(model: DiscreteModel, likelihoods: np.ndarray) -> dict[int, int]:
    """The variables that all cases hold to one and the same state, with that state."""
    allowed = likelihoods.any(axis=0)
    choices = np.bincount(model.owners[allowed], minlength=len(model.variables))
    certain = allowed & (choices == 1)[model.owners]
    return dict(zip(model.owners[certain].tolist(), model.positions[certain].tolist(), strict=True))


def describe(model: DiscreteModel, likelihood: np.ndarray, variables: Iterable[int]) -> str:
    """The evidence of one case on `variables`, as `a=x, b=y or z`."""
    findings = []
    for name, weights in model.by_name(likelihood, variables).items():
        allowed = [state for state, weight in weights.items() if weight]
        findings.append(f"{name}={' or '.join(allowed)}")
    return listing(findings)


def impossible(model: DiscreteModel, likelihood: np.ndarray, possible: Callable[[np.ndarray], bool]) -> str:
    """The message for a case of probability 0. It names findings that conflict, none of which could be left out.

    The last finding of the shortest impossible prefix is part of the conflict. The search repeats on those before it.
    """

    def conflicts(variables: list[int]) -> bool:
        return not possible(np.where(np.isin(model.owners, variables), likelihood, 1)[None])

    untested = np.unique(model.owners[likelihood == 0]).tolist()
    conflicting: list[int] = []
    while untested and len(conflicting) < _MOST_NAMED:
        length = bisect_left(range(len(untested)), True, key=lambda k: conflicts(untested[:k] + conflicting))
        prefix = untested[:length]
        conflicting = prefix[-1:] + conflicting
        untested = prefix[:-1]
    findings = describe(model, likelihood, untested + conflicting)
    return (
        f"The evidence is impossible: {findings} has probability 0 in this network. "
        "Correct or drop one of these findings."
    )


def _findings(case: Any) -> Iterable[tuple[Any, Any]]:
    if case is not None and not hasattr(case, "items"):
        raise TextBayesError(f"Evidence maps variables to states, such as {{'rain': 'yes'}}; got {case!r}.")
    return () if case is None else case.items()


def _likelihood(model: DiscreteModel, v: int, value: Any) -> np.ndarray:
    if hasattr(value, "items"):
        named = {model.code(v, state): weight for state, weight in value.items()}
        value = [named.get(k, 0) for k in range(model.sizes[v])]
    try:
        weights = np.array(value, dtype=float)
    except (TypeError, ValueError):
        weights = np.empty(0)
    if weights.shape != (model.sizes[v],) or not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise TextBayesError(
            f"The likelihood of {model.variables[v]!r} needs one number for each of its states "
            f"({listing(list(model.codes[v]))}): none negative, and at least one above 0."
        )
    return weights
