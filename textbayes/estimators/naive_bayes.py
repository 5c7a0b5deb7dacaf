"""`NaiveBayes`."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, check_is_fitted, check_non_negative, validate_data

from textbayes.errors import choose
from textbayes.estimators.matrix_labels import row_labels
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


class NaiveBayes(ClassifierMixin, BaseEstimator):
    """Naive Bayes on a dense or sparse matrix of counts. It tunes and calibrates itself by leave-one-out.

    Parameters
    ----------
    method : "multinomial", "complement" or "bernoulli".
    alpha, weighting, class_prior, calibrate : as in `TextClassifier`. `alpha` may also hold one number a feature.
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        batch = _batch(self._counts(X, reset=True), y, sample_weight)
        self.increments_ = Increments.of(CountLearner(Options(**self.get_params())).fit(batch))
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add rows, with any new classes. `X` may have new columns after those seen so far.

        `classes` may name classes that are still to come. docs/large-data.md says what is tuned when.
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

    def predict_proba(self, X: Any) -> np.ndarray:
        return softmax(self._logits(X))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return log_softmax(self._logits(X), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        answers = self._logits(X).argmax(axis=1)
        return self.classes_.take(answers)

    def to_network(self) -> "BayesianNetwork":
        """A Bernoulli model as a network with the same uncalibrated posteriors: "class", and a variable a feature."""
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
