"""The forms in which users hold a table: pandas and Polars frames, Arrow tables, mappings and lists of rows."""

from collections.abc import Mapping, Sequence
from typing import Any

from textbayes.errors import TextBayesError
from textbayes.labels import is_missing


def is_frame(data: object) -> bool:
    """Whether `data` is a pandas or Polars frame, or an Arrow table."""
    return hasattr(data, "columns") and (hasattr(data, "dtypes") or hasattr(data, "column_names"))


def frame_columns(frame: Any) -> list[tuple[Any, Any]]:
    """The name and the values of each column of a frame, in order. Names may repeat."""
    if hasattr(frame, "column_names"):
        return list(zip(frame.column_names, frame.columns, strict=True))
    if hasattr(frame, "items"):
        return list(frame.items())
    return [(name, frame[name]) for name in frame.columns]


def is_columnar(data: object) -> bool:
    return isinstance(data, Mapping) or is_frame(data)


def named_columns(data: Any) -> dict[str, Any]:
    """The columns of a frame, a mapping of columns, or a list with a mapping for each row. It must have rows."""
    if isinstance(data, Sequence) and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        data = {name: [row.get(name) for row in data] for name in names}
    if not is_columnar(data):
        raise TextBayesError("Give the table as a data frame, a mapping of columns, or a list of mappings.")
    pairs = list(data.items()) if isinstance(data, Mapping) else frame_columns(data)
    columns = {str(name): column for name, column in pairs}
    if len(columns) < len(pairs):
        raise TextBayesError("Two columns of the table have the same name. Rename one.")
    for name, column in columns.items():
        if isinstance(column, str | Mapping) or not hasattr(column, "__len__"):
            raise TextBayesError(f"The column {name!r} must be a list, with a value for each row.")
    lengths = set(map(len, columns.values()))
    if len(lengths) > 1:
        raise TextBayesError(f"The columns differ in length, from {min(lengths):,} to {max(lengths):,} cells.")
    if not any(lengths):
        raise TextBayesError("The table has no rows.")
    return columns


def is_empty_cell(value: object) -> bool:
    """Whether `value` is missing, or is empty text."""
    return not value if isinstance(value, str) else is_missing(value)
