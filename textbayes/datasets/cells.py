"""Columns of any type as the text that is written for them: plain, or as JSON."""

import json
import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from textbayes.datasets.arrays import as_text, filled, join, string, strings, whole
from textbayes.messages import printable

_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str, allow_nan=False)


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def cell_texts(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """What a table shows in each cell. A list or an object is shown as JSON."""
    return _json_values(column, "") if pa.types.is_nested(column.type) else as_text(column)


def json_objects(table: pa.Table, before: str, after: str, terminal: bool) -> pa.Array:
    """Each row as a JSON object, between `before` and `after`. For a `terminal`, all controls are escaped."""
    parts: list[pa.Array | str] = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        parts += [f"{', ' if parts else before + '{'}{_dumps(name)}: ", _json_values(column)]
    lines = join([*parts, "}" + after])
    if terminal:
        return strings(re.sub(r"[^\n -~]", _json_printable, line) for line in lines.to_pylist())
    return lines


def _json_values(column: pa.Array | pa.ChunkedArray, null: str = "null") -> pa.Array:
    kind = column.type
    if pa.types.is_nested(kind):
        values = whole(column).to_pylist()
        return strings(null if value is None else _dumps(value) for value in values)
    cells = as_text(column)
    if pa.types.is_floating(kind):
        cells = pc.if_else(pc.ends_with(cells, "inf"), string(None), cells)
    elif not is_number(kind) and not pa.types.is_boolean(kind):
        cells = _json_strings(cells)
    return filled(cells, null)


def _json_strings(cells: pa.Array) -> pa.Array:
    """Most cells need only their quotes, which Arrow adds faster than the JSON encoder."""
    special = pc.match_substring_regex(cells, r'["\\\x00-\x1f]')
    escaped = strings(map(_ENCODER.encode, cells.filter(special).to_pylist()))
    return pc.replace_with_mask(join(['"', cells, '"']), special, escaped)


def _dumps(value: Any) -> str:
    try:
        return _ENCODER.encode(value)
    except ValueError:  # JSON has no NaN or infinity
        return _dumps(json.loads(json.dumps(value, default=str), parse_constant=lambda _: None))


def _json_printable(found: re.Match[str]) -> str:
    return found[0] if printable(found[0]) == found[0] else f"\\u{ord(found[0]):04x}"
