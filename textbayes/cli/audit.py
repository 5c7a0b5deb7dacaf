"""`textbayes audit`."""

from typing import Any

import click

from textbayes.cli.console import show
from textbayes.cli.options import as_json_text, data_options, encoder_option, files


@click.command()
@click.argument("data", nargs=-1)
@click.option("--test", multiple=True, metavar="DATA", help="Test documents, which should have no copy in DATA.")
@click.option("--label", metavar="COLUMN", help="Column of labels, by name or number.")
@click.option(
    "--top", type=click.IntRange(1), default=20, show_default=True, metavar="N", help="Suspect labels to print."
)
@click.option("--json", "as_json", is_flag=True, help="Print every finding and suspect as JSON.")
@encoder_option
@data_options
def audit(data: tuple[str, ...], test: tuple[str, ...], top: int, as_json: bool, **options: Any) -> None:
    """Find duplicates, leaks and likely wrong labels in training data."""
    from textbayes.api.auditing import audit_files

    found = audit_files(files(data), test=test, **options)
    show(as_json_text(found) if as_json else found.text(top))
