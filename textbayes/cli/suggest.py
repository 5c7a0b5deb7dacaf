"""`textbayes suggest`."""

from typing import Any

import click

from textbayes.cli.options import data_options, encoder_option, files


@click.command()
@click.argument("data", nargs=-1)
@click.option(
    "--model", metavar="MODEL", help="Look where this model is unsure. By default one is fitted to any labels."
)
@click.option("-n", type=int, default=20, show_default=True, help="How many documents to suggest.")
@click.option("--label", metavar="COLUMN", help="Column of labels, by name or number.")
@click.option("-o", "--output", metavar="FILE", help="Write here, in the format that the extension names.")
@click.option("--json", "json_lines", is_flag=True, help="Write a JSON object a document.")
@encoder_option
@data_options
def suggest(data: tuple[str, ...], output: str | None, **options: Any) -> None:
    """Pick the documents most worth labelling next.

    The result is their rows, best first, with an empty label to fill in before handing the table to `train`.
    Include the files that you have labelled in DATA, so that their documents don't come up again.
    """
    from textbayes.api.suggesting import suggest_files

    suggest_files(files(data), output=output or "-", **options)
