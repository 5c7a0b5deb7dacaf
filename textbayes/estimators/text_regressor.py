"""`TextRegressor`."""

import os
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from textbayes.corpus.documents import Documents
from textbayes.errors import TextBayesError
from textbayes.estimators.base import TextEstimator
from textbayes.learners.regression.intervals import LEVEL, interval
from textbayes.models import model_file
from textbayes.models.options import Options
from textbayes.models.reasons import SHOWN
from textbayes.models.regressor import RegressionExplanation, Regressor
from textbayes.training.regression import train_regressor


class TextRegressor(RegressorMixin, TextEstimator):
    """Raw text to a number, with a measure of how far to trust it.

    Parameters
    ----------
    ngrams, char_ngrams, punctuation : as in `TextVectorizer`. "auto" gives words, pairs of words and punctuation.
    stop_words, stem, html, min_df, max_features : as in `TextVectorizer`.
    """

    def __init__(
        self,
        *,
        ngrams: Any = Options.ngrams,
        char_ngrams: Any = Options.char_ngrams,
        punctuation: Any = Options.punctuation,
        stop_words: Any = Options.stop_words,
        stem: str | None = Options.stem,
        html: bool = Options.html,
        min_df: Any = Options.min_df,
        max_features: int | None = Options.max_features,
    ) -> None:
        self.ngrams = ngrams
        self.char_ngrams = char_ngrams
        self.punctuation = punctuation
        self.stop_words = stop_words
        self.stem = stem
        self.html = html
        self.min_df = min_df
        self.max_features = max_features

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from texts `X` and numbers `y`. A document whose number is None, NaN or pandas' NA is left out."""
        self.model_ = train_regressor(Documents.of_numbers(X, y, sample_weight), Options(**self.get_params()))
        return self

    @property
    def estimate_(self) -> dict[str, Any] | None:
        """The held-out `r2` and `rmse`, and the number of `documents` behind them; None if unknown."""
        return self._model.estimate()

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The predicted numbers, and with `return_std` how far the true ones are expected to deviate from them."""
        mean, std, _ = self._model.predict(X)
        return (mean, std) if return_std else mean

    def predict_interval(self, X: Any, level: float = LEVEL) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper bounds that hold each true number with probability `level`."""
        mean, std, _ = self._model.predict(X)
        return interval(mean, std, level)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on the documents that have a number."""
        documents = Documents.of_numbers(X, y, sample_weight)
        known = documents.take(np.flatnonzero(documents.labels >= 0))
        if not len(known):
            raise TextBayesError("No document has a target, so there is nothing to score.")
        return float(super().score(known.texts, known.target.values, known.weights))

    def explain(self, X: Any, *, words: int | None = SHOWN) -> list[RegressionExplanation]:
        """Each prediction as a sum: a baseline, up to `words` terms a side (None for all), and the rest."""
        return self._model.explain(X, words)

    def save(self, path: str | os.PathLike[str]) -> None:
        model_file.save(self._model, path)

    @property
    def _model(self) -> Regressor:
        return self._fitted("model_")
