"""What a fitted classifier holds."""

from dataclasses import asdict
from typing import Any

import numpy as np

from textbayes.models.classifier import Classifier, classifier_of
from textbayes.models.explanation import quoted
from textbayes.models.regressor import Regressor
from textbayes.models.top_words import top_words
from textbayes.reports.regression import inspect_regressor, regressor_inspection_text
from textbayes.reports.terminal import paragraphs, settings_line, table
from textbayes.reports.training import chosen_lines, training_lines, training_summary


def inspect(model: Any, *, top: int = 10) -> dict[str, Any]:
    """A fitted `TextClassifier` as JSON values: its settings, accuracy estimate, classes, words and strongest arcs.

    For a `TextRegressor`, the words are those that raise and lower the number.
    """
    if isinstance(fitted := getattr(model, "model_", model), Regressor):
        return inspect_regressor(fitted, top)
    model = classifier_of(model)
    rows = zip(model.labels, model.summary["class_sizes"], *_held_out(model), top_words(model, top), strict=True)
    classes = [
        {"label": label, "documents": size, "precision": precision, "recall": recall}
        | {"top_words": [term._asdict() for term in terms]}
        for label, size, precision, recall, terms in rows
    ]
    trees = [view.tree for view in model.views if hasattr(view, "tree")]
    arcs = [arc._asdict() for tree in trees for arc in tree.arcs(model.vocabulary.names())[: 2 * top]]
    return training_summary(model) | {"tokenizer": asdict(model.vocabulary.tokenizer), "classes": classes, "arcs": arcs}


def inspection_text(model: Classifier | Regressor, top: int) -> str:
    if isinstance(model, Regressor):
        return regressor_inspection_text(model, top)
    found = inspect(model, top=top)
    classes = [
        (
            c["label"],
            f"{c['documents']:,}",
            _rate(c["precision"]),
            _rate(c["recall"]),
            ", ".join(quoted(t["text"]) for t in c["top_words"]),
        )
        for c in found["classes"]
    ]
    arcs = [(arc["parent"], arc["child"], f"{arc['weight']:.4f}") for arc in found["arcs"]]
    return paragraphs(
        [*training_lines(model), *found["warnings"], *chosen_lines(model), settings_line(found)],
        table(("class", "examples", "precision", "recall", "most telling words"), classes, "<>>><"),
        table(("strongest arcs, from", "to", "weight"), arcs, "<<>") if arcs else (),
    )


def _held_out(model: Classifier) -> list[list[float | None]]:
    """Each class's precision, and its recall, on the held-out documents; None where there were none."""
    evidence, n_classes = model.evidence, len(model.labels)
    if evidence is None:
        return [[None] * n_classes] * 2
    hits = np.bincount(evidence.truth[evidence.truth == evidence.predicted], minlength=n_classes).tolist()
    totals = (np.bincount(classes, minlength=n_classes).tolist() for classes in (evidence.predicted, evidence.truth))
    return [[right / n if n else None for right, n in zip(hits, counts, strict=True)] for counts in totals]


def _rate(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
