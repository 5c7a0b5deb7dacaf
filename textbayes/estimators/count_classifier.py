"""The scikit-learn estimator of naive Bayes on a matrix of counts."""

from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import sparray, spmatrix
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, check_is_fitted, check_non_negative, validate_data

from textbayes.errors import choose
from textbayes.estimators.base import row_labels
from textbayes.labels import label_list, sample_weights
from textbayes.learners.calibration import Calibration, class_prior, softmax
from textbayes.learners.naive_bayes import VARIANTS
from textbayes.learners.views import BayesView
from textbayes.models.networks import as_tan
from textbayes.models.options import Options
from textbayes.sparse import Rows
from textbayes.training.count_model import CountBatch, CountLearner, CountModel
from textbayes.training.increments import Increments

if TYPE_CHECKING:
    from textbayes.network import BayesianNetwork

Matrix: TypeAlias = ArrayLike | sparray | spmatrix


class NaiveBayes(ClassifierMixin, BaseEstimator):
    """Naive Bayes on a dense or sparse matrix of counts. It tunes and calibrates itself by leave-one-out.

    Parameters
    ----------
    method : {"multinomial", "complement", "bernoulli"}, default="multinomial"
        The kind of naive Bayes.
    alpha : float, array-like, "uniform", "jeffreys" or "auto", default="auto"
        The pseudo-count, or one for each feature. "uniform" is 1 and "jeffreys" is 1/2, and "auto" chooses by
        leave-one-out.
    weighting : {"auto", "counts", "binary", "tfidf"}, default="auto"
        How a feature's count is weighted. "auto" chooses by leave-one-out.
    class_prior : mapping, array-like or "uniform", default=None
        The classes' shares among future documents, by name or in the order of `classes_`. By default they are those
        of the training documents.
    calibrate : bool, default=True
        Whether to fit the probabilities to held-out scores.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    chosen_ : dict
        The weighting and smoothing in use.
    view_ : object
        The fitted counts, which give the raw scores.
    calibration_ : object
        The map from those scores to probabilities.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of the columns, if `X` had any.

    Examples
    --------
    >>> import textbayes as tb
    >>> model = tb.NaiveBayes().fit([[3, 0], [2, 1], [0, 4], [1, 3]], ["a", "a", "b", "b"])
    >>> model.predict([[5, 1]]).tolist()
    ['a']
    """

    def __init__(
        self,
        method: str = "multinomial",
        *,
        alpha: Any = Options.alpha,
        weighting: str = Options.weighting,
        class_prior: Any = Options.class_prior,
        calibrate: bool = Options.calibrate,
    ) -> None:
        self.method = method
        self.alpha = alpha
        self.weighting = weighting
        self.class_prior = class_prior
        self.calibrate = calibrate

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from rows of counts and their labels.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The counts, which must not be negative.
        y : array-like of shape (n_samples,)
            The label of each row.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts, 0 or more. By default each counts once.

        Returns
        -------
        self
            The fitted estimator.
        """
        batch = _batch(self._counts(X, reset=True), y, sample_weight)
        self.increments_ = Increments.of(CountLearner(Options(**self.get_params())).fit(batch))
        return self

    def partial_fit(
        self, X: Matrix, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add rows, with any new classes.

        docs/large-data.md says what is tuned when.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The counts, which must not be negative. New columns may follow those seen so far.
        y : array-like of shape (n_samples,)
            The label of each row.
        classes : array-like, default=None
            Classes that are still to come. They need not be named in advance.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts, 0 or more. By default each counts once.

        Returns
        -------
        self
            The fitted estimator.
        """
        choose(VARIANTS, self.method, "kind of naive Bayes")
        counts = _rows(check_array(X, accept_sparse="csr", estimator=self))
        increments, options = vars(self).get("increments_") or Increments(), Options(**self.get_params())
        can_grow = np.size(self.alpha) == 1
        wider = not increments.classes or (can_grow and counts.width > self.n_features_in_ and self._has_names_of(X))
        if not wider:
            validate_data(self, X, reset=False, skip_check_array=True)
        batch = _batch(counts, y, sample_weight, () if classes is None else label_list(classes))
        increments = increments.add(batch, CountLearner(options))
        if wider:
            validate_data(self, X, skip_check_array=True)
        self.increments_ = increments
        return self

    @property
    def classes_(self) -> np.ndarray:
        return self._model.classes

    @property
    def view_(self) -> BayesView:
        return self._model.view

    @property
    def calibration_(self) -> Calibration:
        return self._model.calibration

    @property
    def chosen_(self) -> dict[str, Any]:
        """The weighting and smoothing in use."""
        return self._model.chosen

    def predict_proba(self, X: Matrix) -> np.ndarray:
        """Return the probability of each class for each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The counts, which must not be negative.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The probability of each class, in the order of `classes_`.
        """
        return softmax(self._logits(X))

    def predict_log_proba(self, X: Matrix) -> np.ndarray:
        """Return the natural logarithms of the probabilities, without underflow.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The counts, which must not be negative.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The log probability of each class, in the order of `classes_`.
        """
        return log_softmax(self._logits(X), axis=1)

    def predict(self, X: Matrix) -> np.ndarray:
        """Return the likeliest class of each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The counts, which must not be negative.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels, in the type that they had in training.
        """
        answers = self._logits(X).argmax(axis=1)
        return self.classes_.take(answers)

    def to_network(self) -> "BayesianNetwork":
        """Convert a Bernoulli model to a network with the same uncalibrated posteriors.

        Returns
        -------
        BayesianNetwork
            It has the variable "class", and a variable for each feature.
        """
        check_is_fitted(self)
        prior = np.exp(class_prior(self.class_prior, self.classes_.tolist(), self.view_.bayes.sums.sizes))
        names = list(getattr(self, "feature_names_in_", range(self.n_features_in_)))
        return as_tan([self.view_]).network(names, self.classes_, prior)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = tags.classifier_tags.poor_score = True
        return tags

    @property
    def _model(self) -> CountModel:
        check_is_fitted(self, "increments_")
        return self.increments_.model

    def _logits(self, X: Any) -> np.ndarray:
        return self.calibration_.logits(self.view_.scores(self._counts(X, reset=False)))

    def _counts(self, X: Any, reset: bool) -> Rows:
        return _rows(validate_data(self, X, accept_sparse="csr", reset=reset))

    def _has_names_of(self, X: Any) -> bool:
        """Whether the columns seen so far, if they had names, are the first of `X`."""
        names = list(getattr(self, "feature_names_in_", ()))
        return list(getattr(X, "columns", names))[: len(names)] == names


def _rows(matrix: Any) -> Rows:
    check_non_negative(matrix, "NaiveBayes")
    return Rows.of(matrix)


def _batch(counts: Rows, y: Any, sample_weight: Any, known: Any = ()) -> CountBatch:
    classes, labels = row_labels(y, len(counts), known)
    weights = sample_weights(sample_weight, len(counts))
    kept = np.flatnonzero(weights)
    return CountBatch(counts if weights.all() else counts.take(kept), classes, labels[kept], weights[kept])
