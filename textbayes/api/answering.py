"""Answers for the documents in files, as columns beside the input's."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textbayes.api.arguments import (
    ClassifierLike,
    Columns,
    Files,
    RegressorLike,
    data_files,
    open_classifier,
    open_regressor,
    paths_among,
    read_options,
)
from textbayes.api.outputs import DocumentTable, check_table_output, deliver, keeps_lists
from textbayes.datasets.arrays import from_numpy, spell, strings
from textbayes.datasets.reading import read_batches
from textbayes.datasets.records import Batch
from textbayes.datasets.writing import Values, append_columns
from textbayes.errors import whole_number
from textbayes.files import PathLike
from textbayes.learners.regression import intervals
from textbayes.messages import note
from textbayes.models.abstention import Abstention, thresholds
from textbayes.models.answers import Flag, answer
from textbayes.models.classifier import Classifier
from textbayes.models.explanation import Explanation
from textbayes.models.reasons import SHOWN, Term, terms_text
from textbayes.models.regressor import Regressor, amounts_text


def classify_files(
    model: ClassifierLike,
    data: Files,
    *,
    output: PathLike | None = None,
    json_lines: bool = False,
    top: int = 1,
    min_precision: float | None = None,
    overall: bool = False,
    min_probability: float | None = None,
    explain: bool = False,
    words: int | None = None,
    scheduler: str | None = None,
    encoder: Any = None,
    text: Columns = (),
    encoding: str = "utf-8",
    header: bool = True,
) -> DocumentTable | None:
    """Label the documents in files, as ``textbayes classify`` does.

    Parameters
    ----------
    model : TextClassifier, str, path-like or binary file
        A fitted model or a model file.
    data : str, path-like or list of them
        Files, folders or globs, in any form that the commands read. "-" is standard input.
    output : str or path-like, default=None
        The file to write, in the format that its extension names, or "-" for standard output. It is written a batch
        at a time, so the data can be of any size.
    json_lines : bool, default=False
        Whether to write JSON Lines where `output` has no extension to say.
    top : int, default=1
        How many of the likeliest classes to give.
    min_precision : float, default=None
        Abstain unless held-out evidence supports this precision for the class.
    overall : bool, default=False
        Whether `min_precision` is for all the answers together, and not for each class. That answers more.
    min_probability : float, default=None
        Abstain where the likeliest class has a lower probability. It needs no held-out evidence.
    explain : bool, default=False
        Whether to give the words for and against each answer.
    words : int, default=None
        Explain with this many words a side, in place of 5.
    scheduler : str, default=None
        The address of a Dask scheduler whose workers do the classifying.
    encoder : str, path-like or object, default=None
        The model's encoder, if it is an object, has moved, or is still to be downloaded.
    text : str, int or list of them, default=()
        The columns of text, by name or by number from 1. By default they are found, or are those of the model.
    encoding : str, default="utf-8"
        The encoding of the files.
    header : bool, default=True
        False says that a table's first row is data.

    Returns
    -------
    DocumentTable or None
        The input's columns and then the new ones, with a row for each document. It is None if `output` was given.

    Examples
    --------
    >>> import textbayes as tb
    >>> model = tb.train_files("corpora/tickets_train.csv").model
    >>> tb.classify_files(model, "corpora/tickets_new.txt").to_frame().columns.tolist()
    ['text', 'label', 'probability', 'flag']
    >>> tb.classify_files(model, "corpora/tickets_new.txt", output="answers.xlsx")
    """
    data = data_files(data)
    if output is not None:
        check_table_output(output, paths_among(model, data))
    classifier = open_classifier(model, encoder)
    answers = AnswerTable(
        classifier,
        whole_number("top", top),
        thresholds=thresholds(classifier, Abstention.of(min_precision, overall, min_probability)),
        words=_words_a_side(explain, words),
        nested=keeps_lists(output, json_lines),
    )
    reading = read_options(classifier, text=text, encoding=encoding, header=header)
    answered: Iterable[tuple[pa.Table, np.ndarray]]
    if scheduler is None:
        answered = map(answers.answered, read_batches(data, reading))
    else:
        from textbayes.corpus.distributed import map_files

        answered = map_files(answers.answered, data, reading, scheduler)
    return deliver(answers.tables(answered), output, json_lines)


def predict_files(
    model: RegressorLike,
    data: Files,
    *,
    output: PathLike | None = None,
    json_lines: bool = False,
    interval: float | None = None,
    explain: bool = False,
    words: int | None = None,
    encoder: Any = None,
    text: Columns = (),
    encoding: str = "utf-8",
    header: bool = True,
) -> DocumentTable | None:
    """Give each document in files a number, as ``textbayes predict`` does.

    Parameters
    ----------
    model : TextRegressor, str, path-like or binary file
        A fitted model or a model file.
    data : str, path-like or list of them
        Files, folders or globs, in any form that the commands read. "-" is standard input.
    output : str or path-like, default=None
        The file to write, in the format that its extension names, or "-" for standard output. It is written a batch
        at a time, so the data can be of any size.
    json_lines : bool, default=False
        Whether to write JSON Lines where `output` has no extension to say.
    interval : float, default=None
        Add the bounds that hold the true number with this probability, such as 0.9.
    explain : bool, default=False
        Whether to give the words that raise and lower each prediction.
    words : int, default=None
        Explain with this many words a side, in place of 5.
    encoder : str, path-like or object, default=None
        The model's encoder, if it is an object, has moved, or is still to be downloaded.
    text : str, int or list of them, default=()
        The columns of text, by name or by number from 1. By default they are found, or are those of the model.
    encoding : str, default="utf-8"
        The encoding of the files.
    header : bool, default=True
        False says that a table's first row is data.

    Returns
    -------
    DocumentTable or None
        The input's columns and then the new ones, with a row for each document. It is None if `output` was given.

    Examples
    --------
    >>> import textbayes as tb
    >>> model = tb.TextRegressor().fit(["good", "very good", "bad", "very bad"], [4, 5, 2, 1])
    >>> tb.predict_files(model, "corpora/tickets_new.txt", interval=0.9).to_frame().columns.tolist()
    ['text', 'prediction', 'std', 'low', 'high', 'flag']
    """
    data = data_files(data)
    if output is not None:
        check_table_output(output, paths_among(model, data))
    regressor = open_regressor(model, encoder)
    words = _words_a_side(explain, words)
    nested = keeps_lists(output, json_lines)

    def answered(batch: Batch) -> pa.Table:
        return append_columns(batch.table, _prediction_columns(regressor, batch.texts, interval, words, nested))

    reading = read_options(regressor, text=text, encoding=encoding, header=header)
    return deliver(map(answered, read_batches(data, reading)), output, json_lines)


def _words_a_side(explain: bool, words: int | None) -> int | None:
    if words is not None:
        return whole_number("words", words)
    return SHOWN if explain else None


@dataclass(frozen=True, eq=False)
class AnswerTable:
    """Makes the table of `classify_files`, a batch at a time.

    The model abstains below the `thresholds`, and `words` asks for explanations with that many terms a side. With
    `nested`, terms are lists of objects, as suits JSON. Otherwise each side is one cell of text.
    """

    model: Classifier
    top: int = 1
    thresholds: np.ndarray | None = None
    words: int | None = None
    nested: bool = False

    def answered(self, batch: Batch) -> tuple[pa.Table, np.ndarray]:
        """The batch's table, and how many of its documents have each flag."""
        found = answer(self.model, batch.texts, top=self.top, thresholds=self.thresholds, explain=self.words)
        columns = self._answers(found.classes, found.probabilities, found.flags) | self._reasons(found.explanations)
        table = append_columns(batch.table, columns)
        return table, np.bincount(found.flags, minlength=len(Flag))

    def tables(self, answered: Iterable[tuple[pa.Table, np.ndarray]]) -> Iterator[pa.Table]:
        """The table of each `answered` batch, and at the end a note on the flagged documents."""
        flags = np.zeros(len(Flag), np.int64)
        for table, found in answered:
            flags += found
            yield table
        counts = ", ".join(f"{flags[flag]:,} {flag.text}" for flag in Flag if flag and flags[flag])
        if counts and self.thresholds is not None:
            note(f"Answered {flags[Flag.NONE]:,} of {flags.sum():,} documents. The others: {counts}.")
        elif counts:
            note(f"Flagged among {flags.sum():,} documents: {counts}.")

    def _answers(self, classes: np.ndarray, probabilities: np.ndarray, flags: np.ndarray) -> dict[str, Values]:
        labels = [self._labels.take(from_numpy(rank)) for rank in classes.T]
        names = strings(flag.text for flag in Flag).take(from_numpy(flags))
        found: dict[str, Values] = {"label": labels[0], "probability": probabilities[:, 0], "flag": names}
        if self.thresholds is not None:
            answered = pc.if_else(from_numpy(flags == Flag.NONE), labels[0], pa.nulls(len(flags), labels[0].type))
            found |= {"label": answered, "best_guess": labels[0]}
        for rank in range(1, len(labels)):
            found |= {f"label_{rank + 1}": labels[rank], f"probability_{rank + 1}": probabilities[:, rank]}
        return found

    def _reasons(self, found: list[Explanation]) -> dict[str, Values]:
        if self.words is None:
            return {}
        numbers = {label: c for c, label in enumerate(self.model.labels)}
        return {
            "rival": self._labels.take(from_numpy(np.array([numbers[one.rival] for one in found]))),
            "score": np.array([one.score for one in found]),
            "baseline": np.array([one.baseline for one in found]),
            "words_for": _terms_column([one.words_for for one in found], self.nested),
            "words_against": _terms_column([one.words_against for one in found], self.nested),
            "rest": np.array([one.rest for one in found]),
        }

    @cached_property
    def _labels(self) -> pa.Array:
        """The classes in their own type. A column has one type, so a mixture becomes text."""
        labels = self.model.labels
        has_one_type = len(set(map(type, labels))) == 1
        if has_one_type and np.array(labels).dtype.kind in "biuf":
            return from_numpy(np.array(labels))
        return strings(map(spell, labels))


def _terms_column(lists: Sequence[list[Term]], nested: bool) -> pa.Array:
    """Each list as `refund (+2.31), money back (+0.80)`, or with `nested` as objects with `text` and `amount`."""
    if not nested:
        return strings(map(terms_text, lists))
    terms = [term for terms in lists for term in terms]
    fields = [strings(text for text, _ in terms), from_numpy(np.array([amount for _, amount in terms], float))]
    bounds = from_numpy(np.cumsum([0, *map(len, lists)], dtype=np.int64))
    return pa.LargeListArray.from_arrays(bounds, pa.StructArray.from_arrays(fields, Term._fields))


def _prediction_columns(
    model: Regressor, texts: Any, level: float | None, words: int | None, nested: bool
) -> dict[str, Values]:
    """`level` asks for intervals and `words` for explanations. With `nested`, terms are lists of objects, not text."""
    mean, std, known = model.predict(texts)
    columns: dict[str, Values] = {"prediction": mean, "std": std}
    if level is not None:
        columns["low"], columns["high"] = intervals.interval(mean, std, level)
    columns["flag"] = strings([Flag.NO_KNOWN_WORD.text, None]).take(from_numpy(np.minimum(known, 1)))
    if words is not None:
        found = model.explain(texts, words)
        columns["baseline"] = np.array([one.baseline for one in found])
        for side in "words_up", "words_down":
            lists = [getattr(one, side) for one in found]
            columns[side] = _terms_column(lists, nested) if nested else strings(map(amounts_text, lists))
        columns["rest"] = np.array([one.rest for one in found])
    return columns
