"""How close predicted numbers came to the true ones, and whether their intervals held them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from textbayes.learners.regression.intervals import interval
from textbayes.models.regressor import Explanation
from textbayes.reports.terminal import excerpt, paragraphs, table

LEVELS = 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99


class Miss(NamedTuple):
    """`position` counts from 0 among the documents. `place` is the file and row, if they came from one."""

    position: int
    place: str | None
    text: str
    target: float
    prediction: float
    std: float
    explanation: Explanation


@dataclass(frozen=True, eq=False, repr=False)
class RegressionEvaluation:
    """The true and predicted number of each document that has a target. `misses` are the largest errors."""

    targets: np.ndarray
    predictions: np.ndarray
    stds: np.ndarray
    level: float
    misses: list[Miss]
    unlabelled: int
    no_known_word: int
    fold_rmses: list[float]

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
        """The RMSE of always answering with the mean of these targets."""
        return float((self.targets - self.targets[0]).std())

    @property
    def r2(self) -> float | None:
        """1 - (rmse / baseline)^2; None where all targets are equal."""
        return 1 - (self.rmse / self.baseline) ** 2 if self.baseline else None

    @property
    def coverage(self) -> float:
        """The share of the targets that lie within their intervals of probability `level`."""
        return float(self.inside(self.level).mean())

    @property
    def width(self) -> float:
        """The mean distance between the ends of those intervals."""
        low, high = interval(self.predictions, self.stds, self.level)
        return float((high - low).mean())

    @property
    def reliability(self) -> list[dict[str, float]]:
        return [{"level": level, "coverage": float(self.inside(level).mean())} for level in LEVELS]

    def inside(self, level: float) -> np.ndarray:
        low, high = interval(self.predictions, self.stds, level)
        return (low <= self.targets) & (self.targets <= high)

    def to_dict(self) -> dict[str, Any]:
        """The figures, as JSON values."""
        figures = "documents", "r2", "rmse", "mae", "baseline", "level", "coverage", "width", "reliability"
        found = {name: getattr(self, name) for name in (*figures, "unlabelled", "no_known_word", "fold_rmses")}
        return found | {"misses": [dict(zip(Miss._fields[:-1], miss[:-1], strict=True)) for miss in self.misses]}

    def save_report(self, path: Any) -> None:
        """Write a self-contained HTML page."""
        from textbayes.reports.regression_page import save_page

        save_page(self, path)

    def figures(self) -> dict[str, str]:
        """The main figures, by their names for a reader."""
        return {
            "R²": "undefined" if self.r2 is None else f"{self.r2:.3f}",
            "RMSE": f"{self.rmse:.4g}",
            "RMSE of the mean": f"{self.baseline:.4g}",
            "mean absolute error": f"{self.mae:.4g}",
            f"{100 * self.level:g}% intervals cover": f"{self.coverage:.1%}",
            "their mean width": f"{self.width:.4g}",
        }

    def remarks(self) -> list[str]:
        """What a reader of the figures should know."""
        lines = []
        if folds := self.fold_rmses:
            lines.append(f"Cross-validated in {len(folds)} folds, with RMSE {min(folds):.4g} to {max(folds):.4g}.")
        if self.unlabelled:
            lines.append(f"Left out for having no target: {self.unlabelled:,}.")
        if self.no_known_word:
            lines.append(f"Given the training mean for having no known word: {self.no_known_word:,}.")
        return lines

    def __str__(self) -> str:
        misses = [
            (
                miss.place or f"position {miss.position}",
                f"{miss.target:.6g}",
                f"{miss.prediction:.6g}",
                excerpt(miss.text, 50),
            )
            for miss in self.misses[:5]
        ]
        return paragraphs(
            table(("documents", f"{self.documents:,}"), self.figures().items(), "<>"),
            self.remarks(),
            table(("largest errors", "target", "predicted", "text"), misses, "<>><"),
        )

    def __repr__(self) -> str:
        return f"RegressionEvaluation(documents={self.documents}, r2={self.r2}, coverage={self.coverage})"


def root_mean_square(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))
