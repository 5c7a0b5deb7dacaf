"""Cells that hold several labels."""

import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

_COLLECTION_START = r"""^(\[['"\]]|\{['"])"""
"""How a list or a mapping of labels starts when it is written as text, by JSON or by Python."""

_OUTSIDE_BRACKETS = r"(?![^()]{0,100}\))"
_STRONG_SEPARATOR = re.compile(rf"(?:[|;；]|(?<=\w)#(?=[^\W\d])){_OUTSIDE_BRACKETS}")
_COMMA = re.compile(rf"[,，、]{_OUTSIDE_BRACKETS}")
_PATH_OR_NUMBER = re.compile(r".*\s[>›»]\s.*|.*\w>\w.*|\s*[-+]?\d+,\d+\s*", re.S)


def split_labels(cell: Any) -> list[Any]:
    """The labels in a cell, each once, in the cell's order.

    A cell may be a collection, as `held_labels` reads it, or text with `|`, `;`, `#` or else commas between its labels.
    Commas do not part a number such as `1,5`, a path such as `Home > Arts, Crafts > Glue`, or what is in brackets.
    """
    cell = _parsed(cell)
    if not isinstance(cell, str):
        return list(dict.fromkeys(held_labels(cell)))
    parts = _STRONG_SEPARATOR.split(cell)
    if len(parts) == 1 and not _PATH_OR_NUMBER.fullmatch(cell):
        parts = _COMMA.split(cell)
    return list(dict.fromkeys(filter(None, map(str.strip, parts))))


def held_labels(cell: Any) -> list[Any]:
    """The items of a list, or the keys that have the highest score in a mapping. Any other value is one label.

    Lists and mappings may be nested, or written as text. A score must be above 0 to give a label.
    """
    cell = _parsed(cell)
    if isinstance(cell, list | tuple):
        return [label for item in cell for label in held_labels(item)]
    if not isinstance(cell, Mapping):
        return [] if cell is None else [cell]
    if not all(isinstance(score, int | float | None) for score in cell.values()):
        return [json.dumps(cell, ensure_ascii=False, default=str)]
    best = max(score or 0 for score in [0, *cell.values()])
    return [label for label, score in cell.items() if best and score == best]


def _parsed(cell: Any) -> Any:
    if isinstance(cell, str) and re.match(_COLLECTION_START, cell):
        for parse in json.loads, ast.literal_eval:
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if isinstance(value := parse(cell), list | dict):
                    return value
    return cell
