"""A classifier's answers: the likeliest classes, with a flag on those that shouldn't be taken at face value."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from textbayes.compiled import in_threads
from textbayes.learners.calibration import softmax
from textbayes.models.classifier import Classifier
from textbayes.models.familiarity import word_sums
from textbayes.text import strings
from textbayes.text.tokens import Tokens

_MOST_SCORES = 1 << 20  # Documents times classes, held at once by a thread.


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


def answer(
    model: Classifier, texts: Any, *, top: int = 1, least: np.ndarray | None = None, truth: np.ndarray | None = None
) -> Answers:
    """The `top` classes of each text. `least` is the `abstention.thresholds`, and `truth` is class numbers."""
    runs = parts(model, texts)
    starts = np.cumsum([0, *map(len, runs)])

    def of_part(i: int) -> Answers:
        part = runs[i]
        tokens = model.vocabulary.tokenizer.scan(part)
        probabilities = softmax(model.logits(model.vocabulary.tally(tokens)))
        best, rows = ranked(probabilities, top), np.arange(len(part))
        of_truth = np.empty(0) if truth is None else probabilities[rows, truth[starts[i] : starts[i + 1]]]
        return Answers(best, probabilities[rows[:, None], best], _flags(model, part, tokens, best[:, 0]), of_truth)

    found = Answers(*map(np.concatenate, zip(*in_threads(of_part, range(len(runs))), strict=True)))
    if least is not None:
        needed = least[found.classes[:, 0]]
        short = (found.flags == Flag.NONE) & (found.probabilities[:, 0] < needed)
        found.flags[short] = np.where(np.isinf(needed[short]), Flag.THIN_EVIDENCE, Flag.UNCERTAIN)
    return found


def answer_list(model: Classifier, texts: Any, least: np.ndarray | None = None) -> list[Answer]:
    """One `Answer` for each text. With thresholds `least`, it abstains on every flagged one."""
    found, flags = answer(model, texts, least=least), [flag.text for flag in Flag]
    rows = zip(found.classes[:, 0].tolist(), found.probabilities[:, 0].tolist(), found.flags.tolist(), strict=True)
    return [
        Answer(None if flag and least is not None else model.labels[best], probability, flags[flag], model.labels[best])
        for best, probability, flag in rows
    ]


def parts(model: Classifier, texts: Any) -> list[strings.Texts]:
    """At least one run of documents, each small enough to be scored at once."""
    most = max(_MOST_SCORES // len(model.labels), 1)
    chunks = strings.chunks(strings.as_texts(texts))
    return [chunk[first : first + most] for chunk in chunks for first in range(0, max(len(chunk), 1), most)]


def ranked(probabilities: np.ndarray, top: int) -> np.ndarray:
    """The `top` columns of each row, best first. Of equals, the first wins."""
    if top == 1:
        return probabilities.argmax(axis=1)[:, None]
    return np.argsort(-probabilities, axis=1, kind="stable")[:, :top].copy()


def _flags(model: Classifier, part: strings.Texts, tokens: Tokens, best: np.ndarray) -> np.ndarray:
    flags = np.zeros(len(part), np.int8)
    if model.familiarity:
        flags[model.familiarity.is_strange(tokens, best)] = Flag.UNLIKE_EVERY_CLASS
    if len(unknown := np.flatnonzero(word_sums(tokens, model.vocabulary.words)[0] == 0)):
        texts = strings.as_strings(strings.take(part, unknown))
        flags[unknown] = [Flag.NO_KNOWN_WORD if text.strip() else Flag.EMPTY for text in texts]
    return flags
