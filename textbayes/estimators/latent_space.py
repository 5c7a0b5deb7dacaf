"""Latent semantic analysis, as a scikit-learn transformer."""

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
    """Turn texts into short dense vectors by latent semantic analysis, and search in that space.

    Parameters
    ----------
    rank : int or "auto", default="auto"
        The most directions to keep. "auto" is 2.5 times the square root of the number of documents, up to 300.
    min_df : int or float, default=2
        Keep features that are in at least this many documents, or this fraction of them. 1 is one, and 1.0 is all.
    max_features : int or None, default=50000
        Keep only this many features, those in most documents.
    stop_words : str or iterable of str, default=None
        A language, such as "english", or the words to remove.
    stem : str, default=None
        The language of a Snowball stemmer, such as "english".
    html : bool, default=True
        Whether documents that are web pages are reduced to their text.

    Attributes
    ----------
    rank_ : int
        The number of directions that were kept.
    singular_values_ : ndarray of shape (rank_,)
        Their singular values, the largest first.
    categories_ : list or None
        The labels that were given to `fit`.

    Examples
    --------
    >>> import textbayes as tb
    >>> texts = ["guitar amp", "guitar strings", "amp strings", "lake boat", "lake fishing", "boat fishing"]
    >>> space = tb.LatentSpace(rank=2).fit(texts)
    >>> space.transform(["a new guitar"]).shape
    (1, 2)
    >>> sorted(word for word, cosine in space.similar_words("guitar", 2))
    ['amp', 'strings']
    """

    def __init__(
        self,
        rank: int | str = "auto",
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
        """Learn the space.

        Parameters
        ----------
        X : iterable of str
            The documents: a list, an array, or a pandas, Polars or Arrow column.
        y : array-like of shape (n_documents,), default=None
            Categories to search within. They don't change the space.

        Returns
        -------
        LatentSpace
            This estimator, fitted.
        """
        tokenizer = Tokenizer.of(stop_words=self.stop_words, stem=self.stem, html=bool(self.html))
        rank = None if is_auto(self.rank) else whole_number('rank, unless "auto",', self.rank)
        index = LatentIndex.fit(X, tokenizer, rank, self.min_df, self.max_features)
        if y is not None and len(y) != len(index.points):
            raise TextBayesError(f"There are {len(index.points):,} documents but {len(y):,} labels.")
        self.index_, self.categories_ = index, None if y is None else list(y)
        self.rank_, self.singular_values_ = len(index.values), index.values
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:  # type: ignore[override]
        """Learn the space, and return the documents in it.

        Parameters
        ----------
        X : iterable of str
            The documents: a list, an array, or a pandas, Polars or Arrow column.
        y : array-like of shape (n_documents,), default=None
            Categories to search within. They don't change the space.

        Returns
        -------
        ndarray of shape (n_documents, rank_)
            Vectors of unit length. That of a text with no known word is all zeros.
        """
        return self.fit(X, y).index_.points.copy()

    def transform(self, X: Any) -> np.ndarray:
        """Fold texts into the space.

        Parameters
        ----------
        X : iterable of str
            The documents: a list, an array, or a pandas, Polars or Arrow column.

        Returns
        -------
        ndarray of shape (n_documents, rank_)
            Vectors of unit length. That of a text with no known word is all zeros.
        """
        return self._fitted("index_").fold_in(X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the name of each direction.

        Parameters
        ----------
        input_features : object, default=None
            Ignored.

        Returns
        -------
        ndarray of str
            `latent0`, `latent1` and so on.
        """
        return np.array([f"latent{i}" for i in range(self._fitted("rank_"))], object)

    def similar_words(self, text: str, n: int = 10, *, category: Any = None) -> list[tuple[str, float]]:
        """Find the words nearest to a word or text.

        Parameters
        ----------
        text : str
            A word or a text.
        n : int, default=10
            The most to return.
        category : label, default=None
            Place the words by this category's documents alone.

        Returns
        -------
        list of (str, float)
            Each word and its cosine, the nearest first.
        """
        return self._fitted("index_").similar_words(text, whole_number("n", n), self._within(category))

    def similar_documents(self, text: str, n: int = 10, *, category: Any = None) -> list[tuple[int, float]]:
        """Find the fitted documents nearest to a text.

        Parameters
        ----------
        text : str
            A word or a text.
        n : int, default=10
            The most to return.
        category : label, default=None
            Search only this category's documents.

        Returns
        -------
        list of (int, float)
            The position of each document and its cosine, the nearest first.
        """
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
