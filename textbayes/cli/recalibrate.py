"""`textbayes recalibrate`."""

from typing import Any

import click

from textbayes.cli.console import show
from textbayes.cli.options import as_json_text, files, saved_encoder_option
from textbayes.cli.update import revision_options


@click.command()
@revision_options
@saved_encoder_option
def recalibrate(model: str, data: tuple[str, ...], output: str | None, as_json: bool, **options: Any) -> None:
    """Set a model's probabilities, estimate and thresholds from a labelled random sample.

    DATA must be documents that the model was not trained on. Nothing is retrained.
    """
    from textbayes.api.modelling import recalibrate_files

    result = recalibrate_files(model, files(data), output=output or model, **options)
    show(as_json_text(result) if as_json else str(result))
