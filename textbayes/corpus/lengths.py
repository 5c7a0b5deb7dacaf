"""What tf-idf rows of length 1 leave out, and numeric targets often follow: how long a text and its words are."""

from dataclasses import dataclass

import numpy as np

from textbayes.compiled import in_threads
from textbayes.sparse import bounds_of
from textbayes.text import strings
from textbayes.text.tokens import Tokenizer
from textbayes.validation import require_array

NAMES = ("(text length)", "(word length)")
_DEVIATION = 0.1
"""A measure's deviation over the training texts, which gives it the say of a few common words."""
_LEAST_SPREAD = 0.02
"""Texts that differ by less than this are of one length, and scaling must not make much of the difference."""


def measure(texts: strings.Texts, html: bool) -> np.ndarray:
    """For each text, the logarithms of 1 + its words and of 1 + their mean length in bytes."""

    def of_chunk(chunk: strings.Texts) -> np.ndarray:
        tokens = Tokenizer(html=html).scan(chunk)
        words = np.diff(tokens.bounds)
        size = np.diff(bounds_of(np.diff(tokens.words.offsets).take(tokens.ids))[tokens.bounds])
        return np.log1p(np.column_stack([words, size / np.maximum(words, 1)]))

    return np.concatenate(in_threads(of_chunk, strings.chunks(texts)))


@dataclass(frozen=True, eq=False)
class Scaling:
    """Measures to feature values. They stop at the range of the training texts, so no text is extrapolated far."""

    low: np.ndarray
    high: np.ndarray
    centre: np.ndarray
    factor: np.ndarray

    @staticmethod
    def fit(measures: np.ndarray) -> "Scaling":
        factor = _DEVIATION / np.maximum(measures.std(axis=0), _LEAST_SPREAD)
        return Scaling(measures.min(axis=0), measures.max(axis=0), measures.mean(axis=0), factor)

    def apply(self, measures: np.ndarray) -> np.ndarray:
        return (np.clip(measures, self.low, self.high) - self.centre) * self.factor

    def validate(self) -> None:
        for array in (self.low, self.high, self.centre, self.factor):
            require_array(array, np.float64, (len(NAMES),))
