"""Tree-augmented naive Bayes for tables and sparse matrices."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.estimators.table_classifier import TableClassifier
from textbayes.learners.examples import Examples
from textbayes.learners.tan.categorical import TableTAN, fit_table
from textbayes.learners.tan.presence import STATES, PresenceTAN, fit_presence
from textbayes.learners.tan.tree import Arc, Settings
from textbayes.sparse import Rows

if TYPE_CHECKING:
    from textbayes.network import BayesianNetwork


class TANClassifier(TableClassifier):
    """Naive Bayes in which each feature may also depend on one other (Friedman, Geiger and Goldszmidt 1997).

    `X` is a data frame, Arrow table, array or list of rows, with columns of any type. Numeric columns are cut into
    intervals, unless they hold at most 20 whole numbers. Missing values, and categories never seen, are summed
    out. In a sparse matrix a feature is present wherever it is not zero.

    Parameters
    ----------
    forest : bool, default=False
        Whether to keep only the arcs that shorten the description length of the data.
    root : str or int, default=None
        The name or position of the root column. By default, the one that says most about the class.
    alpha : float or {"uniform", "jeffreys"}, default=None
        A pseudo-count for every cell of the features' tables. By default they are smoothed towards each feature's
        marginal.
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
    model_ : object
        The fitted arrays, `tree` and `tables`.

    Examples
    --------
    The class says whether two columns agree, which naive Bayes cannot learn.

    >>> import textbayes as tb
    >>> rows = [["a", "a"], ["b", "b"], ["a", "b"], ["b", "a"]] * 5
    >>> model = tb.TANClassifier().fit(rows, ["same", "same", "differ", "differ"] * 5)
    >>> model.predict([["b", "b"], ["b", "a"]]).tolist()
    ['same', 'differ']
    >>> [(arc.parent, arc.child) for arc in model.arcs(["left", "right"])]
    [('left', 'right')]
    """

    model_: PresenceTAN | TableTAN

    def __init__(
        self,
        *,
        forest: bool = False,
        root: int | str | None = None,
        alpha: float | str | None = None,
        categorical: Any = False,
        class_prior: Any = None,
    ) -> None:
        self.forest = forest
        self.root = root
        self.alpha = alpha
        self.categorical = categorical
        self.class_prior = class_prior

    def arcs(self, names: Sequence[Any] | None = None) -> list[Arc]:
        """Return the arcs between features, the heaviest first.

        Parameters
        ----------
        names : sequence, default=None
            A name for each column, in place of the columns' own names or positions.

        Returns
        -------
        list of Arc
            Each is (parent, child, weight). The weight is their mutual information given the class, in nats.
        """
        names = self._given_names(names)
        return self.model_.tree.arcs(names)

    def to_dot(self, names: Sequence[Any] | None = None) -> str:
        """Return the arcs between features, for Graphviz.

        Parameters
        ----------
        names : sequence, default=None
            A name for each column, in place of the columns' own names or positions.

        Returns
        -------
        str
            The graph in the DOT language.
        """
        names = self._given_names(names)
        return self.model_.tree.dot(names)

    def to_network(self, names: Sequence[Any] | None = None) -> "BayesianNetwork":
        """Return the Bayesian network with the same posteriors.

        Parameters
        ----------
        names : sequence, default=None
            A name for each column, in place of the columns' own names or positions.

        Returns
        -------
        BayesianNetwork
            It has the variable "class", and one for each column. Their states are `states_`, or "absent" and "present"
            after fitting a sparse matrix.
        """
        names = self._given_names(names)
        states: Sequence[Sequence[str]] = self.states_ or [STATES] * len(names)
        return self.model_.tree.network(names, states, self.model_.tables, self.classes_, self.class_prior_)

    def _fit(self, table: Rows | np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        settings = Settings(None if self.root is None else self._position(self.root, "root"), self.forest, self.alpha)
        if isinstance(table, Rows):
            self.model_ = fit_presence(
                Examples.of_observations(table, labels, weights, len(self.classes_)), 1.0, settings
            )
        else:
            self.model_ = fit_table(table, self._sizes(), labels, weights, len(self.classes_), settings)

    def _scores(self, table: Any) -> np.ndarray:
        return self.model_.scores(table)

    def _given_names(self, names: Sequence[Any] | None) -> list[Any]:
        own = self._names()
        if names is not None and not len(names) == len(set(names)) == len(own):
            raise TextBayesError(f"Give {len(own):,} different names, one for each column.")
        return own if names is None else list(names)
