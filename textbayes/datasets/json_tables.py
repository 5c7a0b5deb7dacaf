"""JSON and JSON Lines.

Arrow parses the records, against a schema taken from their own values, so that no string is retyped as a date. A column
whose values differ in type becomes text.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from textbayes.datasets import limits
from textbayes.datasets.arrays import TEXT, spell
from textbayes.datasets.layouts import find_records
from textbayes.datasets.records import Chunk, Place, Places, ReadOptions
from textbayes.datasets.streams import display_name, gather, line_bounds, text_blocks
from textbayes.errors import TextBayesError
from textbayes.files import PathLike

_SAMPLE_LINES = 20
_RECORDS_AT_A_TIME = 20_000
_NESTED_KEYS = 100
_DECODER = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else name, strict=False)


def read_json(path: PathLike, options: ReadOptions | None = None) -> Any:
    """The value in a JSON file, or "-" for standard input. Several values in a row, as in JSON Lines, give a list."""
    blocks = text_blocks(str(path), options or ReadOptions(), limits.WHOLE_FILE_BYTES)
    return parse_whole(blocks, display_name(str(path)))


def read_records(blocks: Iterator[bytes], name: str, lines: bool = False) -> Iterator[Chunk]:
    """JSON Lines in a stream, or one JSON value as a whole: the contents tell which, since extensions often don't."""
    head = next(blocks, b"")
    if lines or _is_json_lines(head):
        yield from _read_lines(chain([head], blocks), name)
        return
    records = find_records(parse_whole(chain([head], blocks), name))
    for start in range(0, len(records), _RECORDS_AT_A_TIME):
        some = records[start : start + _RECORDS_AT_A_TIME]
        yield Chunk(_table(some, name), Places.within(name, "record", start + 1 + np.arange(len(some))))


def first_record(head: bytes) -> dict[str, Any] | None:
    """The object on the first line, if that is what it holds."""
    line = re.match(rb"\s*(\{[^\r\n]*)", head)
    try:
        return _DECODER.decode(line[1].decode()) if line else None
    except (ValueError, RecursionError):
        return None


def _is_json_lines(head: bytes) -> bool:
    return bool(re.match(rb"\s*\{[^\r\n]*[\r\n]\s*\S", head)) and first_record(head) is not None


def _read_lines(blocks: Iterable[bytes], name: str) -> Iterator[Chunk]:
    before, schema = 0, None
    for block in blocks:
        starts, ends = line_bounds(block)
        used = np.flatnonzero(ends > starts)
        places = Places.within(name, "line", before + used + 1)
        before += len(ends)
        if schema is None:
            schema = _table(_parse_lines(block, starts[used], ends[used], places, _SAMPLE_LINES)[0], name).schema
        table = _parse_with(schema, block) if _leaves(pa.struct(schema)) * len(used) <= limits.CELLS else None
        if table is None or len(table) != len(used):
            records, kept = _parse_lines(block, starts[used], ends[used], places, len(used))
            table, places = _table(records, name), places.take(kept)
            schema = table.schema
        yield Chunk(table, places)


def _parse_lines(
    block: bytes, starts: np.ndarray, ends: np.ndarray, places: Places, count: int
) -> tuple[list[Any], np.ndarray]:
    """The first `count` lines as Python values, and which of them were not blank."""
    records, kept = [], []
    for index, (start, end) in enumerate(zip(starts[:count].tolist(), ends[:count].tolist(), strict=True)):
        if line := block[start:end].decode().strip().lstrip("\ufeff"):
            try:
                records.append(_DECODER.decode(line))
            except (ValueError, RecursionError) as error:
                raise _invalid(places[index], error) from None
            kept.append(index)
    return records, np.array(kept, np.int64)


def parse_whole(blocks: Iterable[bytes], name: str) -> Any:
    """As `read_json`, from blocks of UTF-8."""
    text = gather(blocks, name, "JSON that is not JSON Lines", limits.WHOLE_FILE_BYTES).decode()
    values, position, visible = [], 0, re.compile(r"\S")
    try:
        while found := visible.search(text, position):
            value, position = _DECODER.raw_decode(text, found.start())
            values.append(value)
    except (ValueError, RecursionError) as error:
        raise _invalid(Place(name, "line", getattr(error, "lineno", 0)), error) from None
    _check_depth(values, name)
    return values[0] if len(values) == 1 else values


def _check_depth(values: list[Any], name: str) -> None:
    for _ in range(limits.JSON_DEPTH + 1):
        containers = [value for value in values if isinstance(value, dict | list)]
        if not containers:
            return
        values = [item for value in containers for item in (value.values() if isinstance(value, dict) else value)]
    raise _invalid(Place(name), RecursionError())


def _invalid(place: Place, error: Exception) -> TextBayesError:
    if isinstance(error, RecursionError):
        return TextBayesError(f"{place}: JSON is nested deeper than the limit of {limits.JSON_DEPTH} levels.")
    cause = (
        f"{error.msg.removesuffix(' at')} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
    )
    return TextBayesError(f"{place}: not valid JSON ({cause}). Correct it there.")


def _table(values: list[Any], name: str) -> pa.Table:
    """Records as a table. A bare string is a text, and a bare list a row of unnamed columns."""
    _check_depth(values, name)
    records = [_record(value) for value in values]
    names = list(dict.fromkeys(chain.from_iterable(records))) or ["text"]
    limits.check_shape(name, len(records), len(names))
    types = _settle_fields(records, names)
    schema = pa.schema([(key.encode(errors="replace").decode(), kind) for key, kind in types.items()])
    limits.check_shape(name, len(records), _leaves(pa.struct(schema)))
    lines = "\n".join(map(json.JSONEncoder(ensure_ascii=False).encode, records or [{}])).encode(errors="replace")
    if (table := _parse_with(schema, lines)) is None:
        raise TextBayesError(f"{name}: these JSON records don't form a table. Give each the same fields.")
    return table.slice(0, len(records))


def _record(value: Any) -> dict[str, Any]:
    if isinstance(value, list):
        return {f"column_{number}": item for number, item in enumerate(value, 1)}
    return value if isinstance(value, dict) else {"text": value}


def _settle_fields(records: list[dict[str, Any]], keys: Iterable[str]) -> dict[str, pa.DataType]:
    """The type of each field. One whose values have no common type is turned into text, in place."""
    types = {}
    for key in keys:
        types[key] = _common_type([record.get(key) for record in records])
        if types[key] is None:
            types[key] = TEXT
            for record in records:
                record[key] = spell(record.get(key))
    return types


def _leaves(kind: pa.DataType) -> int:
    return sum(_leaves(kind.field(index).type) for index in range(kind.num_fields)) or 1


def _common_type(values: list[Any]) -> pa.DataType | None:
    """The Arrow type that holds all these values exactly, if there is one."""
    values = [value for value in values if value is not None]
    kinds = set(map(type, values))
    if kinds <= {str}:
        return TEXT
    if kinds == {bool}:
        return pa.bool_()
    if kinds <= {int, float}:
        exact, kind = (2**63, pa.int64()) if kinds == {int} else (2**53, pa.float64())
        return kind if all(abs(value) < (exact if type(value) is int else np.inf) for value in values) else None
    if kinds == {list}:
        item = _common_type(list(chain.from_iterable(values)))
        return None if item is None else pa.list_(item)
    if kinds == {dict} and 0 < len(keys := dict.fromkeys(chain.from_iterable(values))) <= _NESTED_KEYS:
        return pa.struct(_settle_fields(values, keys)) if all(map(str.isprintable, keys)) else None
    return None


def _parse_with(schema: pa.Schema, lines: bytes) -> pa.Table | None:
    """The lines as a table, or None if they don't all fit the schema."""
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(lines),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)
    except pa.ArrowInvalid:
        return None
    return table
