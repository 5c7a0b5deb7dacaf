"""Answers and their explanations as columns beside the input's."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textbayes.datasets.arrays import from_numpy, spell, strings
from textbayes.datasets.records import Batch
from textbayes.datasets.writing import Values, append_columns
from textbayes.messages import note
from textbayes.models.answers import Flag, answer
from textbayes.models.classifier import Classifier
from textbayes.models.explanation import Term, explain, terms_text


@dataclass(frozen=True, eq=False)
class AnswerTable:
    """`least` is the thresholds to abstain below. `words` asks for explanations, with that many terms a side.

    With `nested`, terms are lists of objects, as suits JSON. Otherwise each side is one cell of text.
    """

    model: Classifier
    top: int = 1
    least: np.ndarray | None = None
    words: int | None = None
    nested: bool = False

    def answered(self, batch: Batch) -> tuple[pa.Table, np.ndarray]:
        """The batch's table, and how many of its documents have each flag."""
        found = answer(self.model, batch.texts, top=self.top, least=self.least)
        table = append_columns(batch.table, self._answers(*found[:3]) | self._reasons(batch.texts))
        return table, np.bincount(found.flags, minlength=len(Flag))

    def tables(self, answered: Iterable[tuple[pa.Table, np.ndarray]]) -> Iterator[pa.Table]:
        """The table of each `answered` batch, and at the end a note on the flagged documents."""
        flags = np.zeros(len(Flag), np.int64)
        for table, found in answered:
            flags += found
            yield table
        counts = ", ".join(f"{flags[flag]:,} {flag.text}" for flag in Flag if flag and flags[flag])
        if counts and self.least is not None:
            note(f"Answered {flags[Flag.NONE]:,} of {flags.sum():,} documents. The others: {counts}.")
        elif counts:
            note(f"Flagged among {flags.sum():,} documents: {counts}.")

    def _answers(self, classes: np.ndarray, probabilities: np.ndarray, flags: np.ndarray) -> dict[str, Values]:
        labels = [self._labels.take(from_numpy(rank)) for rank in classes.T]
        names = strings(flag.text for flag in Flag).take(from_numpy(flags))
        found: dict[str, Values] = {"label": labels[0], "probability": probabilities[:, 0], "flag": names}
        if self.least is not None:
            answered = pc.if_else(from_numpy(flags == Flag.NONE), labels[0], pa.nulls(len(flags), labels[0].type))
            found |= {"label": answered, "best_guess": labels[0]}
        for rank in range(1, len(labels)):
            found |= {f"label_{rank + 1}": labels[rank], f"probability_{rank + 1}": probabilities[:, rank]}
        return found

    def _reasons(self, texts: pa.Array) -> dict[str, Values]:
        if self.words is None:
            return {}
        found, numbers = explain(self.model, texts, self.words), {label: c for c, label in enumerate(self.model.labels)}
        return {
            "rival": self._labels.take(from_numpy(np.array([numbers[one.rival] for one in found]))),
            "score": np.array([one.score for one in found]),
            "baseline": np.array([one.baseline for one in found]),
            "words_for": terms_column([one.words_for for one in found], self.nested),
            "words_against": terms_column([one.words_against for one in found], self.nested),
            "rest": np.array([one.rest for one in found]),
        }

    @cached_property
    def _labels(self) -> pa.Array:
        """The classes in their own type. A column has one type, so a mixture becomes text."""
        if len(set(map(type, self.model.labels))) == 1 and (own := np.array(self.model.labels)).dtype.kind in "biuf":
            return from_numpy(own)
        return strings(map(spell, self.model.labels))


def terms_column(lists: Sequence[list[Term]], nested: bool) -> pa.Array:
    """Each list as `refund (+2.31), money back (+0.80)`, or with `nested` as objects with `text` and `amount`."""
    if not nested:
        return strings(map(terms_text, lists))
    terms = [term for terms in lists for term in terms]
    fields = [strings(text for text, _ in terms), from_numpy(np.array([amount for _, amount in terms], float))]
    bounds = from_numpy(np.cumsum([0, *map(len, lists)], dtype=np.int64))
    return pa.LargeListArray.from_arrays(bounds, pa.StructArray.from_arrays(fields, Term._fields))
