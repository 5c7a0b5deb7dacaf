"""`textbayes train`."""

from typing import Any

import click

from textbayes.cli.console import show
from textbayes.cli.options import data_options, number_or_name


def _count_or_fraction(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    return 1 if value == 1 else value  # The float 1.0 would mean all documents.


def model_options(command: Any) -> Any:
    """Give a command the fields of `Options`. Each is None unless it was typed; `typed` picks out the rest."""
    options = [
        click.option(
            "--method",
            metavar="NAME",
            help="auto (the default), multinomial, complement, bernoulli, tan, tan-forest or boosted.",
        ),
        click.option(
            "--ngrams", type=int, metavar="N", help="The most words in a feature. Chosen from the data by default."
        ),
        click.option("--char-ngrams", type=int, metavar="N", help="Add pieces of words of this length as features."),
        click.option("--alpha", type=number_or_name, metavar="A", help="Pseudo-count: a number, uniform or jeffreys."),
        click.option("--weighting", metavar="NAME", help="counts, binary or tfidf. Chosen from the data by default."),
        click.option("--no-calibrate", "calibrate", flag_value=False, default=None, help="Give raw probabilities."),
        click.option("--stem", metavar="LANGUAGE", help="Reduce words to their Snowball stems."),
        click.option("--stop-words", metavar="LANGUAGE", help="Ignore this language's function words."),
        click.option(
            "--min-df",
            type=float,
            callback=_count_or_fraction,
            metavar="N",
            help="Ignore features in fewer documents than this.",
        ),
        click.option("--max-features", type=int, metavar="N", help="Keep only this many features."),
        click.option("--seeds", metavar="FILE", help="Words that mark each class: JSON, or a table of class and word."),
        click.option("--em", metavar="KIND", help="auto (the default), guarded, off, or Nigam's basic or lambda."),
        click.option("--em-weight", type=float, metavar="W", help="Nigam's EM: the weight of an unlabelled document."),
        click.option("--em-components", type=int, metavar="N", help="Nigam's EM: mixture components a class."),
        click.option("--em-rounds", type=int, metavar="N", help="Nigam's EM: the most rounds."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def typed(settings: dict[str, Any]) -> dict[str, Any]:
    if settings.get("seeds") is not None:
        from textbayes.datasets.seed_files import read_seeds
        from textbayes.text.seeds import seed_lists

        settings = settings | {"seeds": seed_lists(read_seeds(settings["seeds"]))}
    return {name: value for name, value in settings.items() if value is not None}


@click.command()
@click.argument("data", nargs=-1)
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option("--label", metavar="COLUMN", help="Column of labels, by name or number.")
@click.option("--target", metavar="COLUMN", help="Column of numbers to predict, in place of labels.")
@click.option("--unlabeled", "--unlabelled", multiple=True, metavar="DATA", help="More documents; labels are ignored.")
@click.option("--scheduler", metavar="ADDRESS", help="Count on the workers of this Dask scheduler.")
@data_options
@model_options
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def train(
    data: tuple[str, ...],
    output: str,
    label: str | None,
    target: str | None,
    unlabeled: tuple[str, ...],
    scheduler: str | None,
    text: tuple[str, ...],
    encoding: str,
    header: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Learn a model from labelled documents. Rows with an empty label are learned from as unlabelled."""
    import json

    from textbayes.corpus.sources import train_on_files
    from textbayes.datasets.records import ReadOptions
    from textbayes.files import check_output
    from textbayes.messages import note
    from textbayes.models import model_file
    from textbayes.models.options import Options
    from textbayes.reports.training import training_summary, training_text, training_warnings

    check_output(output, [*(data or ["-"]), *unlabeled, *filter(None, [settings["seeds"]])], "model")
    reading = ReadOptions(text=text, label=label, target=target, encoding=encoding, header=header)
    if target is not None:
        if label is not None or unlabeled or scheduler is not None:
            raise click.UsageError("--label, --unlabeled and --scheduler are for classes, and can't go with --target.")
        return _train_regressor(data, reading, Options(**typed(settings)), output, as_json)
    model = train_on_files(data, unlabeled, reading, Options(**typed(settings)), scheduler)
    model_file.save(model, output)
    show(json.dumps(training_summary(model)) if as_json else training_text(model, output))
    for warning in training_warnings(model):
        note(warning)


def _train_regressor(data: tuple[str, ...], reading: Any, options: Any, output: str, as_json: bool) -> None:
    import json

    from textbayes.models import model_file
    from textbayes.reports.regression import regression_summary, regression_text
    from textbayes.training.regression import train_regressor_on_files

    model = train_regressor_on_files(data, reading, options)
    model_file.save(model, output)
    show(json.dumps(regression_summary(model)) if as_json else regression_text(model, output))
