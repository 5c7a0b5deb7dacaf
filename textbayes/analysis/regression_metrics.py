"""How close predicted numbers came to the true ones, and whether their intervals held them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from textbayes.files import PathLike
from textbayes.learners.regression.intervals import interval
from textbayes.models.regressor import RegressionExplanation
from textbayes.reports.regression_report import regression_text, save_regression_page
from textbayes.results import TableResult, fields_of

LEVELS = 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99


class Miss(NamedTuple):
    """`position` counts from 0 among the documents. `place` is the file and row, if they came from one."""

    position: int
    place: str | None
    text: str
    target: float
    prediction: float
    std: float
    explanation: RegressionExplanation


@dataclass(frozen=True, eq=False, repr=False)
class RegressionEvaluation(TableResult):
    """How a regressor did on documents with targets, as `evaluate` and `cross_validate` measure it.

    `print` it for a summary. `to_frame` has a row for each tested document, with the index of a pandas input.

    Attributes
    ----------
    r2 : float or None
        ``1 - (rmse / baseline) ** 2``, or None where all targets are equal.
    rmse, mae : float
        The root mean square error and the mean absolute error.
    baseline : float
        The RMSE of always answering with the mean of these targets.
    level : float
        The probability of the intervals that were tested.
    coverage, width : float
        The share of the targets that lie within those intervals, and the mean distance between their ends.
    reliability : list of dict
        The `coverage` at each `level` from 0.1 to 0.99.
    targets, predictions, stds : ndarray of shape (documents,)
        Each tested document's true number, its predicted number and the deviation that the model expects.
    misses : list of tuple
        The 20 largest errors, as `position`, `place`, `text`, `target`, `prediction`, `std` and `explanation`.
    documents, unlabelled, no_known_word : int
        How many documents were tested, how many were left out for having no target, and how many had no known word.
    fold_rmses : list of float
        The RMSE in each fold of a cross-validation.

    Examples
    --------
    >>> import textbayes as tb
    >>> model = tb.TextRegressor().fit(["good", "very good", "bad", "very bad"], [4, 5, 2, 1])
    >>> result = tb.evaluate(model, ["good", "bad", "unrated"], [4, 1, None])
    >>> result.documents, result.unlabelled
    (2, 1)
    """

    targets: np.ndarray
    predictions: np.ndarray
    stds: np.ndarray
    level: float
    misses: list[Miss]
    unlabelled: int
    no_known_word: int
    fold_rmses: list[float]
    _index: Any
    """The index label, or else the position, of each tested document."""

    @property
    def documents(self) -> int:
        return len(self.targets)

    @property
    def rmse(self) -> float:
        return root_mean_square(self.predictions - self.targets)

    @property
    def mae(self) -> float:
        return float(np.abs(self.predictions - self.targets).mean())

    @property
    def baseline(self) -> float:
        return float((self.targets - self.targets[0]).std())

    @property
    def r2(self) -> float | None:
        return 1 - (self.rmse / self.baseline) ** 2 if self.baseline else None

    @property
    def coverage(self) -> float:
        return float(self._inside(self.level).mean())

    @property
    def width(self) -> float:
        low, high = interval(self.predictions, self.stds, self.level)
        return float((high - low).mean())

    @property
    def reliability(self) -> list[dict[str, float]]:
        return [{"level": level, "coverage": float(self._inside(level).mean())} for level in LEVELS]

    def save_report(self, path: PathLike) -> None:
        """Write a self-contained HTML page with charts and the largest errors.

        Parameters
        ----------
        path : str or path-like
            The file to write. Only an earlier report is replaced.
        """
        pairs = np.column_stack([self.predictions, self.targets])
        explanations = [miss.explanation for miss in self.misses]
        save_regression_page(path, self.to_dict(), pairs, self._inside(self.level), explanations)

    def __str__(self) -> str:
        return regression_text(self.to_dict())

    def _contents(self) -> Mapping[str, Any]:
        errors = "documents", "r2", "rmse", "mae", "baseline"
        intervals = "level", "coverage", "width", "reliability"
        others = "unlabelled", "no_known_word", "fold_rmses"
        misses = [fields_of(miss) for miss in self.misses]
        for miss in misses:
            del miss["explanation"]
        return {name: getattr(self, name) for name in (*errors, *intervals, *others)} | {"misses": misses}

    def _headline(self) -> Mapping[str, Any]:
        return {"documents": self.documents, "r2": self.r2, "rmse": self.rmse, "coverage": self.coverage}

    def _columns(self) -> Mapping[str, Any]:
        low, high = interval(self.predictions, self.stds, self.level)
        return {"target": self.targets, "prediction": self.predictions, "std": self.stds, "low": low, "high": high}

    def _row_labels(self) -> Any:
        return self._index

    def _inside(self, level: float) -> np.ndarray:
        low, high = interval(self.predictions, self.stds, level)
        return (low <= self.targets) & (self.targets <= high)


def root_mean_square(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))
