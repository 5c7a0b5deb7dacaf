"""Heads turn the summed scores of a model's views into answers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textbayes.cached import Cached
from textbayes.labels import MOST_CLASSES, class_array
from textbayes.learners.calibration import Calibration, softmax
from textbayes.validation import require, require_array

PlainLabel = str | int | float
"""The labels that a model file can hold."""

_LABEL_TYPES = {"", *(np.dtype(code).name for code in "?bBhHiIqQefdO")}


@dataclass(frozen=True, eq=False)
class ClassHead(Cached):
    """One class for each document: the scores are calibrated, and their softmax is the posterior."""

    labels: list
    label_type: str
    """The NumPy type that the labels were given in, or "" for strings."""
    calibration: Calibration
    prior: np.ndarray | None
    """The log class prior that answers a text with no known feature, or None to score it like any other."""

    @staticmethod
    def of(classes: np.ndarray, calibration: Calibration, prior: np.ndarray | None) -> "ClassHead":
        return ClassHead(classes.tolist(), "" if classes.dtype.kind == "U" else classes.dtype.name, calibration, prior)

    @cached_property
    def classes(self) -> np.ndarray:
        """The labels, in the type that they were given."""
        return class_array(self.labels, self.label_type or None)

    def logits(self, scores: np.ndarray, featureless: np.ndarray | None) -> np.ndarray:
        """Log probabilities, up to a constant for each document. `featureless` marks those with no known feature."""
        logits = self.calibration.logits(scores)
        if self.prior is not None and featureless is not None:
            logits[featureless] = self.prior
        return logits

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits)

    def ranked(self, probabilities: np.ndarray, top: int) -> np.ndarray:
        """The `top` classes of each document, best first. Of equals, the first wins."""
        if top == 1:
            return probabilities.argmax(axis=1)[:, None]
        return np.argsort(-probabilities, axis=1, kind="stable")[:, :top].copy()

    def validate(self) -> None:
        n_classes = len(self.labels)
        require(all(isinstance(label, PlainLabel) for label in self.labels), "a label is not a plain value")
        require(self.label_type in _LABEL_TYPES, "the labels' type is unknown")
        require(0 < len(set(self.classes.tolist())) == n_classes <= MOST_CLASSES, "the classes are not distinct")
        require_array(self.calibration.bias, np.float64, (n_classes,))
        if self.prior is not None:
            require_array(self.prior, np.float64, (n_classes,))
