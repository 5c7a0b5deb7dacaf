"""Tree-augmented naive Bayes for tables and sparse matrices."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.estimators.tables import TableClassifier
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
    forest : keep only the arcs that pay for themselves, by minimum description length.
    root : the name or position of the root column. By default, the one that says most about the class.
    alpha : a pseudo-count for every cell of the features' tables. By default they are smoothed towards each
        feature's marginal.
    categorical : names or positions of numeric columns to take as categories, or True for all.
    class_prior : a mapping, a list in the order of `classes_`, or "uniform". By default, the training rows' shares.

    Attributes
    ----------
    classes_, class_count_, class_prior_ : the classes in sorted order, their weights and their prior.
    states_ : the names of each column's categories or intervals; None after fitting a sparse matrix.
    model_ : the fitted arrays, `tree` and `tables`.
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
        """The arcs between features as (parent, child, weight), heaviest first. The weight is their mutual
        information given the class, in nats. `names` replaces the columns' own names or positions.
        """
        names = self._given_names(names)
        return self.model_.tree.arcs(names)

    def to_dot(self, names: Sequence[Any] | None = None) -> str:
        """The same arcs, for Graphviz."""
        names = self._given_names(names)
        return self.model_.tree.dot(names)

    def to_network(self, names: Sequence[Any] | None = None) -> "BayesianNetwork":
        """The network with the same posteriors: the variable "class", and one for each column.

        Its states are `states_`, or "absent" and "present" after fitting a sparse matrix.
        """
        names = self._given_names(names)
        states: Sequence[Sequence[str]] = self.states_ or [STATES] * len(names)
        return self.model_.tree.network(names, states, self.model_.tables, self.classes_, self.class_prior_)

    def _fit(self, table: Rows | np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        settings = Settings(None if self.root is None else self._position(self.root, "root"), self.forest, self.alpha)
        if isinstance(table, Rows):
            self.model_ = fit_presence(table, labels, weights, len(self.classes_), settings)
        else:
            self.model_ = fit_table(table, self._sizes(), labels, weights, len(self.classes_), settings)

    def _scores(self, table: Any) -> np.ndarray:
        return self.model_.scores(table)

    def _given_names(self, names: Sequence[Any] | None) -> list[Any]:
        own = self._names()
        if names is not None and not len(names) == len(set(names)) == len(own):
            raise TextBayesError(f"Give {len(own):,} different names, one for each column.")
        return own if names is None else list(names)
