"""`textbayes inspect`."""

import click

from textbayes.cli.console import show
from textbayes.cli.options import as_json_text


@click.command()
@click.argument("model")
@click.option(
    "--top", type=click.IntRange(1), default=10, show_default=True, metavar="N", help="Words to show a class."
)
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
def inspect(model: str, top: int, as_json: bool) -> None:
    """Show a model's settings, classes and most telling words."""
    from textbayes.api.modelling import inspect

    found = inspect(model, top=top)
    show(as_json_text(found) if as_json else str(found))
