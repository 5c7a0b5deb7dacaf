"""`textbayes predict`."""

from typing import Any

import click

from textbayes.cli.options import data_options, read_options
from textbayes.cli.outputs import check_table_output


def interval_level(context: click.Context, option: click.Parameter, level: float | None) -> float | None:
    if level is not None and not 0 < level < 1:
        raise click.BadParameter(f"{level:g} is not between 0 and 1. For 90% intervals, give 0.9.")
    return level


@click.command()
@click.argument("model")
@click.argument("data", nargs=-1)
@click.option(
    "--interval", type=float, callback=interval_level, metavar="P", help="Add bounds of this probability, such as 0.9."
)
@click.option(
    "--explain", is_flag=True, help="Give the words that raise and lower each prediction, which add up to it."
)
@click.option("--words", type=click.IntRange(1), metavar="N", help="Explain with N words a side, in place of 5.")
@click.option("-o", "--output", metavar="FILE", help="Write here, in the format that the extension names.")
@click.option("--json", "as_json", is_flag=True, help="Write a JSON object a document.")
@data_options
def predict(
    model: str,
    data: tuple[str, ...],
    interval: float | None,
    explain: bool,
    words: int | None,
    output: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Give each document a number. Without DATA, each line of standard input is one."""
    from textbayes.datasets.reading import Batch, read_batches
    from textbayes.datasets.writing import append_columns, holds_lists, write_table
    from textbayes.models import model_file
    from textbayes.models.explanation import WORDS
    from textbayes.reports.predictions import prediction_columns

    check_table_output(output, [model, *(data or ["-"])])
    regressor = model_file.load(model, "regressor")
    nested = holds_lists(output, as_json)
    words = words or (WORDS if explain else None)

    def answered(batch: Batch) -> Any:
        return append_columns(batch.table, prediction_columns(regressor, batch.texts, interval, words, nested))

    write_table(map(answered, read_batches(data, read_options(regressor, **reading))), output, json_lines=as_json)
