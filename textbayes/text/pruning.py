"""Pruning a vocabulary by the number of documents that have each feature."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from textbayes.errors import TextBayesError, whole_number
from textbayes.sparse import Rows
from textbayes.text.vocabulary import Vocabulary


def prunes(min_df: Any, max_features: Any) -> bool:
    """Return whether these settings can leave a feature out."""
    keeps_rare = isinstance(min_df, Integral) and min_df == 1
    return not keeps_rare or max_features is not None


def frequent(frequencies: np.ndarray, documents: float, min_df: Any, max_features: Any) -> np.ndarray:
    """Return a mask of the features to keep, given how many of the `documents` have each.

    A feature must be in `min_df` documents, which is a count, or as a float up to 1.0 a fraction of them. Of those,
    only the `max_features` in most documents stay, and ties go to the earlier column.
    """
    fewest = _fewest_documents(min_df, documents)
    if max_features is not None:
        whole_number("max_features", max_features)
    kept = (frequencies >= fewest) & (frequencies > 0)
    if max_features is not None and kept.sum() > max_features:
        kept[np.argsort(-frequencies, kind="stable")[max_features:]] = False
    return kept


def pruned(vocabulary: Vocabulary, counts: Rows, min_df: Any, max_features: Any) -> tuple[Vocabulary, Rows, np.ndarray]:
    """Return the `frequent` features of `vocabulary`, their `counts`, and the number of documents with each."""
    frequencies = counts.column_sums(presence=True)
    kept = np.flatnonzero(frequent(frequencies, len(counts), min_df, max_features))
    if len(kept) == len(vocabulary):
        return vocabulary, counts, frequencies
    return vocabulary.select(kept), counts.select(kept), frequencies[kept]


def _fewest_documents(min_df: Any, documents: float) -> float:
    if isinstance(min_df, Real):
        value = float(min_df)
        if 0 <= value <= 1 and not isinstance(min_df, Integral):
            return value * documents
        if value >= 0 and value.is_integer():
            return value
    raise TextBayesError(f"min_df is a number of documents, or a fraction of them, not {min_df!r}.")
