"""`textbayes update`."""

from typing import Any

import click

from textbayes.cli.console import show
from textbayes.cli.options import Command, as_json_text, data_options, files


def revision_options(command: Command) -> Command:
    """Give a command that revises a MODEL with labelled DATA its arguments and options."""
    model, data = click.argument("model"), click.argument("data", nargs=-1)
    output = click.option(
        "-o", "--output", metavar="MODEL", help="The model file to write, in place of replacing MODEL."
    )
    label = click.option("--label", metavar="COLUMN", help="Column of labels, by name or number.")
    as_json = click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
    return model(data(output(label(data_options(as_json(command))))))


@click.command()
@revision_options
def update(model: str, data: tuple[str, ...], output: str | None, as_json: bool, **reading: Any) -> None:
    """Add labelled documents to a naive Bayes model, without the documents that it learned from."""
    from textbayes.api.modelling import update_files

    result = update_files(model, files(data), output=output or model, **reading)
    show(as_json_text(result) if as_json else str(result))
