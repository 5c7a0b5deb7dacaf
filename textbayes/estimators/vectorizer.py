"""`TextVectorizer`."""

from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from textbayes.errors import TextBayesError
from textbayes.estimators.base import TextEstimator
from textbayes.sparse import Rows
from textbayes.text.pruning import pruned, prunes
from textbayes.text.tokens import Tokenizer
from textbayes.text.vocabulary import Vocabulary
from textbayes.text.weighting import Weighting


class TextVectorizer(TransformerMixin, TextEstimator):
    """Texts to a CSR matrix, with a readable name for every column.

    Parameters
    ----------
    ngrams : the most words in a feature. Scripts without spaces always get characters and their pairs.
    char_ngrams : a length, or (shortest, longest), of pieces of words to add as features.
    weighting : "counts", "binary" or "tfidf" (logarithmic counts, rows of unit length).
    min_df : keep features in at least this many documents, or this fraction of them. 1 is one, and 1.0 is all.
    max_features : keep only this many features, those in most documents.
    stop_words : a language, or a list of words, to remove before n-grams are formed.
    stem : a Snowball language, such as "english".
    punctuation : whether each punctuation mark is a token.
    html : whether documents that are web pages are reduced to their text.
    """

    def __init__(
        self,
        *,
        ngrams: int = Tokenizer.ngrams,
        char_ngrams: Any = Tokenizer.char_ngrams,
        weighting: str = "counts",
        min_df: float = 1,
        max_features: int | None = None,
        stop_words: Any = None,
        stem: str | None = Tokenizer.stem,
        punctuation: bool = Tokenizer.punctuation,
        html: bool = Tokenizer.html,
    ) -> None:
        self.ngrams = ngrams
        self.char_ngrams = char_ngrams
        self.weighting = weighting
        self.min_df = min_df
        self.max_features = max_features
        self.stop_words = stop_words
        self.stem = stem
        self.punctuation = punctuation
        self.html = html

    def fit(self, X: Any, y: Any = None) -> Self:
        self._learn(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:  # type: ignore[override]
        counts = self._learn(X)
        return self.weighting_.apply(counts).csr()

    def transform(self, X: Any) -> Any:
        return Rows.stack(self._fitted("features_").map(X, self.weighting_.apply)).csr()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Words in sorted order, then n-grams by length, then pieces of words such as `*ing`."""
        return np.array(self._fitted("features_").names(), object)

    @property
    def vocabulary_(self) -> dict[str, int]:
        """Each feature's column. It is built on each use, so keep the result."""
        return {name: column for column, name in enumerate(self._fitted("features_").names())}

    def _learn(self, texts: Any) -> Rows:
        tokenizer = Tokenizer.of(
            ngrams=self.ngrams,
            char_ngrams=self.char_ngrams,
            stop_words=self.stop_words,
            stem=self.stem,
            punctuation=bool(self.punctuation),
            html=bool(self.html),
        )
        vocabulary, counts, _ = Vocabulary.learn(texts, tokenizer)
        frequencies = np.empty(0)
        if self.weighting not in ("counts", "binary") or prunes(self.min_df, self.max_features):
            vocabulary, counts, frequencies = pruned(vocabulary, counts, self.min_df, self.max_features)
        if not len(vocabulary):
            raise TextBayesError("The vocabulary is empty: the documents have no words, or min_df leaves none.")
        self.weighting_ = Weighting.fit(self.weighting, frequencies, len(counts))
        self.features_ = vocabulary
        return counts
