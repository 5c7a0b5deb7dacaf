"""`textbayes evaluate`."""

from typing import Any

import click

from textbayes.cli.console import show
from textbayes.cli.options import data_options, read_options
from textbayes.cli.predict import interval_level
from textbayes.cli.train import model_options, typed


@click.command()
@click.argument("paths", nargs=-1, metavar="[MODEL] DATA...")
@click.option("--folds", type=click.IntRange(2), metavar="K", help="Cross-validate in K folds, in place of a MODEL.")
@click.option("--group", metavar="COLUMN", help="Keep rows that share a value in this column in one fold.")
@click.option("--label", metavar="COLUMN", help="Column of labels, by name or number.")
@click.option("--target", metavar="COLUMN", help="Column of numbers. A MODEL remembers the one it learned from.")
@click.option(
    "--interval", type=float, callback=interval_level, metavar="P", help="Test intervals of this probability, not 0.9."
)
@click.option("--min-precision", type=float, metavar="P", help="Also show what abstaining for this precision achieves.")
@click.option("--report", metavar="PAGE.html", help="Write a page with charts and the worst mistakes.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@data_options
@model_options
def evaluate(
    paths: tuple[str, ...],
    folds: int | None,
    group: str | None,
    label: str | None,
    target: str | None,
    interval: float | None,
    min_precision: float | None,
    report: str | None,
    as_json: bool,
    text: tuple[str, ...],
    encoding: str,
    header: bool,
    **settings: Any,
) -> None:
    """Test a model on documents with labels or numbers.

    With --folds there is no MODEL: a model is trained for each fold, with any of the options of train.
    """
    import json

    from textbayes.files import check_output
    from textbayes.models import model_file
    from textbayes.models.options import Options
    from textbayes.models.regressor import Regressor
    from textbayes.reports.evaluation import cross_validate_files, evaluate_files
    from textbayes.reports.regression_evaluation import evaluate_regression_files

    if not folds and not paths:
        raise click.UsageError("Give a MODEL and DATA, or --folds K and DATA.")
    if not folds and (group or typed(settings)):
        raise click.UsageError("--group and the options of training need --folds. A MODEL is tested as it is.")
    data = paths if folds else paths[1:]
    check_output(report, paths if data else [*paths, "-"], "report")
    model: Any = Options(**typed(settings)) if folds else model_file.load(paths[0], "regressor" if target else None)
    reading = read_options(model, text=text, label=label, target=target, group=group, encoding=encoding, header=header)
    result: Any
    if target or isinstance(model, Regressor):
        if label or min_precision is not None:
            raise click.UsageError("--label and --min-precision are for classes. For numbers, use --target.")
        result = evaluate_regression_files(model, data, reading, folds, interval)
    elif interval:
        raise click.UsageError("--interval is for numbers, and needs --target or a MODEL that was trained with it.")
    elif folds:
        result = cross_validate_files(model, data, reading, folds, min_precision)
    else:
        result = evaluate_files(model, data, reading, min_precision)
    if report:
        result.save_report(report)
    show(json.dumps(result.to_dict()) if as_json else str(result))
