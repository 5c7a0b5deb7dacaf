"""`textbayes predict`."""

from typing import Any

import click

from textbayes.cli.options import data_options, files, saved_encoder_option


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
@click.option("--json", "json_lines", is_flag=True, help="Write a JSON object a document.")
@saved_encoder_option
@data_options
def predict(model: str, data: tuple[str, ...], output: str | None, **options: Any) -> None:
    """Give each document a number. Without DATA, each line of standard input is one."""
    from textbayes.api.answering import predict_files

    predict_files(model, files(data), output=output or "-", **options)
