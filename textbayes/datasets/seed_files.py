"""A file of seed words."""

import re
from typing import Any

from textbayes.datasets.reading import read_json, read_table
from textbayes.datasets.records import ReadOptions
from textbayes.datasets.roles import name_key
from textbayes.errors import TextBayesError
from textbayes.files import extension
from textbayes.labels import label_key

_CLASSES = {"label", "labels", "class", "classes", "category", "topic"}
_HEADINGS = {"seeds", "seedword", "seedwords", "words", "keyword", "keywords"}
_WORDS = _HEADINGS | {"seed", "word", "phrase", "term", "text"}  # These may be seeds too, so they make no header alone.


def read_seeds(path: str) -> dict[str, Any]:
    """A JSON object from each class to its seeds, or a table of a class and a seed a row.

    The table may have a header, which may put the seed first. A cell may hold several seeds, with commas or
    semicolons between them.
    """
    options = ReadOptions(header=False)
    if extension(path) == ".json" and isinstance(found := read_json(path, options), dict):
        seeds = found
    else:
        seeds = _from_table(path, options)
    if not seeds:
        raise TextBayesError(f"{path} holds no seed words.")
    return seeds


def _from_table(path: str, options: ReadOptions) -> dict[str, list[str]]:
    table, places = read_table(path, options)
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
