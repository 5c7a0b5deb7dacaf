"""Tables of cases to learn from, as state numbers, and counting in them."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textbayes.datasets.arrays import string, strings, to_numpy, whole
from textbayes.datasets.roles import require_column
from textbayes.errors import TextBayesError
from textbayes.messages import note
from textbayes.network.evidence import MISSING, CaseError, is_missing
from textbayes.network.model import listing, state_name, unknown_state

MAX_STATES = 1000
"""The most states that are taken from a column, when none are declared."""


class Cases(NamedTuple):
    states: dict[str, tuple[str, ...]]
    codes: np.ndarray
    """Of shape (variables, cases), with `MISSING` for an empty cell."""

    @property
    def sizes(self) -> list[int]:
        return [len(states) for states in self.states.values()]


def tidy(table: pa.Table, keep: Sequence[str], ignore: Sequence[str], na: Sequence[str]) -> dict[str, pa.Array]:
    """The columns to `keep` (by default, all) less those to `ignore`, with the marks in `na` made missing."""
    names = table.column_names
    ignored = {require_column(names, column, "The data", "--ignore") for column in ignore}
    kept = [require_column(names, column, "The data", "--text") for column in keep] or names
    return {
        name: pc.if_else(pc.is_in(table[name], strings(na)), string(None), table[name])
        for name in kept
        if name not in ignored
    }


def encode(columns: Mapping[str, Any], states: Mapping[str, tuple[str, ...]] | None = None) -> Cases:
    """With `states`, take the columns of those variables. Without, each column's values become its states, sorted."""
    for variable in states or ():
        if variable not in columns:
            raise TextBayesError(
                f"The data has no column {variable!r}; it has: {listing(list(columns))}. "
                "For a variable that is never observed, add an empty column."
            )
    encoded = {name: _encode(name, columns[name], states[name] if states else None) for name in states or columns}
    if not states and (marks := {"?", "NA"} & {state for found, _ in encoded.values() for state in found}):
        note(f"{min(marks)!r} is taken as a state. If it marks a missing value, empty those cells, or give --na.")
    return Cases({name: found for name, (found, _) in encoded.items()}, np.array([c for _, c in encoded.values()]))


def _encode(name: str, column: Any, states: tuple[str, ...] | None) -> tuple[tuple[str, ...], np.ndarray]:
    encoded = _dictionary_encode(column)
    found = [None if is_missing(value) else state_name(value) for value in encoded.dictionary.to_pylist()]
    indices = to_numpy(encoded.indices)
    states = states or _states_in(name, {state for state in found if state is not None})
    numbers: dict[str | None, int] = {None: MISSING} | {state: k for k, state in enumerate(states)}
    for i, state in enumerate(found):
        if state not in numbers:
            raise CaseError(int((indices == i).argmax()), str(unknown_state(name, state, states)))
    return states, np.array([numbers[state] for state in found], dtype=np.int32)[indices]


def _dictionary_encode(column: Any) -> pa.DictionaryArray:
    try:
        values = whole(column if isinstance(column, pa.Array | pa.ChunkedArray) else pa.array(column, from_pandas=True))
        values = values.dictionary_decode() if isinstance(values, pa.DictionaryArray) else values
        return pc.dictionary_encode(values, null_encoding="encode")
    except (pa.ArrowException, OverflowError):  # The values are of mixed or unusual types.
        return strings("" if is_missing(value) else state_name(value) for value in column).dictionary_encode()


def _states_in(name: str, found: set[str]) -> tuple[str, ...]:
    if not found:
        raise TextBayesError(f"The column {name!r} is empty, so its states are unknown. Leave it out.")
    if len(found) > MAX_STATES:
        raise TextBayesError(
            f"The column {name!r} has {len(found):,} different values, and the limit is {MAX_STATES:,}. "
            "Leave it out, or group its values into ranges."
        )
    return tuple(sorted(found, key=lambda s: (float(s) if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", s) else math.inf, s)))


def count(codes: np.ndarray, scope: Sequence[int], shape: Sequence[int]) -> np.ndarray:
    """How often each combination of states of `scope` occurs, among the cases that have them all."""
    cells = seen = codes[scope[0]]
    for v, size in zip(scope[1:], shape[1:], strict=True):
        cells, seen = cells * size + codes[v], seen | codes[v]
    if seen.min(initial=0) < 0:  # The bits of MISSING are all ones, so it survives in `seen`.
        cells = cells[seen >= 0]
    return np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
