"""What the library tells its user while it works, through the `textbayes` logger."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

logger = logging.getLogger("textbayes")

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def note(message: str) -> None:
    """Something the user should know. It goes to standard error unless logging is set up otherwise."""
    logger.warning("%s", message, stacklevel=2)


@contextmanager
def without_repeated_notes(given: set[tuple[str, int]] | None = None) -> Iterator[None]:
    """Give each kind of note only the first time, though its figures may differ, as they do from fold to fold.

    A kind is the place in the code that gives it. The set `given` carries the kinds from one use to the next.
    """
    sources = set() if given is None else given

    def is_new(record: logging.LogRecord) -> bool:
        source = record.module, record.lineno
        is_repeat = record.levelno >= logging.WARNING and source in sources
        sources.add(source)
        return not is_repeat

    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)


@contextmanager
def without_notes() -> Iterator[None]:
    """Give no notes, as for a trial run on part of the data, whose notes would not be true of the whole."""

    def is_no_note(record: logging.LogRecord) -> bool:
        return record.levelno < logging.WARNING

    logger.addFilter(is_no_note)
    try:
        yield
    finally:
        logger.removeFilter(is_no_note)


def progress(stage: str) -> None:
    """The stage that long work has reached. Commands show it on a terminal."""
    logger.info("%s", stage)


def printable(text: str, *, lines: bool = False) -> str:
    """`text` with control characters spelled out, so that it can't steer a terminal. `lines` keeps line breaks."""
    return _CONTROL.sub(lambda found: found[0] if lines and found[0] == "\n" else ascii(found[0])[1:-1], text)


def counted(number: int, one: str, many: str = "") -> str:
    """As `1 copy` or `1,200 copies`."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def listed(names: Iterable[str], most: int = 5, separator: str = ", ") -> str:
    """The first few names, and how many more there are."""
    names = list(names)
    return separator.join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
