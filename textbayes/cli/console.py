"""Notes and progress on standard error."""

import logging
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from textbayes.files import standard_output
from textbayes.messages import logger, printable


class _Handler(logging.Handler):
    """A note is a line. Progress is one line, on a terminal only, that the next message overwrites."""

    showing = False

    def emit(self, record: logging.LogRecord) -> None:
        self.clear()
        if record.levelno >= logging.WARNING:
            click.echo(printable(record.getMessage(), lines=True), err=True)
        elif sys.stderr.isatty():
            line = f"{printable(record.getMessage())} ..."[: shutil.get_terminal_size().columns - 1]
            click.echo(line, err=True, nl=False)
            self.showing = True

    def clear(self) -> None:
        if self.showing:
            click.echo("\r\x1b[K", err=True, nl=False)
            self.showing = False


_handler = _Handler()


@contextmanager
def showing_messages() -> Iterator[None]:
    """Show the library's notes and progress while a command runs."""
    level = logger.level
    logger.addHandler(_handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        _handler.clear()
        logger.removeHandler(_handler)
        logger.setLevel(level)


def show(result: str) -> None:
    """Print a result on standard output, in place of the progress line."""
    _handler.clear()
    click.echo(result, standard_output())
