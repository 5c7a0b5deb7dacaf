"""The way in: DATA in any form, as batches of documents, as a plain table or as seed words."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa

from textbayes.datasets.arrays import TEXT, as_text, filled, flattened, is_blank
from textbayes.datasets.cells import merged_labels, present, to_batch
from textbayes.datasets.formats import Data, read_sources
from textbayes.datasets.json_tables import read_json
from textbayes.datasets.records import Batch, Chunk, Need, Places, ReadOptions, Roles
from textbayes.datasets.roles import MissingColumn, find_roles, name_key
from textbayes.errors import TextBayesError
from textbayes.files import extension
from textbayes.labels import label_key
from textbayes.messages import note

__all__ = ["Batch", "ReadOptions", "read", "read_batches", "read_seeds", "read_table"]

_CLASSES = {"label", "labels", "class", "classes", "category", "topic"}
_HEADINGS = {"seeds", "seedword", "seedwords", "words", "keyword", "keywords"}
_WORDS = _HEADINGS | {"seed", "word", "phrase", "term", "text"}  # These may be seeds too, so they make no header alone.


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
    return replace(batch, labels=merged_labels(batch.labels)) if need == "label" else batch


def read_table(data: Data, options: ReadOptions | None = None) -> Chunk:
    """Any table, and the place of each row. Every column is `large_string`, with "" for an empty cell."""
    sources = [(name, list(chunks)) for name, chunks in read_sources(data, options or ReadOptions(), "table")]
    if not (chunks := [chunk for _, found in sources for chunk in found]):
        raise _empty([name for name, _ in sources])
    table, places = Chunk.concat(chunks)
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
        batch = to_batch(chunk, fields, roles, need)
        if not warned and (empty := is_blank(batch.texts)).any():
            warned = True
            others = ", and it is not the only one" if empty.sum() > 1 else ""
            note(f"{batch.places[int(empty.argmax())]} has no text{others}.")
        if batch:
            yield batch
    if missing:
        raise missing


def _empty(names: list[str]) -> TextBayesError:
    return TextBayesError(f"{', '.join(names[:3])}: there is nothing to read. It is empty, or has only a header.")


def read_seeds(path: str) -> dict[str, Any]:
    """A JSON object from each class to its seeds, or a table of a class and a seed a row.

    The table may have a header, which may put the seed first. A cell may hold several seeds, with commas or
    semicolons between them.
    """
    found = read_json(path) if extension(path) == ".json" else None
    seeds = found if isinstance(found, dict) else _table_of_seeds(path)
    if not seeds:
        raise TextBayesError(f"{path} holds no seed words.")
    return seeds


def _table_of_seeds(path: str) -> dict[str, list[str]]:
    table, places = read_table(path, ReadOptions(header=False))
    if table.num_columns != 2:
        raise TextBayesError(
            f"{path}: a table of seeds has two columns, a class and a word or phrase, and this has {table.num_columns}."
        )
    rows = list(enumerate(zip(*(column.to_pylist() for column in table.columns), strict=True)))
    left, right = (re.sub(r"[\W_]", "", name_key(cell)) for cell in rows[0][1])
    if left in _CLASSES or right in _HEADINGS or (left in _WORDS and right in _CLASSES):
        del rows[0]
    else:
        left = name_key(table.column_names[0])
    seeds: dict[str, list[str]] = {}
    names: dict[str, str] = {}
    for number, cells in rows:
        label, words = (cell.strip() for cell in (cells[::-1] if left in _WORDS else cells))
        if words and not label:
            raise TextBayesError(f"{places[number]}: the seed {words!r} has no class.")
        if label:
            label = names.setdefault(label_key(label), label)
            seeds.setdefault(label, []).extend(filter(None, map(str.strip, re.split("[,;]", words))))
    return seeds
