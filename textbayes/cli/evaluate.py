"""`textbayes evaluate`."""

from typing import Any

import click

from textbayes.cli.console import show
from textbayes.cli.options import abstention_options, as_json_text, data_options, files
from textbayes.cli.predict import interval_level
from textbayes.cli.train import model_options, typed


@click.command()
@click.argument("paths", nargs=-1, metavar="[MODEL] DATA...")
@click.option("--folds", type=click.IntRange(2), metavar="K", help="Cross-validate in K folds, in place of a MODEL.")
@click.option("--group", metavar="COLUMN", help="Keep rows that share a value in this column in one fold.")
@click.option("--date", metavar="COLUMN", help="Column of dates: each fold is a period, predicted from earlier ones.")
@click.option("--label", metavar="COLUMN", help="Column of labels, by name or number.")
@click.option("--target", metavar="COLUMN", help="Column of numbers. A MODEL remembers the one it learned from.")
@click.option(
    "--interval", type=float, callback=interval_level, metavar="P", help="Test intervals of this probability, not 0.9."
)
@abstention_options
@click.option("--report", metavar="PAGE.html", help="Write a page with charts and the worst mistakes.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@data_options
@model_options
def evaluate(paths: tuple[str, ...], folds: int | None, as_json: bool, **options: Any) -> None:
    """Test a model on documents with labels or numbers.

    With --folds there is no MODEL: a model is trained for each fold, with any of the options of train.
    With --min-precision or --min-probability, it also shows what abstaining achieves.
    """
    from inspect import signature

    from textbayes.api.testing import cross_validate_files, evaluate_files

    options = typed(options)
    if folds:
        result = cross_validate_files(files(paths), folds=folds, **options)
    elif not paths:
        raise click.UsageError("Give a MODEL and DATA, or --folds K and DATA.")
    elif options.keys() - signature(evaluate_files).parameters.keys():
        raise click.UsageError("--date, --group and the options of training need --folds. A MODEL is tested as it is.")
    else:
        result = evaluate_files(paths[0], files(paths[1:]), **options)
    show(as_json_text(result) if as_json else str(result))
