"""Arrow arrays to and from Python and numpy.

`pa.array`, `pa.scalar` and `to_numpy` import pandas when it is installed, which takes longer than a small job. So do
compute functions given a Python value. These work on the buffers instead.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()


def strings(values: Iterable[str | None]) -> pa.Array:
    """A `large_string` array; None is null."""
    values = list(values)
    encoded = [value.encode(errors="replace") if value else b"" for value in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    valid = _bits(np.array([value is not None for value in values], bool))
    return pa.Array.from_buffers(TEXT, len(values), [valid, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))])


def string(value: str | None) -> pa.Scalar:
    return strings([value])[0]


def slices(data: bytes | np.ndarray, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
    """UTF-8 `data`, cut without a copy: item 2i is `data[starts[i]:ends[i]]`, and the odd items are the gaps."""
    offsets = np.empty(2 * len(starts) + 1, np.int64)
    offsets[:-1:2], offsets[1::2], offsets[-1] = starts, ends, len(data)
    return from_utf8(data, offsets)


def from_utf8(data: bytes | np.ndarray, offsets: np.ndarray) -> pa.Array:
    """The inverse of `utf8`."""
    return pa.Array.from_buffers(TEXT, len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def from_numpy(values: np.ndarray) -> pa.Array:
    """An array of numbers or booleans; NaN is null."""
    values = np.ascontiguousarray(values)
    data = _bits(values) if values.dtype == bool else pa.py_buffer(values)
    valid = _bits(~np.isnan(values)) if values.dtype.kind == "f" else None
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [valid, data])


def to_numpy(array: pa.Array | pa.ChunkedArray, missing: float = 0) -> np.ndarray:
    """Numbers or booleans as a read-only numpy array, with `missing` for null."""
    array = whole(array)
    if pa.types.is_boolean(array.type):
        return to_numpy(array.cast(pa.uint8()), missing).view(bool)
    kind = "f" if pa.types.is_floating(array.type) else "i" if pa.types.is_signed_integer(array.type) else "u"
    data = np.frombuffer(array.buffers()[1] or b"", f"{kind}{array.type.byte_width}", array.offset + len(array))
    values = data[array.offset :]
    return np.where(to_numpy(array.is_valid()), values, values.dtype.type(missing)) if array.null_count else values


def whole(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array, whatever the number of chunks."""
    if not isinstance(array, pa.ChunkedArray):
        return array
    return array.chunk(0) if array.num_chunks == 1 else pa.concat_arrays([pa.nulls(0, array.type), *array.chunks])


def utf8(array: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of a `large_string` array, and each string's offset in them."""
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int64, array.offset + len(array) + 1)[array.offset :]
    return np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0]


def join(parts: Iterable[pa.Array | str], separator: str = "") -> pa.Array:
    """Row by row, the parts with `separator` between them. A `str` is the same in every row."""
    columns = [string(part) if isinstance(part, str) else part for part in parts]
    return pc.binary_join_element_wise(*columns, string(separator))


def filled(texts: pa.Array, value: str = "") -> pa.Array:
    """`texts` with `value` in place of null."""
    return pc.coalesce(texts, string(value)) if texts.null_count else texts


def is_blank(texts: pa.Array) -> np.ndarray:
    """Which strings are null, empty or white space."""
    return (to_numpy(pc.binary_length(texts)) == 0) | to_numpy(pc.utf8_is_space(texts))


def with_values(texts: pa.Array | pa.ChunkedArray, values: np.ndarray) -> pa.Array:
    """A worksheet's column, in which the mask `values` marks the `texts` that `spell` a number, a date or a boolean.

    It is a union whose type codes are the marks. Only a worksheet is written with them; all else takes `as_text`.
    """
    texts = whole(texts)
    return pa.UnionArray.from_sparse(from_numpy(values.astype(np.int8)), [texts, texts]) if values.any() else texts


def is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def flattened(table: pa.Table) -> pa.Table:
    """Each nested field as a column such as `user.name`. A path through lists gives a list of all that it reaches.

    An object of numbers, which may be the scores of labels, is also kept whole.
    """
    if not any(pa.types.is_struct(kind) or is_list(kind) for kind in table.schema.types):
        return table
    columns = dict(leaf for name in table.column_names for leaf in _leaves(name, whole(table[name])))
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def _leaves(path: str, column: pa.Array) -> Iterator[tuple[str, pa.Array]]:
    if pa.types.is_struct(column.type):
        if all(pa.types.is_primitive(field.type) for field in column.type):
            yield path, column
        for field, child in zip(column.type, column.flatten(), strict=True):
            yield from _leaves(f"{path}.{field.name}", child)
    elif is_list(column.type) and pa.types.is_nested(column.type.value_type):
        for inner_path, items in _leaves(path, column.flatten()):
            bounds = _list_bounds(column)
            if is_list(items.type):
                bounds, items = _list_bounds(items)[bounds], items.flatten()
            yield (
                inner_path,
                pa.Array.from_buffers(
                    pa.large_list(items.type), len(column), [None, pa.py_buffer(bounds)], children=[items]
                ),
            )
    else:
        yield path, column


def _list_bounds(lists: pa.Array) -> np.ndarray:
    """Where each list starts among the items of them all, and where the last ends."""
    return np.append(0, np.cumsum(to_numpy(pc.list_value_length(lists)), dtype=np.int64))


def as_text(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A column of any type as `large_string`, spelled as a person would: the number 1.0 is "1". NaN is null."""
    column = whole(column)
    if pa.types.is_union(column.type):
        return as_text(column.field(0))
    if pa.types.is_dictionary(column.type):
        return as_text(column.dictionary).take(column.indices)
    if pa.types.is_floating(column.type):
        column = from_numpy(to_numpy(column, np.nan))
    try:
        return column.cast(TEXT)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return strings(map(spell, column.to_pylist()))


def spell(value: Any) -> str | None:
    """A Python value as the text of a cell. A list of plain values is joined with commas."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, list) and not any(isinstance(item, list | dict | tuple) for item in value):
        return ", ".join(filter(None, map(spell, value)))
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def _bits(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
