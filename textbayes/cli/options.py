"""The options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def data_options(command: Command) -> Command:
    """Give a command the arguments `text`, `encoding` and `header`, named as `ReadOptions` takes them."""
    text = click.option(
        "--text", multiple=True, metavar="COLUMN", help="Column of text, by name or number. Repeat it to join several."
    )
    encoding = click.option("--encoding", default="utf-8", show_default=True, metavar="NAME", help="Encoding of DATA.")
    header = click.option(
        "--no-header", "header", flag_value=False, default=True, help="The first row is data, not column names."
    )
    return text(encoding(header(command)))


def read_options(model: Any, **typed: Any) -> Any:
    """How to read DATA: as typed, and otherwise by the columns that `model`, if it is one, was trained on."""
    from textbayes.datasets.records import ReadOptions, Roles

    kept = model.training.settings if hasattr(model, "training") else getattr(model, "summary", {})
    return ReadOptions(**typed, usual=Roles.recalled(kept))


def number_or_name(text: str) -> float | str:
    """A setting, such as a prior, that is typed as a number or by its name."""
    try:
        return float(text)
    except ValueError:
        return text
