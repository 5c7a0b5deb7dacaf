"""What a text regression learned, and how well it expects to do."""

from dataclasses import asdict
from typing import Any

import numpy as np

from textbayes.models.regressor import Regressor, largest
from textbayes.reports.terminal import paragraphs, settings_line, table


def regression_summary(model: Regressor) -> dict[str, Any]:
    training = model.training
    return {
        "method": "regression",
        "documents": training.documents,
        "target": {
            "column": model.target,
            "lowest": training.lowest,
            "highest": training.highest,
            "mean": model.line.level,
            "std": model.line.spread**0.5,
        },
        "features": len(model.vocabulary),
        "ngrams": int(model.vocabulary.lengths().max(initial=1)),
        "penalty": training.penalty,
        "options": training.options,
        "estimate": model.estimate(),
    }


def regression_lines(model: Regressor) -> list[str]:
    summary = regression_summary(model)
    target = summary["target"]
    return [
        f"Read {summary['documents']:,} documents, with targets from {target['lowest']:.6g} to "
        f"{target['highest']:.6g}: mean {target['mean']:.6g}, deviation {target['std']:.4g}.",
        f"Bayesian linear regression: {summary['features']:,} features; n-grams up to {summary['ngrams']}; "
        f"penalty {summary['penalty']:.3g}.",
        _expectation(summary["estimate"]),
    ]


def regression_text(model: Regressor, path: str) -> str:
    return paragraphs([*regression_lines(model), f"Saved {path}."])


def inspect_regressor(model: Regressor, top: int) -> dict[str, Any]:
    """The summary, with the `top` features on each side whose weights lie the most deviations from zero."""
    line = model.line
    chosen = largest(line.weights / np.sqrt(np.maximum(line.doubts, np.finfo(float).tiny)), top)
    weights, stds = line.weights[chosen].tolist(), np.sqrt(line.noise * line.doubts[chosen]).tolist()
    terms = [
        {"text": text, "weight": w, "std": std} for text, w, std in zip(model.names(chosen), weights, stds, strict=True)
    ]
    raising = sum(weight > 0 for weight in weights)
    return regression_summary(model) | {
        "tokenizer": asdict(model.vocabulary.tokenizer),
        "words_up": terms[:raising],
        "words_down": terms[raising:],
    }


def regressor_inspection_text(model: Regressor, top: int) -> str:
    found = inspect_regressor(model, top)

    def side(title: str, terms: list[dict[str, Any]]) -> list[str]:
        rows = [(term["text"], f"{term['weight']:+.3g}", f"{term['std']:.2g}") for term in terms]
        return table((title, "weight", "deviation"), rows, "<>>") if rows else []

    return paragraphs(
        [*regression_lines(model), settings_line(found)],
        side("most surely raises it", found["words_up"]),
        side("most surely lowers it", found["words_down"]),
    )


def _expectation(estimate: dict[str, Any] | None) -> str:
    if estimate is None:
        return "How well it predicts is unknown, as every document has the same text."
    if estimate["r2"] is None:
        return "Every target is the same, so every prediction will be too."
    advice = "" if estimate["r2"] > 0 else " That is no better than guessing the mean; more documents may help."
    return (
        f"Expected on new documents like these: R² {estimate['r2']:.3f}, RMSE {estimate['rmse']:.4g} "
        f"(from {estimate['documents']:,} held out).{advice}"
    )
