"""Boosted naive Bayes for tables and sparse counts."""

from typing import Any

import numpy as np

from textbayes.errors import TextBayesError, whole_number
from textbayes.estimators.table_classifier import TableClassifier
from textbayes.learners.boosting import ROUNDS, boost, check_size, counts_learner, states_learner
from textbayes.learners.examples import Examples
from textbayes.learners.naive_bayes import Multinomial
from textbayes.learners.tan.categorical import one_hot
from textbayes.learners.tan.tree import positive_alpha
from textbayes.learners.weights import WeightTable
from textbayes.sparse import Rows


class BoostedNaiveBayes(TableClassifier):
    """AdaBoost over naive Bayes, for as many rounds as cross-validation supports.

    `X` is a table with columns of any type, which gets categorical naive Bayes, or a sparse matrix of counts, which
    gets multinomial naive Bayes. Numeric columns are cut into intervals, unless they hold at most 20 whole numbers.

    Parameters
    ----------
    max_rounds : int, default=30
        The most members to try. With 1, the model is plain naive Bayes.
    alpha : float or {"uniform", "jeffreys"}, default="jeffreys"
        The members' pseudo-count. "uniform" is 1, and "jeffreys" is 1/2.
    categorical : bool, or list of str or int, default=False
        The names or positions of numeric columns to take as categories, or True for all.
    class_prior : mapping, list or "uniform", default=None
        The probability of each class; a list is in the order of `classes_`. By default, as in the training rows.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    class_count_ : ndarray of shape (n_classes,)
        The weight of each class's training rows.
    class_prior_ : ndarray of shape (n_classes,)
        The prior probability of each class.
    states_ : list of list of str, or None
        The names of each column's categories or intervals. It is None after fitting a sparse matrix.
    n_features_in_ : int
        The number of columns seen in `fit`.
    rounds_ : int
        How many members were kept.
    row_weights_ : ndarray of shape (n_samples,)
        Boosting's final weight for each training row, 1 on average. Outliers and wrong labels weigh most.

    Examples
    --------
    >>> import textbayes as tb
    >>> rows = [["sunny", "warm"], ["sunny", "cold"], ["rainy", "warm"], ["rainy", "cold"]] * 5
    >>> model = tb.BoostedNaiveBayes().fit(rows, ["walk", "walk", "bus", "bus"] * 5)
    >>> model.predict([["rainy", None]]).tolist()
    ['bus']
    """

    model_: WeightTable

    def __init__(
        self,
        *,
        max_rounds: int = ROUNDS,
        alpha: float | str = "jeffreys",
        categorical: Any = False,
        class_prior: Any = None,
    ) -> None:
        self.max_rounds = max_rounds
        self.alpha = alpha
        self.categorical = categorical
        self.class_prior = class_prior

    def _fit(self, table: Rows | np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        whole_number("max_rounds", self.max_rounds)
        check_size(len(labels), len(self.classes_))
        alpha = positive_alpha(self.alpha)
        rows, counted = self._rows(table), np.flatnonzero(weights)
        examples = Examples.of_observations(rows, labels, weights, len(self.classes_)).take(counted)
        if isinstance(table, Rows):
            counts = examples.weighting("counts")
            learner = counts_learner(examples, counts, Multinomial(examples.sums(counts), np.array([alpha])))
        else:
            learner = states_learner(examples, self._sizes(), alpha)
        self.row_weights_ = np.zeros(len(labels))
        self.model_, self.rounds_, self.row_weights_[counted], _ = boost(learner, examples, self.max_rounds)

    def _scores(self, table: Rows | np.ndarray) -> np.ndarray:
        return self.model_.scores(self._rows(table))

    def _rows(self, table: Rows | np.ndarray) -> Rows:
        if not isinstance(table, Rows):
            return one_hot(table, self._sizes())
        if (table.values < 0).any():
            raise TextBayesError("A sparse matrix must hold counts, which can't be negative. Give other numbers dense.")
        return table
