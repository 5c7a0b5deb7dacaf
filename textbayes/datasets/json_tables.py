"""JSON and JSON Lines.

Arrow types the records. It would take some strings for dates and round long integers, and it refuses a field whose
values differ in type, so all those are kept as text.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from textbayes.datasets import limits
from textbayes.datasets.arrays import TEXT, spell
from textbayes.datasets.json_layouts import find_records, is_document, is_response, stated_query
from textbayes.datasets.records import Chunk, Place, Places, ReadOptions
from textbayes.datasets.roles import known_names
from textbayes.datasets.streams import STDIN, display_name, gather, line_bounds, text_blocks
from textbayes.errors import TextBayesError
from textbayes.files import PathLike

QUERY = b"query"
"""The key, in the metadata of a table from JSON, of the words that its response says were searched for."""
_SAMPLE_LINES = 20
_RECORDS_AT_A_TIME = 20_000
_NESTED_KEYS = 100
_DECODER = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else name, strict=False)


def read_json(path: PathLike, options: ReadOptions | None = None) -> Any:
    """The value in a JSON file, or "-" for standard input. Several values in a row, as in JSON Lines, give a list."""
    blocks = text_blocks(str(path), options or ReadOptions(), limits.WHOLE_FILE_BYTES)
    return _parse_whole(blocks, display_name(str(path)))


def read_records(blocks: Iterator[bytes], name: str, options: ReadOptions) -> Iterator[Chunk]:
    """JSON Lines in a stream, or one JSON value as a whole: the contents tell which, since extensions often don't."""
    head = next(blocks, b"")
    blocks, known = chain([head], blocks), known_names(options)
    if _is_json_lines(head, name, known):
        yield from _read_lines(blocks, name)
        return
    value = _parse_whole(blocks, name)
    records, metadata = find_records(value, name, known), {QUERY: stated_query(value) or ""}
    for start in range(0, len(records), _RECORDS_AT_A_TIME):
        some = records[start : start + _RECORDS_AT_A_TIME]
        places = Places.within(name, "record", start + 1 + np.arange(len(some)))
        yield Chunk(_table(some, name).replace_schema_metadata(metadata), places)


def starts_as_json(head: bytes) -> bool:
    """Whether the first line is an object with fields or a list of records, or the start of one."""
    if not re.match(rb'\s*(?:\[\s*[{"\[\]]|\{\s*")', head):
        return False
    line = _first_line(head).rstrip()
    try:
        _DECODER.decode(line)
    except json.JSONDecodeError as error:
        return error.pos == len(line)
    except (ValueError, RecursionError):
        pass
    return True


def _first_line(head: bytes) -> str:
    return re.split(rb"[\r\n]", head.lstrip(), maxsplit=1)[0].decode()


def _is_json_lines(head: bytes, name: str, known: Collection[str]) -> bool:
    """Whether a record on the first line has more lines after it, or may yet have, as in a slow pipe."""
    has_more = re.match(rb"\s*\{[^\r\n]*[\r\n]\s*\S", head)
    if not has_more and name != display_name(STDIN):
        return False
    try:
        first = _DECODER.decode(_first_line(head))
    except (ValueError, RecursionError):
        return False
    if not isinstance(first, dict) or is_response(first, known):
        return False
    return bool(has_more) or is_document(first, known)


def _read_lines(blocks: Iterable[bytes], name: str) -> Iterator[Chunk]:
    before, schema = 0, None
    for block in blocks:
        starts, ends = line_bounds(block)
        used = np.flatnonzero(ends > starts)
        places = Places.within(name, "line", before + used + 1)
        before += len(ends)
        if schema is None:
            schema = _table(_parse_lines(block, starts[used], ends[used], places, _SAMPLE_LINES)[0], name).schema
        table = _arrow_table(block, schema) if _leaves(pa.struct(schema)) * len(used) <= limits.CELLS else None
        if table is None or len(table) != len(used):
            records, kept = _parse_lines(block, starts[used], ends[used], places, len(used))
            table, places = _table(records, name), places.take(kept)
            schema = table.schema
        yield Chunk(table.replace_schema_metadata({QUERY: ""}), places)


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


def _parse_whole(blocks: Iterable[bytes], name: str) -> Any:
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
    limits.check_shape(name, len(records), _spell_misfits(records))
    lines = "\n".join(map(json.JSONEncoder(ensure_ascii=False).encode, records or [{}])).encode(errors="replace")
    inferred = _arrow_table(lines)
    if inferred is not None:
        fields = list(_with_text(pa.struct(inferred.schema))) or [("text", TEXT)]
        if (table := _arrow_table(lines, pa.schema(fields))) is not None:
            return table.slice(0, len(records))
    raise TextBayesError(f"{name}: these JSON records don't form a table. Give each the same fields.")


def _record(value: Any) -> dict[str, Any]:
    if isinstance(value, list):
        return {f"column_{number}": item for number, item in enumerate(value, 1)}
    return value if isinstance(value, dict) else {"text": value}


def _spell_misfits(records: list[dict[str, Any]]) -> int:
    """Turn each field that no Arrow type holds exactly into text, in place, and count the columns that result."""
    fields = defaultdict(list)
    for record in records:
        for key, value in record.items():
            fields[key].append(value)
    sizes = {key: _columns_needed(values) for key, values in fields.items()}
    if misfits := {key for key, size in sizes.items() if not size}:
        for record in records:
            record.update({key: spell(record[key]) for key in misfits.intersection(record)})
    return sum(size or 1 for size in sizes.values()) or 1


def _columns_needed(values: list[Any]) -> int:
    """How many plain columns hold these values, or 0 if they fit no Arrow type."""
    values = [value for value in values if value is not None]
    kinds = set(map(type, values))
    if kinds == {list}:
        return _columns_needed(list(chain.from_iterable(values)))
    if kinds == {dict}:
        keys = set(chain.from_iterable(values))
        return _spell_misfits(values) if 0 < len(keys) <= _NESTED_KEYS and all(map(str.isprintable, keys)) else 0
    if kinds <= {int, float}:
        largest = 2**63 if kinds == {int} else 2**53
        return all(abs(value) < largest for value in values if type(value) is int)
    return len(kinds) == 1


def _with_text(kind: pa.DataType) -> pa.DataType:
    """An inferred type, with text where Arrow saw dates or nothing."""
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _with_text(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_with_text(kind.value_type))
    return kind if kind in (pa.bool_(), pa.int64(), pa.float64()) else TEXT


def _leaves(kind: pa.DataType) -> int:
    return sum(_leaves(kind.field(index).type) for index in range(kind.num_fields)) or 1


def _arrow_table(lines: bytes, schema: pa.Schema | None = None) -> pa.Table | None:
    """The lines as a table, or None if they don't all fit the schema. Without one, Arrow infers it."""
    new_fields = "infer" if schema is None else "error"
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(lines),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior=new_fields),
        )
        table.validate(full=True)
    except pa.ArrowInvalid:
        return None
    return table
