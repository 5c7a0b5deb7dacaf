"""`textbayes inspect`."""

import click

from textbayes.cli.console import show


@click.command()
@click.argument("model")
@click.option(
    "--top", type=click.IntRange(1), default=10, show_default=True, metavar="N", help="Words to show a class."
)
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
def inspect(model: str, top: int, as_json: bool) -> None:
    """Show a model's settings, classes and most telling words."""
    import json

    from textbayes.models import model_file
    from textbayes.reports.inspection import inspect, inspection_text

    loaded = model_file.load(model)
    show(json.dumps(inspect(loaded, top=top)) if as_json else inspection_text(loaded, top))
