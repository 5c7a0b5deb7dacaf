"""A classifier's answers: the likeliest classes, with a flag on those that shouldn't be taken at face value."""

from enum import IntEnum
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from textbayes.models.classifier import Classifier, Scored
from textbayes.models.explanation import Explanation, explanations
from textbayes.models.familiarity import word_sums
from textbayes.text import strings


class Flag(IntEnum):
    """The last two are given only where a precision was asked for."""

    NONE = 0
    EMPTY = 1
    NO_KNOWN_WORD = 2
    UNLIKE_EVERY_CLASS = 3
    UNCERTAIN = 4
    THIN_EVIDENCE = 5

    @property
    def text(self) -> str | None:
        return self.name.lower().replace("_", " ") if self else None


class Answer(NamedTuple):
    """`label` is None where the model abstains. `probability` is that of `best_guess`, its likeliest class."""

    label: Any
    probability: float
    flag: str | None
    best_guess: Any


class Answers(NamedTuple):
    classes: np.ndarray
    """Documents by ranks: the numbers of the likeliest classes, best first."""
    probabilities: np.ndarray
    """The probabilities of those classes."""
    flags: np.ndarray
    of_truth: np.ndarray
    """The probability of each document's true class, where that was given."""
    explanations: list[Explanation]
    """One for each document, where they were asked for."""


def answer(
    model: Classifier,
    texts: Any,
    *,
    top: int = 1,
    thresholds: np.ndarray | None = None,
    explain: int | None = None,
    truth: np.ndarray | None = None,
) -> Answers:
    """The `top` classes of each text and its flag, from one reading of it.

    `thresholds` are the least probabilities at which each class is answered. `explain` asks for explanations with that
    many terms a side, and `truth` for the probabilities of these class numbers.
    """

    def of_run(scored: Scored) -> Answers:
        probabilities = model.head.probabilities(scored.logits)
        best, rows = model.head.ranked(probabilities, top), np.arange(len(probabilities))
        return Answers(
            classes=best,
            probabilities=probabilities[rows[:, None], best],
            flags=_flags(model, scored, best[:, 0]),
            of_truth=np.empty(0) if truth is None else probabilities[rows, truth[scored.first + rows]],
            explanations=[] if explain is None else explanations(model, scored, explain),
        )

    found, *others = runs = model.map(texts, of_run, spans=explain is not None)
    if others:
        classes, probabilities, flags, of_truth, explained = zip(*runs, strict=True)
        arrays = (np.concatenate(parts) for parts in (classes, probabilities, flags, of_truth))
        found = Answers._make([*arrays, list(chain.from_iterable(explained))])
    if thresholds is not None:
        needed = thresholds[found.classes[:, 0]]
        short = (found.flags == Flag.NONE) & (found.probabilities[:, 0] < needed)
        found.flags[short] = np.where(np.isinf(needed[short]), Flag.THIN_EVIDENCE, Flag.UNCERTAIN)
    return found


def answer_list(model: Classifier, texts: Any, thresholds: np.ndarray | None = None) -> list[Answer]:
    """One `Answer` for each text. With `thresholds`, it abstains on every flagged one."""
    found, flags = answer(model, texts, thresholds=thresholds), [flag.text for flag in Flag]
    labels, abstains = model.labels, thresholds is not None
    rows = zip(found.classes[:, 0].tolist(), found.probabilities[:, 0].tolist(), found.flags.tolist(), strict=True)
    return [
        Answer(None if flag and abstains else labels[best], probability, flags[flag], labels[best])
        for best, probability, flag in rows
    ]


def _flags(model: Classifier, scored: Scored, best: np.ndarray) -> np.ndarray:
    flags = np.zeros(len(best), np.int8)
    if model.familiarity:
        flags[model.familiarity.is_strange(scored.tokens, best)] = Flag.UNLIKE_EVERY_CLASS
    known_words, _ = word_sums(scored.tokens, model.vocabulary.words)
    if len(unknown := np.flatnonzero(known_words == 0)):
        texts = strings.as_strings(strings.take(scored.texts, unknown))
        flags[unknown] = [Flag.NO_KNOWN_WORD if text.strip() else Flag.EMPTY for text in texts]
    return flags
