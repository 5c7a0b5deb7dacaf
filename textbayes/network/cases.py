"""Tables of cases to learn from, as state numbers, and counting in them."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textbayes.datasets.arrays import strings, to_numpy, whole
from textbayes.datasets.roles import require_column
from textbayes.errors import TextBayesError
from textbayes.frames import is_empty_cell
from textbayes.messages import note
from textbayes.network.discrete_model import listing, state_name, unknown_state
from textbayes.network.findings import MISSING, CaseError

MAX_STATES = 1000
"""The most states that are taken from a column, when none are declared."""


class Cases(NamedTuple):
    states: dict[str, tuple[str, ...]]
    codes: np.ndarray
    """Of shape (variables, cases), with `MISSING` for an empty cell."""

    @property
    def sizes(self) -> list[int]:
        return [len(states) for states in self.states.values()]


def select_columns(table: pa.Table, keep: Sequence[str], ignore: Sequence[str] = ()) -> dict[str, pa.Array]:
    """The columns to `keep` (by default, all) less those to `ignore`. Both are given by name or number."""
    names = table.column_names
    ignored = {require_column(names, column, "The data", "--ignore") for column in ignore}
    kept = [require_column(names, column, "The data", "--text") for column in keep] or names
    return {name: table[name] for name in kept if name not in ignored}


def encode(
    columns: Mapping[str, Any], states: Mapping[str, tuple[str, ...]] | None = None, na: str | Iterable[Any] = ()
) -> Cases:
    """With `states`, take the columns of those variables. Without, each column's values become its states, sorted.

    `na` are further values that mark an empty cell.
    """
    for variable in states or ():
        if variable not in columns:
            raise TextBayesError(
                f"The data has no column {variable!r}; it has: {listing(list(columns))}. "
                "For a variable that is never observed, add an empty column."
            )
    marks = set(map(state_name, [na] if isinstance(na, str) else na))
    found, codes = {}, []
    for name in states or columns:
        found[name], column_codes = _encode(name, columns[name], states[name] if states else None, marks)
        codes.append(column_codes)
    if not states and (doubtful := {"?", "NA"}.intersection(chain.from_iterable(found.values()))):
        note(f"{min(doubtful)!r} is taken as a state. If it marks a missing value, empty those cells, or give --na.")
    return Cases(found, np.array(codes))


def _encode(
    name: str, column: Any, states: tuple[str, ...] | None, marks: set[str]
) -> tuple[tuple[str, ...], np.ndarray]:
    encoded = _dictionary_encode(column)
    found = [
        None if is_empty_cell(value) or state_name(value) in marks else state_name(value)
        for value in encoded.dictionary.to_pylist()
    ]
    indices = to_numpy(encoded.indices)
    states = states or _states_in(name, {state for state in found if state is not None})
    numbers: dict[str | None, int] = {None: MISSING} | {state: k for k, state in enumerate(states)}
    for i, state in enumerate(found):
        if state not in numbers:
            raise CaseError(int((indices == i).argmax()), str(unknown_state(name, state, states)))
    return states, np.array([numbers[state] for state in found], dtype=np.int32)[indices]


def _dictionary_encode(column: Any) -> pa.DictionaryArray:
    try:
        is_arrow = isinstance(column, pa.Array | pa.ChunkedArray)
        values = whole(column if is_arrow else pa.array(column, from_pandas=True))
        values = values.dictionary_decode() if isinstance(values, pa.DictionaryArray) else values
        return pc.dictionary_encode(values, null_encoding="encode")
    except (pa.ArrowException, OverflowError):  # The values are of mixed or unusual types.
        return strings("" if is_empty_cell(value) else state_name(value) for value in column).dictionary_encode()


def _states_in(name: str, found: set[str]) -> tuple[str, ...]:
    if not found:
        raise TextBayesError(f"The column {name!r} is empty, so its states are unknown. Leave it out.")
    if len(found) > MAX_STATES:
        raise TextBayesError(
            f"The column {name!r} has {len(found):,} different values, and the limit is {MAX_STATES:,}. "
            "Leave it out, or group its values into ranges."
        )
    return tuple(sorted(found, key=_numbers_first))


def _numbers_first(state: str) -> tuple[float, str]:
    """A key that sorts numbers by their value, ahead of any other text."""
    is_number = re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", state)
    return float(state) if is_number else math.inf, state


def count(codes: np.ndarray, scope: Sequence[int], shape: Sequence[int]) -> np.ndarray:
    """How often each combination of states of `scope` occurs, among the cases that have them all."""
    cells = seen = codes[scope[0]]
    for v, size in zip(scope[1:], shape[1:], strict=True):
        cells, seen = cells * size + codes[v], seen | codes[v]
    if seen.min(initial=0) < 0:  # The bits of MISSING are all ones, so it survives in `seen`.
        cells = cells[seen >= 0]
    return np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
