"""How good some answers were. Only counts are kept, so memory doesn't grow with the number of documents."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from textbayes.messages import listed
from textbayes.models.answers import Flag
from textbayes.models.classifier import Classifier
from textbayes.priors import rate_interval
from textbayes.reports.terminal import paragraphs, table

_STEPS, _BINS = 1000, 10
_CONFUSIONS, _CONFUSIONS_SHOWN = 50, 10


class ClassScores(NamedTuple):
    """A rate with nothing to divide by is 0."""

    label: Any
    precision: float
    recall: float
    f1: float
    documents: int
    predicted: int


class Confusion(NamedTuple):
    label: Any
    predicted: Any
    documents: int


class Bin(NamedTuple):
    """The answers whose probability was from `low` to `high`: their mean probability, and the share that was right."""

    low: float
    high: float
    documents: int
    probability: float
    accuracy: float


class Mistake(NamedTuple):
    """`position` counts the documents from 0. `place` is the file and row, where there is one."""

    position: int
    place: str | None
    text: str
    label: Any
    predicted: Any
    probability: float


@dataclass(eq=False, repr=False)
class Evaluation:
    """`print` it for a summary. `labels` are the model's classes, then the `unseen` labels that only the data has.

    A document with an unseen label counts as a mistake. Unlabelled documents are counted, and otherwise left out.
    """

    labels: list
    unseen: list = field(default_factory=list)
    unlabelled: int = 0
    min_precision: float | None = None
    fold_accuracies: list[float] = field(default_factory=list)
    worst: list[tuple[Mistake, Classifier]] = field(default_factory=list)
    """The most confident mistakes, each with the model that made it."""
    cells: Counter[tuple[int, int]] = field(default_factory=Counter)
    """The documents of each pair (true, predicted) of places in `labels`."""
    expected: dict[str, Any] | None = None
    """The tested model's own estimate of its accuracy."""
    _answered: set[int] = field(default_factory=set)
    _steps: np.ndarray = field(default_factory=lambda: np.zeros((3, _STEPS)))
    _flags: np.ndarray = field(default_factory=lambda: np.zeros((2, len(Flag)), np.int64))

    def add(self, truth: np.ndarray, predicted: np.ndarray, confidence: np.ndarray, flags: np.ndarray) -> None:
        """Count a batch. Classes are places in `labels`."""
        pairs, counts = np.unique(truth << 32 | predicted, return_counts=True)
        self.cells.update({divmod(pair, 1 << 32): n for pair, n in zip(pairs.tolist(), counts.tolist(), strict=True)})
        steps, right = np.minimum(confidence * _STEPS, _STEPS - 1).astype(np.int64), truth == predicted
        self._steps += [np.bincount(steps, weights, _STEPS) for weights in (None, right, confidence)]
        self._answered.update(np.flatnonzero(np.bincount(predicted[flags == Flag.NONE])).tolist())
        self._flags += [np.bincount(chosen, minlength=len(Flag)) for chosen in (flags, flags[right])]

    @property
    def documents(self) -> int:
        return int(self._steps[0].sum())

    @property
    def right(self) -> int:
        return int(self._steps[1].sum())

    @property
    def accuracy(self) -> float:
        return self.right / self.documents

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% Jeffreys interval of the accuracy."""
        return rate_interval(self.right, self.documents)

    @property
    def baseline(self) -> float:
        """The accuracy of always giving the commonest label."""
        return max(scores.documents for scores in self.classes) / self.documents

    @property
    def macro_f1(self) -> float:
        """The mean over the classes that occur, as a label or as an answer."""
        return float(np.mean([scores.f1 for scores in self.classes]))

    @property
    def ece(self) -> float:
        """The expected calibration error of the top label, over ten bins of equal width."""
        return sum(b.documents * abs(b.accuracy - b.probability) for b in self.reliability) / self.documents

    @property
    def classes(self) -> list[ClassScores]:
        true, given = [0] * len(self.labels), [0] * len(self.labels)
        for (truth, predicted), documents in self.cells.items():
            true[truth] += documents
            given[predicted] += documents
        counts = ((label, self.cells[c, c], true[c], given[c]) for c, label in enumerate(self.labels))
        return [
            ClassScores(label, hits / max(answers, 1), hits / max(size, 1), 2 * hits / (size + answers), size, answers)
            for label, hits, size, answers in counts
            if size or answers
        ]

    @property
    def confusions(self) -> list[Confusion]:
        """Every kind of mistake, commonest first."""
        cells = sorted(self.cells.items(), key=lambda cell: (-cell[1], cell[0]))
        return [Confusion(self.labels[t], self.labels[p], documents) for (t, p), documents in cells if t != p]

    @property
    def mistakes(self) -> list[Mistake]:
        """The most confident mistakes."""
        return [mistake for mistake, _ in self.worst]

    @property
    def reliability(self) -> list[Bin]:
        bins = self._steps.reshape(3, _BINS, -1).sum(axis=2).T.tolist()
        return [
            Bin(b / _BINS, (b + 1) / _BINS, int(documents), total / documents, right / documents)
            for b, (documents, right, total) in enumerate(bins)
            if documents
        ]

    @property
    def coverage_curve(self) -> list[tuple[float, float, float]]:
        """(threshold, coverage, precision) of answering only from each probability up, highest first."""
        documents, right = np.cumsum(self._steps[:2, ::-1], axis=1).tolist()
        return [
            ((_STEPS - 1 - step) / _STEPS, documents[step] / documents[-1], right[step] / documents[step])
            for step in np.flatnonzero(self._steps[0, ::-1]).tolist()
        ]

    @property
    def flags(self) -> dict[str, int]:
        return {flag.text: int(self._flags[0, flag]) for flag in Flag if flag.text and self._flags[0, flag]}

    @property
    def abstention(self) -> dict[str, Any] | None:
        """What `min_precision` achieved: the documents `answered`, their share `coverage`, and their `precision`.

        That precision says nothing of the classes that were `never_answered`.
        """
        if self.min_precision is None:
            return None
        missed = {truth for truth, _ in self.cells} - self._answered
        answered, right = self._flags[:, Flag.NONE].tolist()
        return {
            "min_precision": self.min_precision,
            "answered": answered,
            "coverage": answered / self.documents,
            "precision": right / answered if answered else None,
            "never_answered": [self.labels[c] for c in sorted(missed)],
        }

    @property
    def too_good(self) -> bool:
        """Whether it is surely above the model's estimate, with under half the mistakes that its interval allows."""
        if not self.expected:
            return False
        return (
            self.interval[0] > self.expected["accuracy"] and 1 - self.accuracy < (1 - self.expected["interval"][1]) / 2
        )

    def to_dict(self) -> dict[str, Any]:
        """Everything, as JSON values."""
        names = "documents", "accuracy", "interval", "macro_f1", "ece", "baseline", "unlabelled", "flags", "abstention"
        tables: dict[str, Iterable[Any]] = {
            "classes": self.classes,
            "confusions": self.confusions[:_CONFUSIONS],
            "reliability": self.reliability,
            "mistakes": self.mistakes,
        }
        return (
            {name: getattr(self, name) for name in names}
            | {"too_good": self.too_good, "unseen_labels": self.unseen, "fold_accuracies": self.fold_accuracies}
            | {name: [row._asdict() for row in rows] for name, rows in tables.items()}
        )

    def save_report(self, path: Any) -> None:
        """Write a self-contained HTML page."""
        from textbayes.reports.evaluation_page import save_page

        save_page(self, path)

    def remarks(self) -> list[str]:
        """What a reader of the figures should know."""
        lines = []
        if self.expected and self.too_good:
            lines.append(
                f"That is far above the {self.expected['accuracy']:.1%} that the model expects on new documents. If it "
                "was trained on these, or gave these labels itself, test it on others, or use --folds."
            )
        if folds := self.fold_accuracies:
            lines.append(f"Cross-validated in {len(folds)} folds, which scored {min(folds):.1%} to {max(folds):.1%}.")
        if self.unlabelled:
            lines.append(f"Left out for having no label: {self.unlabelled:,}.")
        if self.unseen:
            count = sum(n for (truth, _), n in self.cells.items() if truth >= len(self.labels) - len(self.unseen))
            lines.append(
                f"Counted as mistakes for a label that the model has never seen ({listed(map(repr, self.unseen))}): "
                f"{count:,}. Without them the accuracy is {self.right / (self.documents - count):.1%}."
            )
        if self.flags:
            lines.append(f"Flagged: {', '.join(f'{count:,} {flag}' for flag, count in self.flags.items())}.")
        if kept := self.abstention:
            reached = f", with a precision of {kept['precision']:.1%}" if kept["answered"] else ""
            lines.append(
                f"Asked for a precision of {self.min_precision:g}, it answers {kept['answered']:,} "
                f"({kept['coverage']:.1%}){reached}."
            )
            if kept["answered"] and kept["never_answered"]:
                lines.append(f"That leaves out {listed(map(repr, kept['never_answered']))}, which it never answers.")
        return lines

    def __repr__(self) -> str:
        low, high = self.interval
        headline = [
            f"Accuracy {self.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}) on {self.documents:,} documents. "
            f"Always giving the commonest label scores {self.baseline:.1%}.",
            f"Macro F1 {self.macro_f1:.3f}. Calibration error {self.ece:.3f}.",
        ]
        scores = [
            (s.label, f"{s.precision:.3f}", f"{s.recall:.3f}", f"{s.f1:.3f}", f"{s.documents:,}") for s in self.classes
        ]
        confusions = [(f"{c.documents:,}", c.label, c.predicted) for c in self.confusions[:_CONFUSIONS_SHOWN]]
        return paragraphs(
            headline + self.remarks(),
            table(("class", "precision", "recall", "F1", "documents"), scores, "<>>>>"),
            table(("mistakes", "label", "taken for"), confusions, "><<") if confusions else (),
        )
