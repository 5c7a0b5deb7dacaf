"""How a classifier did on labelled documents that it was not shown."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from textbayes.priors import rate_interval
from textbayes.validation import require, require_array


@dataclass(frozen=True, eq=False)
class Evidence:
    """For each held-out document: its class, the class that it was given, and the probability of that answer."""

    truth: np.ndarray
    predicted: np.ndarray
    confidence: np.ndarray
    singleton_rate: float = 0.0
    """The fraction of documents that are the only example of their class, and so can't be held out. It is also the
    Good-Turing estimate of how many new documents belong to classes not seen at all, so they count as misses."""
    weights: np.ndarray | None = None
    """What each document counts for in the `estimate`, if not 1."""

    @staticmethod
    def of(
        truth: np.ndarray, probabilities: np.ndarray, singleton_rate: float = 0.0, weights: np.ndarray | None = None
    ) -> "Evidence":
        predicted, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
        return Evidence(truth.astype(np.int64), predicted, confidence, singleton_rate, weights)

    def estimate(self) -> dict[str, Any]:
        """The accuracy to expect on new documents like these, with its 95% interval."""
        weights = np.ones(len(self.truth)) if self.weights is None else self.weights
        right = float(weights[self.truth == self.predicted].sum())
        worth = float(weights.sum()) / (1 - self.singleton_rate)
        return {
            "accuracy": min(right / worth, 1.0),
            "interval": list(rate_interval(right, worth)),
            "documents": round(len(self.truth) / (1 - self.singleton_rate)),
        }

    def validate(self) -> None:
        require_array(self.truth, np.int64, (None,))
        require_array(self.predicted, np.int64, self.truth.shape)
        require_array(self.confidence, np.float64, self.truth.shape)
        require(len(self.truth) and 0 <= self.singleton_rate < 1, "the held-out evidence is empty")
        if self.weights is not None:
            require_array(self.weights, np.float64, self.truth.shape)
            require(self.weights.min() > 0, "a weight is not positive")
