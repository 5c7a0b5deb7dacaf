"""A file of the names of classes, with or without their descriptions."""

import re
from collections.abc import Sequence
from typing import Any

from textbayes.datasets.reading import read_json, read_table
from textbayes.datasets.records import ReadOptions, is_unnamed
from textbayes.datasets.roles import name_key
from textbayes.datasets.streams import text_blocks
from textbayes.errors import TextBayesError
from textbayes.files import TABLES, extension

_NAMES = ("label", "labels", "class", "classes", "category", "categories", "intent", "intents", "topic", "topics")
_NAME_HEADINGS = (*_NAMES, "name", "names", *(f"{word}name" for word in _NAMES))
_DESCRIPTION_HEADINGS = ("description", "descriptions", "desc", "definition", "meaning")
_BULLET = re.compile(r"^[-*•]\s+")
_DESCRIBED = re.compile(r"\t+|:\s+")


def read_classes(path: str) -> dict[Any, Any]:
    """Return each class's description, or "", from JSON, a table, or text with a name a line."""
    options, kind = ReadOptions(header=False), extension(path)
    if kind == ".json":
        classes = _from_json(read_json(path, options), path)
    elif kind in TABLES:
        table, _ = read_table(path, options)
        rows = [list(row) for row in zip(*(column.to_pylist() for column in table.columns), strict=True)]
        has_keys = not all(map(is_unnamed, table.column_names))
        classes = _from_rows([table.column_names, *rows] if has_keys else rows, path, has_keys)
    else:
        lines = b"".join(text_blocks(path, options)).decode().splitlines()
        classes = _from_rows([_DESCRIBED.split(_BULLET.sub("", line.strip()), maxsplit=1) for line in lines], path)
    if not classes:
        raise TextBayesError(f"{path} names no classes.")
    return classes


def _from_json(value: Any, path: str) -> dict[Any, Any]:
    """An object from names to descriptions, a list of names, or a list of records. One key may hold any of them."""
    if isinstance(value, dict) and len(value) == 1 and isinstance(inner := next(iter(value.values())), list | dict):
        value = inner
    if isinstance(value, dict):
        return value
    if isinstance(value, list) and all(isinstance(item, str | int) for item in value):
        return dict.fromkeys(value, "")
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        keys = list(dict.fromkeys(key for record in value for key in record))
        rows = [["" if record.get(key) is None else str(record[key]) for key in keys] for record in value]
        return _from_rows([keys, *rows], path, has_header=True)
    raise TextBayesError(f'{path} must hold a list of names, or descriptions as in {{"billing": "charges, refunds"}}.')


def _from_rows(rows: Sequence[Sequence[str]], path: str, has_header: bool = False) -> dict[str, str]:
    """Without a header, a row is a name and perhaps a description. With one, other columns are ignored."""
    rows = [[cell.strip() for cell in row] for row in rows if any(map(str.strip, row))]
    if not rows:
        return {}
    headings = [re.sub(r"[\W_]", "", name_key(cell)) for cell in rows[0]]
    named, described = _column(headings, _NAME_HEADINGS), _column(headings, _DESCRIPTION_HEADINGS)
    if has_header or named is not None or (described is not None and len(headings) > 1):
        rows = rows[1:]
    if named is None and len(headings) > 2:
        raise TextBayesError(
            f"{path} has {len(headings)} columns. Head the one of names `class`, and any of descriptions `description`."
        )
    if named is None:
        named = 1 if described == 0 and len(headings) > 1 else 0
    if described is None and len(headings) <= 2:
        described = 1 - named

    classes: dict[str, str] = {}
    for row in rows:
        cells: dict[int | None, str] = dict(enumerate(row))
        name, description = cells.get(named, ""), cells.get(described, "")
        if not name:
            raise TextBayesError(f"{path}: the row {', '.join(filter(None, row))!r} has no name of a class.")
        classes[name] = f"{classes.get(name, '')} {description}".strip()
    return classes


def _column(headings: list[str], wanted: Sequence[str]) -> int | None:
    return next((headings.index(heading) for heading in wanted if heading in headings), None)
