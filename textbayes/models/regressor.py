"""A fitted text regression: a mean and a variance for each text, from plain arrays."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from textbayes.compiled import in_threads
from textbayes.corpus.lengths import NAMES, Scaling, measure
from textbayes.errors import TextBayesError
from textbayes.models.explanation import WORDS, Term, quoted
from textbayes.sparse import Rows
from textbayes.text import strings
from textbayes.text.vocabulary import Vocabulary
from textbayes.text.weighting import Weighting
from textbayes.validation import require, require_array

SETTINGS = ("ngrams", "char_ngrams", "punctuation", "stop_words", "stem", "html", "min_df", "max_features")
"""The fields of `Options` that apply to regression."""


class Predictions(NamedTuple):
    """`std` is the deviation of a new target. `known` counts each text's features that the model has seen."""

    mean: np.ndarray
    std: np.ndarray
    known: np.ndarray


@dataclass(frozen=True)
class Explanation:
    """`prediction` = `baseline` + the amounts of the words that move it up and down + `rest`, the unlisted ones."""

    prediction: float
    baseline: float
    words_up: list[Term]
    words_down: list[Term]
    rest: float

    def __str__(self) -> str:
        return (
            f"{self.prediction:.6g}\n  up    {amounts_text(self.words_up)}\n  down  {amounts_text(self.words_down)}\n"
            f"  baseline {self.baseline:.6g}, rest {self.rest:+.3g}"
        )


def amounts_text(terms: list[Term]) -> str:
    """Amounts are in the target's units, so they get three digits rather than fixed decimals."""
    return ", ".join(f"{quoted(text)} ({amount:+.3g})" for text, amount in terms)


def largest(values: np.ndarray, most: int | None) -> np.ndarray:
    """The places of the `most` highest positive values, and then of the `most` lowest negative ones."""
    order = np.argsort(-np.abs(values), kind="stable")
    return np.concatenate([order[values[order] > 0][:most], order[values[order] < 0][:most]])


def _require_numbers(*numbers: float) -> None:
    require_array(np.array(numbers, float), np.float64, (None,))


@dataclass(frozen=True, eq=False)
class Line:
    """f = intercept + weights'x, where x is a row of tf-idf values followed by the text's measures.

    A target varies about f by `noise` * (1 + doubts'x^2). Rows have length 1 however few features they hold, so a
    text with under `enough` known features is trusted in part: it falls back on `level` and `spread`, the mean and
    the variance of the training targets.
    """

    weighting: Weighting
    scaling: Scaling
    weights: np.ndarray
    doubts: np.ndarray
    intercept: float
    noise: float
    level: float
    spread: float
    enough: float

    def parts(self, counts: Rows, measures: np.ndarray) -> tuple[np.ndarray, Rows, np.ndarray]:
        """What the means are sums of: the baselines, an amount for each entry of `counts`, and one for each measure."""
        trust, rows = self.trust(counts), self.weighting.apply(counts)
        amounts = rows.with_values(rows.values * self.weights.take(rows.indices) * rows.spread(trust))
        measured = self.scaling.apply(measures) * self.weights[counts.width :] * trust[:, None]
        return self.level + trust * (self.intercept - self.level), amounts, measured

    def means(self, counts: Rows, measures: np.ndarray) -> np.ndarray:
        baselines, amounts, measured = self.parts(counts, measures)
        return baselines + amounts.row_sums() + measured.sum(axis=1)

    def widths(self, counts: Rows, measures: np.ndarray) -> np.ndarray:
        """1 + doubts'x^2: the variance of a fully trusted text, in units of the noise."""
        rows = self.weighting.apply(counts)
        from_words = rows.with_values(rows.values**2 * self.doubts.take(rows.indices)).row_sums()
        return 1 + from_words + (self.scaling.apply(measures) ** 2 * self.doubts[counts.width :]).sum(axis=1)

    def variances(self, counts: Rows, measures: np.ndarray) -> np.ndarray:
        share, trusted = self.trust(counts) ** 2, self.noise * self.widths(counts, measures)
        return share * trusted + (1 - share) * np.maximum(self.spread, trusted)

    def trust(self, counts: Rows) -> np.ndarray:
        """Between 0 and 1. It shrinks a row to the length that its entries would have among `enough` like them."""
        return np.sqrt(np.minimum(np.diff(counts.indptr) / self.enough, 1))

    def validate(self) -> None:
        require(self.weighting.scale is not None, "the weighting has no scale")
        width = np.size(self.weighting.scale) + len(NAMES)  # type: ignore[arg-type]
        require_array(self.weights, np.float64, (width,))
        require_array(self.doubts, np.float64, (width,))
        _require_numbers(self.intercept, self.noise, self.level, self.spread, self.enough)
        require(min(self.noise, self.spread, self.doubts.min(), self.enough - 1) >= 0, "a variance is negative")


@dataclass(frozen=True)
class Training:
    """What a regressor was trained on, and how it did on `held_out` documents that it had not seen."""

    documents: int
    lowest: float
    highest: float
    penalty: float
    held_out: int
    rmse: float | None
    settings: dict[str, Any]
    """Its `options`, and the `columns` of text that it was read from."""

    @property
    def options(self) -> dict[str, Any]:
        return {name: value for name, value in self.settings.items() if name != "columns"}

    def validate(self) -> None:
        _require_numbers(self.documents, self.lowest, self.highest, self.penalty, self.held_out, self.rmse or 0)
        require(self.options.keys() <= set(SETTINGS), "a setting is unknown")


@dataclass(frozen=True, eq=False)
class Regressor:
    """`target` is the name of the column that it learned from, if it had one."""

    vocabulary: Vocabulary
    line: Line
    training: Training
    target: str | None = None

    def predict(self, texts: Any) -> Predictions:
        def of_chunk(chunk: strings.Texts) -> tuple[np.ndarray, ...]:
            counts, measures = self._read(chunk)
            variances = self.line.variances(counts, measures)
            return self.line.means(counts, measures), np.sqrt(variances), np.diff(counts.indptr)

        parts = in_threads(of_chunk, strings.chunks(strings.as_texts(texts)))
        return Predictions(*map(np.concatenate, zip(*parts, strict=True)))

    def explain(self, texts: Any, words: int | None = WORDS) -> list[Explanation]:
        """Each prediction as a sum, with up to `words` terms on each side, or all of them for None."""
        if words is not None and (not isinstance(words, int | np.integer) or words < 0):
            raise TextBayesError(f"words is a number of terms a side, or None for all, not {words!r}.")
        chunks = strings.chunks(strings.as_texts(texts))
        return [explanation for chunk in chunks for explanation in self._explain(chunk, words)]

    def estimate(self) -> dict[str, Any] | None:
        """How it did on held-out documents. R² is None where all targets are equal."""
        if (rmse := self.training.rmse) is None:
            return None
        r2 = 1 - rmse**2 / self.line.spread if self.line.spread else None
        return {"r2": r2, "rmse": rmse, "documents": self.training.held_out}

    def names(self, chosen: np.ndarray) -> list[str]:
        """The names of these weights."""
        width = len(self.vocabulary)
        words = iter(self.vocabulary.names(chosen[chosen < width]))
        return [next(words) if column < width else NAMES[column - width] for column in chosen.tolist()]

    def validate(self) -> None:
        require(len(self.line.weights) == len(self.vocabulary) + len(NAMES), "the weights don't fit the vocabulary")

    def _read(self, chunk: strings.Texts) -> tuple[Rows, np.ndarray]:
        return self.vocabulary.count(chunk), measure(chunk, self.vocabulary.tokenizer.html)

    def _explain(self, chunk: strings.Texts, most: int | None) -> list[Explanation]:
        baselines, amounts, measured = self.line.parts(*self._read(chunk))
        moves = amounts.row_sums() + measured.sum(axis=1)
        of_measures, shown = amounts.width + np.arange(len(NAMES)), []
        for row, (first, stop) in enumerate(pairwise(amounts.indptr)):
            values = np.concatenate([amounts.values[first:stop], measured[row]])
            chosen = largest(values, most)
            shown.append((np.concatenate([amounts.indices[first:stop], of_measures])[chosen], values[chosen].tolist()))
        names = iter(self.names(np.concatenate([of_measures[:0], *(features for features, _ in shown)])))
        explanations = []
        for baseline, move, (_, listed) in zip(baselines.tolist(), moves.tolist(), shown, strict=True):
            terms = [Term(next(names), amount) for amount in listed]
            up, down = [term for term in terms if term.amount > 0], [term for term in terms if term.amount < 0]
            rest = move - sum(listed) if abs(move - sum(listed)) > 1e-12 * sum(map(abs, listed)) else 0.0
            explanations.append(Explanation(baseline + move, baseline, up, down, rest))
        return explanations
