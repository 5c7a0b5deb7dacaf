"""How large an input may be. Each limit is far above real use; past it, reading stops at once."""

from textbayes.errors import TextBayesError

MB = 1 << 20

DOCUMENT_BYTES = 64 * MB
WHOLE_FILE_BYTES = 256 * MB
"""For what can't be streamed: one JSON value."""
WORKBOOK_BYTES = 1024 * MB
JSON_DEPTH = 100
COLUMNS = 20_000
CELLS = 20_000_000
"""In a worksheet or one batch, counting the empty ones."""
QUOTES = 8_000_000
"""In one row of a delimited file."""
PACKING_RATIO = 500
"""Deflate reaches 1,030 to 1 on one repeated byte. Text packs about 3 to 1, and very repetitive logs 50 to 1."""
PACKING_GRACE = 16 * MB


def too_large(place: object, what: str = "a document", limit: int = DOCUMENT_BYTES) -> TextBayesError:
    return TextBayesError(f"{place}: {what} is larger than the limit of {limit // MB} MB. Split it up.")


def check_packing(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(PACKING_GRACE, PACKING_RATIO * packed):
        raise TextBayesError(
            f"{name}: unpacks to more than the limit of {PACKING_RATIO} times its size. "
            "If you trust it, unpack it or save it as plain CSV first."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    if columns > COLUMNS:
        raise TextBayesError(f"{name}: {columns:,} columns are more than the limit of {COLUMNS:,}. Keep fewer.")
    if rows * columns > CELLS:
        raise TextBayesError(
            f"{name}: {rows:,} rows of {columns:,} columns are more than the limit of {CELLS:,} cells at a time. "
            "Delete the columns and stray cells that you don't need."
        )
