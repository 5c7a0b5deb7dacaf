"""`textbayes suggest`."""

from typing import Any

import click

from textbayes.cli.options import data_options, read_options
from textbayes.cli.outputs import check_table_output


@click.command()
@click.argument("data", nargs=-1)
@click.option(
    "--model", metavar="MODEL", help="Look where this model is unsure. By default one is fitted to any labels."
)
@click.option("-n", "count", type=int, default=20, show_default=True, help="How many documents to suggest.")
@click.option("--label", metavar="COLUMN", help="Column of labels, by name or number.")
@click.option("-o", "--output", metavar="FILE", help="Write here, in the format that the extension names.")
@click.option("--json", "as_json", is_flag=True, help="Write a JSON object a document.")
@data_options
def suggest(
    data: tuple[str, ...], model: str | None, count: int, output: str | None, as_json: bool, **reading: Any
) -> None:
    """Pick the documents most worth labelling next.

    The result is their rows, best first, with an empty label to fill in before handing the table to `train`.
    Include the files that you have labelled in DATA, so that their documents don't come up again.
    """
    from textbayes.datasets.reading import read
    from textbayes.datasets.writing import write_table
    from textbayes.models import model_file
    from textbayes.reports.suggestions import check_unlabelled, worksheet

    check_table_output(output, [*(data or ["-"]), *filter(None, [model])], ["position"])
    check_unlabelled(output)
    classifier = None if model is None else model_file.load(model, "classifier")
    options = read_options(classifier, **reading, labels="sought")
    write_table([worksheet(read(data, options), options.usual.label, classifier, count)], output, json_lines=as_json)
