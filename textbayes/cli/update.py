"""`textbayes update`."""

import click

from textbayes.cli.console import show
from textbayes.cli.options import data_options, read_options


@click.command()
@click.argument("model")
@click.argument("data", nargs=-1)
@click.option("-o", "--output", metavar="MODEL", help="The model file to write, in place of replacing MODEL.")
@click.option("--label", metavar="COLUMN", help="Column of labels, by name or number.")
@data_options
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def update(
    model: str,
    data: tuple[str, ...],
    output: str | None,
    label: str | None,
    text: tuple[str, ...],
    encoding: str,
    header: bool,
    as_json: bool,
) -> None:
    """Add labelled documents to a naive Bayes model, without the documents that it learned from."""
    import json

    from textbayes.corpus.sources import update_on_files
    from textbayes.files import check_output, locked
    from textbayes.models import model_file
    from textbayes.reports.training import update_summary, update_text

    output = output or model
    check_output(output, data or ["-"], "model")
    with locked(output):
        old = model_file.load(model, "classifier")
        new = update_on_files(old, data, read_options(old, text=text, label=label, encoding=encoding, header=header))
        model_file.save(new, output)
    show(json.dumps(update_summary(old, new)) if as_json else update_text(old, new, output))
