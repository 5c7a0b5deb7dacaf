"""The way in: DATA in any form, as batches of documents or as a plain table."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textbayes.datasets import limits
from textbayes.datasets.arrays import (
    TEXT,
    as_text,
    filled,
    flattened,
    from_numpy,
    is_blank,
    is_list,
    join,
    string,
    to_numpy,
    whole,
)
from textbayes.datasets.formats import Data, read_sources
from textbayes.datasets.json_tables import read_json
from textbayes.datasets.outcomes import label_texts, merged_labels, parse_targets, present
from textbayes.datasets.records import Batch, Chunk, Need, Places, ReadOptions, Roles, concat_tables
from textbayes.datasets.roles import MissingColumn, find_roles, name_key, with_repeats
from textbayes.errors import TextBayesError
from textbayes.messages import note

__all__ = ["Batch", "ReadOptions", "read", "read_batches", "read_json", "read_table"]


def read_batches(data: Data, options: ReadOptions | None = None, need: Need = "text") -> Iterator[Batch]:
    """The documents in order, a few megabytes at a time. No batch is empty.

    `data` is files, folders and globs, an NLTK corpus reader, or nothing for standard input. `need` says what must be
    there: "text", "label" or "target". A job that needs labels or numbers refuses data without any document. Labels
    come as they were typed.
    """
    options = options or ReadOptions()
    names, found = [], False
    beside: set[str] = set()
    for name, chunks in read_sources(data, options, need):
        names.append(name)
        batch, ignored = None, 0
        for batch in _batches(chunks, name, options, need, beside):
            found = True
            if options.labels == "ignored":
                ignored += len(batch) - batch.labels.null_count
                batch = replace(batch, labels=pa.nulls(len(batch), TEXT))
            yield batch
        if batch and ignored:
            note(
                f"{name}: ignored the labels in {batch.roles.label!r}, {ignored:,} in all, as it came after "
                "--unlabeled. To learn from them too, give it as DATA, without --unlabeled."
            )
        if batch and batch.roles.label and (need == "label" or options.labels):
            beside |= set(batch.table.column_names) - {batch.roles.label}
            if options.usual == Roles():
                options = replace(options, usual=Roles.recalled(batch.roles.remembered()))
    if not found and need != "text":
        raise _empty(names)
    if not found:
        note(str(_empty(names)))


def read(data: Data, options: ReadOptions | None = None, need: Need = "text") -> Batch:
    """All the documents at once. Where labels are needed, those that differ only in case or spaces are merged."""
    batches = list(read_batches(data, options, need))
    if not batches:
        nothing = pa.nulls(0, TEXT)
        return Batch(nothing, nothing, None, None, pa.Table.from_arrays([nothing], ["text"]), Places.of([]))
    batch = Batch.concat(batches)
    if need != "label":
        return batch
    return replace(batch, labels=merged_labels(batch.labels))


def read_table(data: Data, options: ReadOptions | None = None) -> Chunk:
    """Any table, and the place of each row. Every column is `large_string`, with "" for an empty cell."""
    names = []
    chunks: list[Chunk] = []
    for name, found in read_sources(data, options or ReadOptions(), "table"):
        names.append(name)
        chunks += found
    if not chunks:
        raise _empty(names)
    table = concat_tables([chunk.table for chunk in chunks])
    places = Places.concat([chunk.places for chunk in chunks])
    columns = [filled(present(as_text(table[name]), places, name)) for name in table.column_names]
    return Chunk(pa.Table.from_arrays(columns, table.column_names), places)


def _batches(chunks: Iterable[Chunk], name: str, options: ReadOptions, need: Need, beside: set[str]) -> Iterator[Batch]:
    roles, missing, warned = None, None, need == "text"
    sought = need == "label" or options.labels
    seen: set[str] = set()
    for chunk in chunks:
        if not len(chunk.places):
            continue
        fields = flattened(chunk.table)
        if roles is None or missing or (sought and roles.label is None and not set(fields.column_names) <= seen):
            try:
                roles, missing = find_roles(fields, name, options, need, beside), None
            except MissingColumn as error:
                # JSON records needn't all have a label, so the first one may be in a later batch.
                if need == "text" or chunk.places[0].unit not in ("line", "record", "message"):
                    raise
                roles = roles or find_roles(fields, name, replace(options, label=None, target=None), "text")
                missing = error
        seen.update(fields.column_names)
        if roles.texts_listed:
            chunk, fields = _a_row_a_text(chunk, fields, roles.text[0])
            if not len(chunk.places):
                continue
        batch = _batch(chunk, fields, roles, need)
        if not warned and (empty := is_blank(batch.texts)).any():
            warned = True
            others = ", and it is not the only one" if empty.sum() > 1 else ""
            note(f"{batch.places[int(empty.argmax())]} has no text{others}.")
        yield batch
    if missing:
        raise missing


def _a_row_a_text(chunk: Chunk, fields: pa.Table, name: str) -> tuple[Chunk, pa.Table]:
    """Each row once for each item of its list under `name`, with that item in place of the list."""
    if name not in fields.column_names or not is_list(fields[name].type):
        return chunk, fields
    lists = whole(fields[name])
    rows = np.repeat(np.arange(len(lists)), to_numpy(pc.list_value_length(lists)))
    holder = next(top for top in chunk.table.column_names if top == name or name.startswith(f"{top}."))
    table = chunk.table.drop_columns(holder).take(from_numpy(rows)).append_column(name, lists.flatten())
    fields = fields.drop_columns(name).take(from_numpy(rows)).append_column(name, lists.flatten())
    return Chunk(table, chunk.places.take(rows)), fields


def _batch(chunk: Chunk, fields: pa.Table, roles: Roles, need: Need) -> Batch:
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
    texts = parts[0] if len(parts) == 1 else pc.utf8_trim(join(parts, "\n"), "\n")
    if (sizes := to_numpy(pc.binary_length(texts))).max() > limits.DOCUMENT_BYTES:
        raise limits.too_large(chunk.places[int(sizes.argmax())])
    numeric = need == "target" or roles.target is not None
    targets = parse_targets(answers(roles.target), chunk.places, roles.target or "") if numeric else None
    groups = answers(roles.group) if roles.group else None
    labels = answers(None)
    if roles.label:
        labels = present(label_texts(list(map(column, with_repeats(names, roles.label)))), chunk.places, roles.label)
    if roles.filled_in:
        labels = pc.coalesce(labels, answers(roles.filled_in))
    if roles.verdict:
        labels = pc.if_else(pc.equal(filled(cells(roles.verdict), "accept"), string("accept")), labels, string(None))
    return Batch(texts, labels, targets, groups, chunk.table, chunk.places, roles)


def _empty(names: list[str]) -> TextBayesError:
    return TextBayesError(f"{', '.join(names[:3])}: there is nothing to read. It is empty, or has only a header.")
