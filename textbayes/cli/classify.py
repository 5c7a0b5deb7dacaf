"""`textbayes classify`."""

from typing import Any

import click

from textbayes.cli.options import abstention_options, data_options, files, saved_encoder_option


@click.command()
@click.argument("model")
@click.argument("data", nargs=-1)
@click.option("--top", type=click.IntRange(1), default=1, metavar="K", help="Give the K likeliest classes.")
@click.option("--explain", is_flag=True, help="Give the words for and against, which add up to the score.")
@click.option("--words", type=click.IntRange(1), metavar="N", help="Explain with N words a side, in place of 5.")
@abstention_options
@click.option("-o", "--output", metavar="FILE", help="Write here, in the format that the extension names.")
@click.option("--json", "json_lines", is_flag=True, help="Write a JSON object a document.")
@click.option("--scheduler", metavar="ADDRESS", help="Classify on the workers of this Dask scheduler.")
@saved_encoder_option
@data_options
def classify(model: str, data: tuple[str, ...], output: str | None, **options: Any) -> None:
    """Label documents. Without DATA, each line of standard input is one."""
    from textbayes.api.answering import classify_files

    classify_files(model, files(data), output=output or "-", **options)
