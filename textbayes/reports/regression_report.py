"""A regression's evaluation as terminal text, and as the page that templates/regression.html draws.

`figures` is always the result of `RegressionEvaluation.to_dict`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from textbayes.files import PathLike
from textbayes.messages import printable
from textbayes.reports.page import render, write_page
from textbayes.reports.terminal import excerpt, paragraphs, table

MOST_DOTS = 2000
_MISSES_PRINTED = 5
_EXCERPT = 900


def regression_text(figures: Mapping[str, Any]) -> str:
    """The main figures and the largest errors."""
    misses = [
        (
            miss["place"] or f"position {miss['position']}",
            f"{miss['target']:.6g}",
            f"{miss['prediction']:.6g}",
            excerpt(miss["text"], 50),
        )
        for miss in figures["misses"][:_MISSES_PRINTED]
    ]
    return paragraphs(
        table(("documents", f"{figures['documents']:,}"), _headline(figures).items(), "<>"),
        _remarks(figures),
        table(("largest errors", "target", "predicted", "text"), misses, "<>><"),
    )


def save_regression_page(
    path: PathLike, figures: Mapping[str, Any], pairs: np.ndarray, inside: np.ndarray, explanations: Sequence[Any]
) -> None:
    """Write the page. `pairs` has each prediction and its target, and `inside` says whether its interval held.

    Dots and ticks are given as shares of the chart's side, which runs over the same numbers both ways.
    """
    ticks = _ticks(float(pairs.min()), float(pairs.max()))
    drawn = np.linspace(0, len(pairs) - 1, min(len(pairs), MOST_DOTS)).round().astype(int)
    shares = (pairs[drawn] - ticks[0]) / (ticks[-1] - ticks[0])
    page = render(
        "regression",
        looks_like="evaluation",
        result=figures,
        headline=_headline(figures),
        remarks=_remarks(figures),
        misses=list(zip(figures["misses"], explanations, strict=True)),
        dots=list(zip(shares.tolist(), inside[drawn].tolist(), strict=True)),
        ticks=[(place / (len(ticks) - 1), f"{tick:.6g}") for place, tick in enumerate(ticks)],
        percents=[(step / 5, f"{20 * step}%") for step in range(6)],
        shown=lambda text: printable(excerpt(text, _EXCERPT)),
    )
    write_page(page, path)


def _headline(figures: Mapping[str, Any]) -> dict[str, str]:
    """The main figures, by their names for a reader."""
    return {
        "R²": "undefined" if figures["r2"] is None else f"{figures['r2']:.3f}",
        "RMSE": f"{figures['rmse']:.4g}",
        "RMSE of the mean": f"{figures['baseline']:.4g}",
        "mean absolute error": f"{figures['mae']:.4g}",
        f"{100 * figures['level']:g}% intervals cover": f"{figures['coverage']:.1%}",
        "their mean width": f"{figures['width']:.4g}",
    }


def _remarks(figures: Mapping[str, Any]) -> list[str]:
    """What a reader of the figures should know."""
    lines = []
    if folds := figures["fold_rmses"]:
        lines.append(f"Cross-validated in {len(folds)} folds, with RMSE {min(folds):.4g} to {max(folds):.4g}.")
    if figures["unlabelled"]:
        lines.append(f"Left out for having no target: {figures['unlabelled']:,}.")
    if figures["no_known_word"]:
        lines.append(f"Given the training mean for having no known word: {figures['no_known_word']:,}.")
    return lines


def _ticks(low: float, high: float) -> np.ndarray:
    """At most eight round numbers, evenly spaced, from `low` or under to `high` or over."""
    least = max(high - low, 1e-9 * abs(high)) / 6 or 1.0
    power = 10 ** np.floor(np.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= least)
    first = np.floor(low / step)
    return step * np.arange(first, max(np.ceil(high / step), first + 1) + 1) + 0.0
