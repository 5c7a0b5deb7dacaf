"""`LatentSpace`."""

from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from textbayes.clustering.latent_index import LatentIndex
from textbayes.errors import TextBayesError, whole_number
from textbayes.estimators.base import TextEstimator
from textbayes.messages import listed
from textbayes.models.options import is_auto
from textbayes.text.tokens import Tokenizer


class LatentSpace(TransformerMixin, TextEstimator):
    """Texts to short dense vectors of unit length, by latent semantic analysis; and searches in that space.

    Parameters
    ----------
    rank : the most directions to keep, or "auto" to choose it from the collection's size.
    min_df, max_features, stop_words, stem, html : as in `TextVectorizer`.
    """

    def __init__(
        self,
        rank: Any = "auto",
        *,
        min_df: float = 2,
        max_features: int | None = 50_000,
        stop_words: Any = None,
        stem: str | None = Tokenizer.stem,
        html: bool = Tokenizer.html,
    ) -> None:
        self.rank = rank
        self.min_df = min_df
        self.max_features = max_features
        self.stop_words = stop_words
        self.stem = stem
        self.html = html

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the space from texts `X`. Labels `y` don't change it; they are the categories to search within."""
        tokenizer = Tokenizer.of(stop_words=self.stop_words, stem=self.stem, html=bool(self.html))
        rank = None if is_auto(self.rank) else whole_number('rank, unless "auto",', self.rank)
        index = LatentIndex.fit(X, tokenizer, rank, self.min_df, self.max_features)
        if y is not None and len(y) != len(index.points):
            raise TextBayesError(f"There are {len(index.points):,} documents but {len(y):,} labels.")
        self.index_, self.categories_ = index, None if y is None else list(y)
        self.rank_, self.singular_values_ = len(index.values), index.values
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:  # type: ignore[override]
        return self.fit(X, y).index_.points.copy()

    def transform(self, X: Any) -> np.ndarray:
        """Fold texts in. One with no known word is all zeros."""
        return self._fitted("index_").fold_in(X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array([f"latent{i}" for i in range(self._fitted("rank_"))], object)

    def similar_words(self, text: str, n: int = 10, *, category: Any = None) -> list[tuple[str, float]]:
        """The words nearest to a word or text, with their cosines; optionally as one category's documents use them."""
        return self._fitted("index_").similar_words(text, whole_number("n", n), self._within(category))

    def similar_documents(self, text: str, n: int = 10, *, category: Any = None) -> list[tuple[int, float]]:
        """The positions of the fitted documents nearest to a text, with their cosines; optionally in one category."""
        return self._fitted("index_").similar_documents(text, whole_number("n", n), self._within(category))

    def _within(self, category: Any) -> np.ndarray:
        if category is None:
            return np.arange(len(self.index_.points))
        if self.categories_ is None:
            raise TextBayesError("The space has no categories. Fit it with labels: fit(texts, labels).")
        rows = np.flatnonzero([label in {category} for label in self.categories_])
        if not len(rows):
            known = listed(dict.fromkeys(map(str, self.categories_)), 30)
            raise TextBayesError(f"Unknown category {category!r}. Choose from: {known}.")
        return rows
