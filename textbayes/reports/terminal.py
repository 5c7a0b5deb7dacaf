"""Plain-text tables in which users' text is safe to print."""

import unicodedata
from collections.abc import Iterable, Sequence

from textbayes.messages import printable


def table(header: Sequence[str], rows: Iterable[Sequence[object]], align: str) -> list[str]:
    """The lines of a table. `align` has "<" or ">" for each column."""
    cells = [[printable(str(cell)) for cell in row] for row in [header, *rows]]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(_padded, row, widths, align)).rstrip() for row in cells]


def excerpt(text: str, length: int = 70) -> str:
    """The start of a document, on one line."""
    line = " ".join(text[: 20 * length].split())
    return line if len(line) <= length else line[: length - 3].rstrip() + "..."


def paragraphs(*blocks: Iterable[str]) -> str:
    """Blocks of lines, with an empty line between those that have any."""
    return "\n\n".join(filter(None, ("\n".join(map(printable, block)) for block in blocks)))


def _padded(cell: str, width: int, side: str) -> str:
    spaces = " " * (width - _width(cell))
    return cell + spaces if side == "<" else spaces + cell


def _width(text: str) -> int:
    """The columns of a terminal that `text` takes: two for a wide character, none for a mark."""
    return sum((unicodedata.category(c) not in ("Mn", "Me")) + (unicodedata.east_asian_width(c) in "WF") for c in text)
