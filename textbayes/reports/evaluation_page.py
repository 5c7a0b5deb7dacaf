"""The evaluation as one self-contained page. This works out what is drawn; templates/evaluation.html draws it."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from textbayes.files import PathLike
from textbayes.messages import printable
from textbayes.models.classifier import Classifier
from textbayes.models.explanation import Term, highlight
from textbayes.priors import rate_interval
from textbayes.reports.metrics import Evaluation, Mistake
from textbayes.reports.page import render, write_page

MOST_DRAWN = 120
"""A larger confusion matrix shows only the classes with the most mistakes."""
_EXCERPT = 900  # Characters of a long document.
_STRENGTHS = 0.08, 0.25, 0.55  # The shares of the strongest word's amount at which a highlight deepens.


class Cell(NamedTuple):
    row: int
    column: int
    documents: int
    share: float
    """Of the documents in its row."""


def save_page(result: Evaluation, path: PathLike) -> None:
    curve = result.coverage_curve
    page = render(
        "evaluation",
        result=result,
        matrix=_matrix(result),
        curve=curve,
        bins=[(b, rate_interval(round(b.accuracy * b.documents), b.documents)) for b in result.reliability],
        marks=_marks(curve),
        floor=_floor(curve),
        mistakes=[(mistake, _stretches(mistake, model)) for mistake, model in result.worst],
        shown=lambda value: printable(str(value)),
    )
    write_page(page, path)


def _matrix(result: Evaluation) -> dict[str, Any]:
    """The labels and filled cells, with the side of a cell and the room for the labels in pixels."""
    sizes, errors = np.zeros((2, len(result.labels)))
    for (truth, predicted), documents in result.cells.items():
        sizes[truth] += documents
        errors[[truth, predicted]] += documents * (truth != predicted)
    present = np.flatnonzero(sizes + errors)
    drawn = np.sort(present[np.argsort(-errors[present], kind="stable")[:MOST_DRAWN]]).tolist()
    places = {c: place for place, c in enumerate(drawn)}
    cells = [
        Cell(places[truth], places[predicted], documents, documents / sizes[truth])
        for (truth, predicted), documents in sorted(result.cells.items())
        if truth in places and predicted in places
    ]
    labels = [printable(str(result.labels[c])) for c in drawn]
    side = int(np.clip(640 // len(drawn), 13, 72))
    font = min(side - 3, 13)
    short = [label if len(label) <= 32 else f"{label[:18]}…{label[-13:]}" for label in labels]
    margin = 12 + font * max(sum(0.6 if c < "\u2e80" else 1 for c in label) for label in short)
    return {
        "labels": labels, "short": short, "cells": cells, "side": side, "font": font, "margin": round(margin),
        "left_out": len(present) - len(drawn),
    }  # fmt: skip


def _floor(curve: Sequence[tuple[float, float, float]]) -> float:
    """Where the axis of precision starts. The first few answers are too noisy to decide it."""
    lowest = min(precision for _, coverage, precision in curve if coverage >= 0.05)
    return max(np.floor(20 * lowest - 0.2) / 20, 0)


def _marks(curve: Sequence[tuple[float, float, float]]) -> list[tuple[float, float, float]]:
    """The coverage and precision at some round thresholds."""
    reached = ((least, [point for point in curve if point[0] >= least]) for least in (0.99, 0.9, 0.7, 0.5))
    return [(least, *points[-1][1:]) for least, points in reached if points]


def _stretches(mistake: Mistake, model: Classifier) -> list[tuple[str, float, int]]:
    """(text, amount, strength) for the answer against the true label or, if the model lacks that, the next class."""
    predicted = model.labels.index(mistake.predicted)
    rival = model.labels.index(mistake.label) if mistake.label in model.labels else None
    terms = _excerpt(highlight(model, mistake.text, predicted, rival))
    strongest = max((abs(amount) for _, amount in terms), default=0) or 1
    return [
        (printable(re.sub(r"\s+", " ", text)), amount, sum(abs(amount) >= strongest * s for s in _STRENGTHS))
        for text, amount in terms
    ]


def _excerpt(terms: list[Term]) -> list[Term]:
    """The run of about `_EXCERPT` characters that weighs most."""
    terms = [Term(text if len(text) <= 80 else text[:79] + "…", amount) for text, amount in terms]
    edges = np.cumsum([0, *(len(text) for text, _ in terms)])
    if edges[-1] <= _EXCERPT:
        return terms
    weights = np.cumsum([0, *(amount**2 for _, amount in terms)])
    stops = np.searchsorted(edges, edges + _EXCERPT, "right") - 1
    held = weights[stops] - weights
    best = np.flatnonzero(held[:-1] >= 0.95 * held.max())
    first = int(best[len(best) // 2])  # The middle of the near-equal runs, so that the words have context.
    return (
        [Term("… ", 0)] * (first > 0) + terms[first : stops[first]] + [Term(" …", 0)] * int(stops[first] < len(terms))
    )
