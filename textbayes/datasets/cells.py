"""What the cells of a table mean: texts, labels with one spelling for each class, and targets."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textbayes.datasets import arrays, limits
from textbayes.datasets.arrays import TEXT, as_text, filled, from_numpy, string, strings, to_numpy, whole
from textbayes.datasets.records import Batch, Chunk, Need, Place, Places, Roles
from textbayes.datasets.roles import name_key, with_repeats
from textbayes.errors import TextBayesError
from textbayes.labels import merge_labels
from textbayes.messages import listed, note
from textbayes.tags import held_labels

_SPREADSHEET_ERROR = (
    r"^#(N/[ABD]|NV|Н/Д|¿?(NAME|NOM|NOMBRE|NOME|NAAM|ИМЯ)\?"
    r"|¡?(DIV/0|ДЕЛ/0|NULL|NUM|REF|VALUE|SPILL|CALC|ERROR|WERT|BEZUG|ZAHL|VALEUR|VALORE?|WAARDE|ЗНАЧ|ССЫЛКА)!)$"
)
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_DECIMAL_COMMA = re.compile(r"[-+]?(\d+,(\d{1,2}|\d{4,})|(0|\d{4,}),\d+)([eE][-+]?\d+)?")
"""`1,234` is left out: it is a thousand times larger in London than in Paris."""


def to_batch(chunk: Chunk, fields: pa.Table, roles: Roles, need: Need) -> Batch:
    """The documents in some rows. `fields` is their table, flattened."""
    if roles.texts_listed:
        chunk, fields = _a_row_a_text(chunk, fields, roles.text[0])
    names = fields.column_names

    def column(role: str | None) -> pa.Array:
        """JSON records may spell a key in several cases, or lack it."""
        alike = [j for j, name in enumerate(names) if role is not None and name_key(name) == name_key(role)]
        columns = [whole(fields[j]) for j in sorted(alike, key=lambda j: names[j] != role)]
        if len(columns) > 1:
            return pc.coalesce(*map(as_text, columns))
        return columns[0] if columns else pa.nulls(len(fields), TEXT)

    def cells(role: str | None) -> pa.Array:
        return as_text(column(role))

    def answers(role: str | None) -> pa.Array:
        return present(cells(role), chunk.places, role or "")

    parts = [filled(cells(name)) for name in roles.text]
    texts = parts[0] if len(parts) == 1 else pc.utf8_trim(arrays.join(parts, "\n"), "\n")
    if (sizes := to_numpy(pc.binary_length(texts))).max(initial=0) > limits.DOCUMENT_BYTES:
        raise limits.too_large(chunk.places[int(sizes.argmax())])
    numeric = need == "target" or roles.target is not None
    targets = _targets(answers(roles.target), chunk.places, roles.target or "") if numeric else None
    groups = answers(roles.group) if roles.group else None
    labels = answers(None)
    if roles.label:
        labels = present(_label_texts(list(map(column, with_repeats(names, roles.label)))), chunk.places, roles.label)
    if roles.filled_in:
        labels = pc.coalesce(labels, answers(roles.filled_in))
    if roles.verdict:
        labels = pc.if_else(pc.equal(filled(cells(roles.verdict), "accept"), string("accept")), labels, string(None))
    return Batch(texts, labels, targets, groups, chunk.table, chunk.places, roles)


def _a_row_a_text(chunk: Chunk, fields: pa.Table, name: str) -> tuple[Chunk, pa.Table]:
    """Each row once for each item of its list under `name`, with that item in place of the list."""
    if name not in fields.column_names or not arrays.is_list(fields[name].type):
        return chunk, fields
    lists = whole(fields[name])
    rows = np.repeat(np.arange(len(lists)), to_numpy(pc.list_value_length(lists)))
    holder = next(top for top in chunk.table.column_names if top == name or name.startswith(f"{top}."))
    table = chunk.table.drop_columns(holder).take(from_numpy(rows)).append_column(name, lists.flatten())
    fields = fields.drop_columns(name).take(from_numpy(rows)).append_column(name, lists.flatten())
    return Chunk(table, chunk.places.take(rows)), fields


def present(cells: pa.Array, places: Places, column: str) -> pa.Array:
    """Strings with null in place of a blank cell, and of a spreadsheet's error such as #N/A, which gets a note."""
    missing = arrays.is_blank(cells)
    is_error = pc.starts_with(cells, "#").true_count and to_numpy(pc.match_substring_regex(cells, _SPREADSHEET_ERROR))
    if len(errors := np.flatnonzero(is_error)):
        missing[errors] = True
        file, unit, _ = places[errors[0]]
        rows = f"{unit}{'s' * (len(errors) > 1)} {listed(map(str, places.row[errors]), 10)}"
        note(f"{file}, {rows}: {cells[errors[0]]} or another error under {column!r} is read as empty.")
    return pc.if_else(from_numpy(missing), string(None), cells) if missing.sum() > cells.null_count else cells


def _label_texts(columns: list[pa.Array]) -> pa.Array:
    """Each row's label, from a column and any that repeat its name. Several labels are sorted and joined by commas.

    A cell may be a list of labels, or a mapping from labels to scores.
    """
    cells = [column if arrays.is_collection(column.type) else as_text(column) for column in columns]
    if [c.type for c in cells] == [TEXT] and not any(pc.starts_with(cells[0], mark).true_count for mark in "[{"):
        return cells[0]
    rows = zip(*(map(json.loads, arrays.as_json(column).to_pylist()) for column in cells), strict=True)
    found = (sorted({label for label in map(arrays.spell, held_labels(row)) if label}) for row in rows)
    return strings(("; " if any("," in label for label in labels) else ", ").join(labels) for labels in found)


def _targets(cells: pa.Array, places: Places, column: str) -> np.ndarray:
    """Strings as finite numbers, with NaN for null."""
    _note_grouping_points(cells, places)
    try:
        numbers = to_numpy(pc.utf8_trim_whitespace(cells).cast(pa.float64()), np.nan)
        if np.count_nonzero(~np.isfinite(numbers)) == cells.null_count:
            return numbers
    except pa.ArrowInvalid:
        pass
    return np.array([np.nan if c is None else _number(c, places[i], column) for i, c in enumerate(cells.to_pylist())])


def _note_grouping_points(cells: pa.Array, places: Places) -> None:
    """Among numbers without a point, `5.260` may mean five thousand, if every point is placed like that."""
    dotted = pc.match_substring(cells, ".")
    if not dotted.true_count or not dotted.false_count:
        return
    if pc.match_substring_regex(cells, r"^\s*[-+]?[1-9]\d{0,2}\.\d{3}\s*$").true_count == dotted.true_count:
        first = int(to_numpy(dotted).argmax())
        place, cell = places[first], cells[first]
        note(f"{place}: the point in {cell} is read as a decimal point. Remove it if it marks thousands.")


def _number(cell: str, place: Place, column: str) -> float:
    text = unicodedata.normalize("NFKC", cell).strip().replace("\u2212", "-")
    if _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    if _PLAIN.fullmatch(text) and np.isfinite(number := float(text)):
        return number
    raise TextBayesError(
        f"{place}: {cell[:40]!r} in the column {column!r} is not a plain number. "
        "Write it like 1234.5, without units or thousands separators, or leave the cell empty."
    )


def count_labels(labels: pa.Array) -> Counter[str]:
    """How often each label occurs. The counts of batches add."""
    return Counter({row["values"]: row["counts"] for row in pc.value_counts(labels.drop_null()).to_pylist()})


def merged_labels(labels: pa.Array, names: Mapping[str, str] | None = None) -> pa.Array:
    """A column of labels with one spelling for each class: that in `names`, or else as `merge_labels` chooses."""
    names = names or merge_labels(count_labels(labels))
    coded = labels.dictionary_encode()
    return strings(names.get(label, label) for label in coded.dictionary.to_pylist()).take(coded.indices)
