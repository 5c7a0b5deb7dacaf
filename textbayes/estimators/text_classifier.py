"""`TextClassifier`."""

import os
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from textbayes.corpus.documents import Documents
from textbayes.corpus.features import WORDS
from textbayes.errors import TextBayesError
from textbayes.estimators.base import TextEstimator
from textbayes.labels import class_numbers_in, label_list
from textbayes.learners.tan.tree import Arc
from textbayes.models import model_file
from textbayes.models.abstention import thresholds
from textbayes.models.answers import Answer, answer_list
from textbayes.models.classifier import Classifier
from textbayes.models.explanation import Explanation, explain
from textbayes.models.head import PlainLabel
from textbayes.models.networks import as_network, as_tan
from textbayes.models.options import Options
from textbayes.models.reasons import SHOWN, Term
from textbayes.models.top_words import top_words
from textbayes.training.increments import Increments
from textbayes.training.train import is_dask, train
from textbayes.training.update import add_documents

if TYPE_CHECKING:
    from textbayes.network import BayesianNetwork


class TextClassifier(ClassifierMixin, TextEstimator):
    """Raw text to calibrated class probabilities.

    Parameters
    ----------
    method : "auto" (a blend), "multinomial", "complement", "bernoulli", "tan", "tan-forest" or "boosted".
    alpha : the pseudo-count: a number, "uniform" (1), "jeffreys" (1/2), or "auto" to choose it by leave-one-out.
    weighting : "counts", "binary", "tfidf", or "auto" to choose it by leave-one-out.
    ngrams, char_ngrams, punctuation : as in `TextVectorizer`, or "auto" to leave them to the method.
    stop_words, stem, html, min_df, max_features : as in `TextVectorizer`.
    class_prior : the classes' shares among future documents: a mapping, a list in the order of `classes_`, or
        "uniform". By default they are those of the training documents.
    calibrate : whether to fit the probabilities to held-out scores.
    seeds : a mapping from each class to words or phrases that mark it. With seeds, labels are optional.
    em : how unlabelled documents are learned from. "guarded" checks itself against the labels alone; "basic" and
        "lambda" are the EM of Nigam et al. (2000); "off" ignores them. "auto" is "guarded" if there are enough.
    em_weight, em_components, em_rounds : for the published EM: the weight of an unlabelled document ("lambda" chooses
        it by leave-one-out unless it is given), the mixture components a class, and the most rounds.
    """

    def __init__(
        self,
        method: str = Options.method,
        *,
        alpha: Any = Options.alpha,
        weighting: str = Options.weighting,
        ngrams: Any = Options.ngrams,
        char_ngrams: Any = Options.char_ngrams,
        punctuation: Any = Options.punctuation,
        stop_words: Any = Options.stop_words,
        stem: str | None = Options.stem,
        html: bool = Options.html,
        min_df: Any = Options.min_df,
        max_features: int | None = Options.max_features,
        class_prior: Any = Options.class_prior,
        calibrate: bool = Options.calibrate,
        seeds: Any = Options.seeds,
        em: str = Options.em,
        em_weight: float | None = Options.em_weight,
        em_components: int = Options.em_components,
        em_rounds: int | None = Options.em_rounds,
    ) -> None:
        self.method = method
        self.alpha = alpha
        self.weighting = weighting
        self.ngrams = ngrams
        self.char_ngrams = char_ngrams
        self.punctuation = punctuation
        self.stop_words = stop_words
        self.stem = stem
        self.html = html
        self.min_df = min_df
        self.max_features = max_features
        self.class_prior = class_prior
        self.calibrate = calibrate
        self.seeds = seeds
        self.em = em
        self.em_weight = em_weight
        self.em_components = em_components
        self.em_rounds = em_rounds

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from texts `X` and labels `y`. None, NaN, pandas' NA or a blank marks an unlabelled document.

        The columns may be Dask series or bags, or `X` alone a Dask dataframe or bag of records with text and label.
        """
        trained = train(X, y, Options(**self.get_params()), sample_weight)
        self.model_, self._document_weights = trained.model, trained.document_weights
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add labelled texts, with any new words and classes, to a new model or to one of naive Bayes.

        `classes` may name classes that are still to come. docs/large-data.md says what is tuned when.
        """
        declared = [] if classes is None else label_list(classes)
        documents = Documents.of(X, y, sample_weight, declared)
        increments = vars(self).get("increments_") or Increments()
        increments = add_documents(increments, documents, Options(**self.get_params()), declared)
        if increments.classes:
            self.increments_ = increments
        return self

    @property
    def model_(self) -> Classifier:
        return self._fitted("increments_").model

    @model_.setter
    def model_(self, model: Classifier) -> None:
        self.increments_ = Increments.of(model)

    @property
    def document_weights_(self) -> np.ndarray:
        """Boosting's final weight for each training document. Outliers and wrong labels weigh most."""
        if (weights := vars(self).get("_document_weights")) is None:
            raise AttributeError('Document weights come from fitting method="boosted", without EM. They are not saved.')
        return weights

    @property
    def classes_(self) -> np.ndarray:
        return self.model_.classes

    @property
    def estimate_(self) -> dict[str, Any] | None:
        """The held-out `accuracy`, its 95% `interval` and the number of `documents` behind it; None if unknown."""
        return self.model_.evidence.estimate() if self.model_.evidence else None

    def predict_proba(self, X: Any) -> np.ndarray:
        """Documents by classes. From a Dask series or bag this is a lazy Dask array, as is the result of `predict`."""
        return _on_dask(self.predict_proba, X) if is_dask(X) else self.model_.probabilities(X)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        from scipy.special import log_softmax

        return log_softmax(np.concatenate(self.model_.map(X, lambda scored: scored.logits)), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        if is_dask(X):
            return _on_dask(self.predict, X)
        return self.classes_.take(self.predict_proba(X).argmax(axis=1))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the documents that have a label. A label matches a class as it does in `evaluate`."""
        documents = Documents.of(X, y, sample_weight)
        labelled = documents.take(np.flatnonzero(documents.labels >= 0))
        if not len(labelled):
            raise TextBayesError("No document has a label, so there is nothing to score.")
        truth = class_numbers_in(self.model_.labels, labelled.classes, labelled.labels)
        predicted = self.predict_proba(labelled.texts).argmax(axis=1)
        return float(np.average(predicted == truth, weights=labelled.weights))

    def classify(self, X: Any, *, min_precision: float | None = None) -> list[Answer]:
        """Each text's label, its probability, and a flag if it is empty, has no known word or is unlike every class.

        With `min_precision`, the label is None unless held-out evidence supports that precision for its class.
        """
        return answer_list(self.model_, X, None if min_precision is None else thresholds(self.model_, min_precision))

    def thresholds(self, min_precision: float) -> dict[Any, float]:
        """The least probability at which `classify` gives each class. It is infinite for a class never given."""
        return dict(zip(self.model_.labels, thresholds(self.model_, min_precision).tolist(), strict=True))

    def explain(self, X: Any, *, words: int | None = SHOWN) -> list[Explanation]:
        """For each text, the `words` strongest words and phrases for and against its class; all of them with None."""
        return explain(self.model_, X, words)

    def top_words(self, count: int = 10) -> dict[Any, list[Term]]:
        """The most telling words and phrases of each class."""
        return dict(zip(self.model_.labels, top_words(self.model_, count), strict=True))

    def arcs(self) -> list[Arc]:
        """TAN's arcs as (parent, child, weight), heaviest first. The weight is I(parent; child | class), in nats."""
        return as_tan(self.model_.views[WORDS]).tree.arcs(self.model_.vocabulary.names())

    def to_dot(self) -> str:
        """TAN's arcs, for Graphviz."""
        return as_tan(self.model_.views[WORDS]).tree.dot(self.model_.vocabulary.names())

    def to_network(self) -> "BayesianNetwork":
        """A TAN or Bernoulli model as a network with the same uncalibrated posteriors. The class comes first."""
        return as_network(self.model_)

    def save(self, path: str | os.PathLike[str]) -> None:
        if odd := [label for label in self.model_.labels if not isinstance(label, PlainLabel)]:
            raise TextBayesError(f"Can't save the label {odd[0]!r}. Labels must be strings, numbers or booleans.")
        model_file.save(self.model_, path)


def _on_dask(function: Any, texts: Any) -> Any:
    from textbayes.corpus.distributed import map_column

    return map_column(function, texts)
