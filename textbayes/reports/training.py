"""What training read, what it chose, and how well it expects to do."""

import re
from typing import Any

import numpy as np

from textbayes.messages import counted, listed
from textbayes.models.classifier import Classifier
from textbayes.models.options import Options
from textbayes.reports.terminal import paragraphs

_PLACEHOLDER = re.compile(
    r"[-\u2013\u2014_.?]+|#?n/?a|nan|none|null|tbd|todo|unknown|unlabell?ed|\(?blank\)?", re.IGNORECASE
)


def training_summary(model: Classifier) -> dict[str, Any]:
    summary = dict(model.summary)
    sizes = summary.pop("class_sizes")
    return summary | {
        "classes": dict(zip(map(str, model.labels), sizes, strict=True)),
        "features": len(model.vocabulary),
        "ngrams": int(model.vocabulary.lengths().max(initial=1)),
        "estimate": model.evidence.estimate() if model.evidence else None,
        "baseline": _baseline(model),
        "warnings": training_warnings(model),
    }


def training_warnings(model: Classifier) -> list[str]:
    """Signs that the model is of no use, whatever its accuracy."""
    sizes, warnings = model.summary["class_sizes"], []
    commonest, labelled = model.labels[sizes.index(max(sizes))], sum(sizes)
    if 2 * sizes.count(1) > labelled:
        warnings.append(
            f"Nearly every label is different: {sizes.count(1):,} of {labelled:,} occur only once. Check that --label "
            "names the right column, or label more examples of each class."
        )
    if labelled and _PLACEHOLDER.fullmatch(str(commonest)) and "+" not in model.labels:
        warnings.append(
            f"The commonest label, {commonest!r} ({max(sizes):,} of {labelled:,}), looks like a placeholder, and was "
            "learned as a class. If it marks rows without a label, empty those cells and train again."
        )
    if model.evidence and model.evidence.estimate()["interval"][0] <= _baseline(model):
        warnings.append(
            "The model is not clearly more accurate than always giving the commonest label. Check that --text and "
            "--label name the right columns, or label more documents."
        )
    return warnings


def _baseline(model: Classifier) -> Any:
    """What always giving the commonest label scores on the held-out documents, if there are any."""
    if (evidence := model.evidence) is None:
        return None
    sizes = np.bincount(evidence.truth, evidence.weights)
    return float(sizes.max() / sizes.sum() * (1 - evidence.lone))


def training_text(model: Classifier, path: str) -> str:
    return paragraphs([*training_lines(model), f"Saved {path}."])


def update_summary(old: Classifier, new: Classifier) -> dict[str, Any]:
    added = {
        "documents": new.summary["documents"] - old.summary["documents"],
        "features": len(new.vocabulary) - len(old.vocabulary),
        "classes": [label for label in new.labels if label not in old.labels],
    }
    return training_summary(new) | {"added": added}


def update_text(old: Classifier, new: Classifier, path: str) -> str:
    added = update_summary(old, new)["added"]
    classes = f" New classes: {listed(map(str, added['classes']))}." if added["classes"] else ""
    lines = [
        f"Added {counted(added['documents'], 'document')} and {counted(added['features'], 'feature')}.{classes}",
        f"The model now has {new.summary['documents']:,} documents in {len(new.labels):,} classes.",
        f"Saved {path}.",
    ]
    return paragraphs(lines)


def training_lines(model: Classifier) -> list[str]:
    """Of what training chose, these give only what a user could have set. `chosen_lines` has it all."""
    summary = training_summary(model)
    sizes, unlabelled, em = summary["classes"].values(), summary["unlabelled"], summary["chosen"].get("em")
    each = ("" if min(sizes) == max(sizes) else f"{min(sizes):,} to ") + counted(max(sizes), "labelled example")
    read = f"Read {counted(summary['documents'], 'document')}"
    read += f", {unlabelled:,} of them unlabelled" if unlabelled else ""
    settable = {
        name: value for name, value in summary["chosen"].items() if name in Options.__annotations__.keys() - {"em"}
    }
    features = f"{counted(summary['features'], 'feature')} of up to {counted(summary['ngrams'], 'word')}"
    return [
        f"{read}: {len(sizes):,} classes, with {each} each.",
        f"Method {summary['method']}: {'; '.join([features, *_settings(settable)])}.",
        *([_bought(em, summary["estimate"])] if isinstance(em, dict) else []),
        _accuracy(summary["estimate"], summary["baseline"]),
    ]


def chosen_lines(model: Classifier) -> list[str]:
    settings = _settings(model.summary["chosen"])
    return [f"Chosen in training: {'; '.join(settings)}."] if settings else []


def _settings(chosen: dict[str, Any]) -> list[str]:
    return [_setting(name, value) for name, value in chosen.items() if value is not False]


def _setting(name: str, value: Any) -> str:
    words = name.replace("_", " ")
    return words if value is True else f"{words} {_value(value)}"


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(_setting(*item) for item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_value, value))
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _bought(em: dict[str, Any], estimate: dict[str, Any] | None) -> str:
    """What became of the unlabelled documents."""
    if em.get("kind") == "off":
        return "The unlabelled documents were not learned from. By default that takes one for every four labelled ones."
    line = "Learned from the unlabelled documents too"
    if not estimate or not isinstance(alone := em.get("accuracy_without"), float):
        return f"{line}."
    if not (gain := round(100 * (estimate["accuracy"] - alone), 1)):
        return f"{line}, with no change in accuracy."
    return f"{line}, which {'gained' if gain > 0 else 'lost'} {abs(gain)} points: the labels alone score {alone:.1%}."


def _accuracy(estimate: dict[str, Any] | None, baseline: float) -> str:
    if not estimate:
        return (
            "Accuracy: unknown, and the probabilities are untested, as no labelled document could be held out. "
            "Measure both with `textbayes evaluate`."
        )
    low, high = estimate["interval"]
    return (
        f"Expected accuracy on new documents like these: {estimate['accuracy']:.1%} "
        f"(95% interval {low:.1%} to {high:.1%}, from {estimate['documents']:,} held out). "
        f"Always giving the commonest label scores {baseline:.1%}."
    )
