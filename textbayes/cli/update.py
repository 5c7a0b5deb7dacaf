"""`textbayes update`."""

from typing import Any

import click

from textbayes.cli.console import show
from textbayes.cli.options import as_json_text, data_options, files


@click.command()
@click.argument("model")
@click.argument("data", nargs=-1)
@click.option("-o", "--output", metavar="MODEL", help="The model file to write, in place of replacing MODEL.")
@click.option("--label", metavar="COLUMN", help="Column of labels, by name or number.")
@data_options
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def update(model: str, data: tuple[str, ...], output: str | None, as_json: bool, **reading: Any) -> None:
    """Add labelled documents to a naive Bayes model, without the documents that it learned from."""
    from textbayes.api.modelling import update_files

    result = update_files(model, files(data), output=output or model, **reading)
    show(as_json_text(result) if as_json else str(result))
