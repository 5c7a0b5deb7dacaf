"""A fitted text classifier: plain arrays, which predict without scikit-learn."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.labels import MOST_CLASSES, class_array
from textbayes.learners.calibration import Calibration, softmax
from textbayes.learners.views import View
from textbayes.models.familiarity import Familiarity
from textbayes.models.options import Options
from textbayes.priors import rate_interval
from textbayes.sparse import Rows
from textbayes.text.vocabulary import Vocabulary
from textbayes.validation import require, require_array, require_indices

PlainLabel = str | int | float
"""The labels that a model file can hold."""


class Prediction(NamedTuple):
    probabilities: np.ndarray
    """Documents by classes."""
    known: np.ndarray
    """How many of the model's features each document has. With none, its probabilities are the class prior."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """How the model did on training documents that it was not shown: class numbers, and the answer's probability.

    `lone` is the share of documents that are the only example of their class, and so can't be held out. It is also the
    Good-Turing estimate of how many new documents belong to classes not seen at all, so they count as misses.
    """

    truth: np.ndarray
    predicted: np.ndarray
    confidence: np.ndarray
    lone: float
    weights: np.ndarray | None = None
    """What each document counts for in the `estimate`, if not 1."""

    @staticmethod
    def of(
        truth: np.ndarray, probabilities: np.ndarray, lone: float = 0.0, weights: np.ndarray | None = None
    ) -> "Evidence":
        return Evidence(truth.astype(np.int64), probabilities.argmax(axis=1), probabilities.max(axis=1), lone, weights)

    def estimate(self) -> dict[str, Any]:
        """The accuracy to expect on new documents like these, with its 95% interval."""
        weights = np.ones(len(self.truth)) if self.weights is None else self.weights
        right, worth = float(weights[self.truth == self.predicted].sum()), float(weights.sum()) / (1 - self.lone)
        return {
            "accuracy": min(right / worth, 1.0),
            "interval": list(rate_interval(right, worth)),
            "documents": round(len(self.truth) / (1 - self.lone)),
        }

    def validate(self) -> None:
        require_array(self.truth, np.int64, (None,))
        require_array(self.predicted, np.int64, self.truth.shape)
        require_array(self.confidence, np.float64, self.truth.shape)
        require(len(self.truth) and 0 <= self.lone < 1, "the held-out evidence is empty")
        if self.weights is not None:
            require_array(self.weights, np.float64, self.truth.shape)
            require(self.weights.min() > 0, "a weight is not positive")


@dataclass(frozen=True, eq=False)
class Classifier:
    """The sum of the `views`' scores goes through `calibration`.

    `prior` is the log class prior that answers a text with no known feature, or None to score it like any other.
    `summary` says what training read and chose, and `familiarity` what its documents were like.
    """

    vocabulary: Vocabulary
    labels: list
    label_type: str
    views: tuple[View, ...]
    calibration: Calibration
    prior: np.ndarray | None
    evidence: Evidence | None
    summary: dict
    familiarity: Familiarity | None = None

    @cached_property
    def classes(self) -> np.ndarray:
        """The labels, in the type that they were given."""
        return class_array(self.labels, self.label_type or None)

    def scores(self, counts: Rows) -> np.ndarray:
        scores = self.views[0].scores(counts)
        for view in self.views[1:]:
            scores += view.scores(counts)
        return scores

    def logits(self, counts: Rows) -> np.ndarray:
        """Log probabilities, up to a constant for each document."""
        logits = self.calibration.logits(self.scores(counts))
        if self.prior is not None and (len(counts) > 1 or not len(counts.indices)):
            logits[counts.indptr[1:] == counts.indptr[:-1]] = self.prior
        return logits

    def predict(self, texts: Any) -> Prediction:
        parts = self.vocabulary.map(
            texts, lambda rows: (softmax(self.logits(rows)), rows.indptr[1:] - rows.indptr[:-1])
        )
        return Prediction(*(parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))))

    def validate(self) -> None:
        n_classes = len(self.labels)
        require(all(isinstance(label, PlainLabel) for label in self.labels), "a label is not a plain value")
        require(self.label_type in _LABEL_TYPES, "the labels' type is unknown")
        require(0 < len(set(self.classes.tolist())) == n_classes <= MOST_CLASSES, "the classes are not distinct")
        shape = len(self.vocabulary), n_classes
        require(self.views and all(view.shape == shape for view in self.views), "a view doesn't fit the vocabulary")
        for array in self.calibration.bias, self.calibration.bias if self.prior is None else self.prior:
            require_array(array, np.float64, (n_classes,))
        kinds = {
            "method": str,
            "documents": int,
            "unlabelled": int,
            "class_sizes": list,
            "options": dict,
            "chosen": dict,
        }
        require(all(isinstance(self.summary.get(key), kinds[key]) for key in kinds), "its summary is incomplete")
        require([type(size) for size in self.summary["class_sizes"]] == [int] * n_classes, "a class has no size")
        require(self.summary["options"].keys() <= Options.__annotations__.keys(), "a setting is unknown")
        require(not self.familiarity or len(self.familiarity.shares) == n_classes, "a class has no familiarity")
        if self.evidence:
            require_indices(np.r_[self.evidence.truth, self.evidence.predicted], n_classes)


def classifier_of(model: Any) -> Classifier:
    """The `Classifier` of a fitted `TextClassifier`, or that itself."""
    found = getattr(model, "model_", model)
    if not isinstance(found, Classifier):
        raise TextBayesError(f"Expected a fitted TextClassifier, not this {type(model).__name__}. Fit or load one.")
    return found


_LABEL_TYPES = {"", *(np.dtype(code).name for code in "?bBhHiIqQefdO")}
