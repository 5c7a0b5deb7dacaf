"""`textbayes classify`."""

from typing import Any

import click

from textbayes.cli.options import data_options, read_options
from textbayes.cli.outputs import check_table_output


@click.command()
@click.argument("model")
@click.argument("data", nargs=-1)
@click.option("--top", type=click.IntRange(1), default=1, metavar="K", help="Give the K likeliest classes.")
@click.option("--explain", is_flag=True, help="Give the words for and against, which add up to the score.")
@click.option("--words", type=click.IntRange(1), metavar="N", help="Explain with N words a side, in place of 5.")
@click.option(
    "--min-precision", type=float, metavar="P", help="Abstain unless held-out evidence supports this precision."
)
@click.option("-o", "--output", metavar="FILE", help="Write here, in the format that the extension names.")
@click.option("--json", "as_json", is_flag=True, help="Write a JSON object a document.")
@click.option("--scheduler", metavar="ADDRESS", help="Classify on the workers of this Dask scheduler.")
@data_options
def classify(
    model: str,
    data: tuple[str, ...],
    top: int,
    explain: bool,
    words: int | None,
    min_precision: float | None,
    output: str | None,
    as_json: bool,
    scheduler: str | None,
    **reading: Any,
) -> None:
    """Label documents. Without DATA, each line of standard input is one."""
    from textbayes.datasets.reading import read_batches
    from textbayes.datasets.writing import holds_lists, write_table
    from textbayes.models import model_file
    from textbayes.models.abstention import thresholds
    from textbayes.models.explanation import WORDS
    from textbayes.reports.answers import AnswerTable

    check_table_output(output, [model, *(data or ["-"])])
    classifier = model_file.load(model, "classifier")
    answers = AnswerTable(
        classifier,
        top,
        least=None if min_precision is None else thresholds(classifier, min_precision),
        words=words or (WORDS if explain else None),
        nested=holds_lists(output, as_json),
    )
    options = read_options(classifier, **reading)
    if scheduler is None:
        answered: Any = map(answers.answered, read_batches(data, options))
    else:
        from textbayes.corpus.distributed import map_files

        answered = map_files(answers.answered, data, options, scheduler)
    write_table(answers.tables(answered), output, json_lines=as_json)
