"""Folds in which no copy of a test document, and none of its group, is trained on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.labels import is_missing, label_list
from textbayes.messages import listed, logger, note, progress
from textbayes.models.classifier import Classifier
from textbayes.models.options import Options
from textbayes.text import strings
from textbayes.text.tokens import fingerprints
from textbayes.training.train import train


def fold_models(
    texts: strings.Texts,
    classes: np.ndarray,
    labels: np.ndarray,
    options: Options,
    count: int,
    groups: np.ndarray | None = None,
) -> Iterator[tuple[np.ndarray, Classifier]]:
    """For each fold, its labelled rows and a model trained from scratch, tuning included, on the other documents.

    `labels` are numbers into `classes`, and `groups` are group numbers; in both, -1 stands for none.
    """
    prints = fingerprints(texts)
    folds = assign_folds(prints, labels, count, groups)
    tested = np.unique(folds[labels >= 0] * len(classes) + labels[labels >= 0]) % len(classes)
    sizes = np.bincount(labels[labels >= 0])
    if 2 * (once := np.count_nonzero(sizes == 1)) > sizes.sum():
        raise TextBayesError(
            f"{once:,} of {sizes.sum():,} labels occur only once, so no fold's model could get them right. "
            "Check that this is the column of labels, or label more examples of each class."
        )
    if lone := [repr(label) for label in classes[np.bincount(tested, minlength=len(classes)) == 1].tolist()]:
        note(
            f"Every example of {listed(lone)} falls in one fold, whose model can't know so rare a class. "
            "They count as mistakes."
        )
    if (
        not hasattr(prior := options.class_prior, "keys") and np.shape(prior) == classes.shape
    ):  # A fold may lack a class.
        options = replace(options, class_prior=dict(zip(classes.tolist(), prior, strict=True)))
    names = np.r_[classes.astype(object), None][labels]
    with _no_repeated_notes():
        for fold in range(count):
            progress(f"Fold {fold + 1} of {count}")
            used = np.flatnonzero(~np.isin(prints, prints[folds == fold]))
            try:
                model = train(strings.take(texts, used), names[used].tolist(), options)
            except TextBayesError as error:
                if len(np.unique(labels[used][labels[used] >= 0])) > 1:
                    raise
                raise TextBayesError(
                    f"Without fold {fold + 1}, fewer than two classes are left to learn from. "
                    "Cross-validation needs two classes with at least two different texts or groups each."
                ) from error
            yield np.flatnonzero((folds == fold) & (labels >= 0)), model


def assign_folds(prints: np.ndarray, labels: np.ndarray, count: int, groups: np.ndarray | None = None) -> np.ndarray:
    """A fold for each row, with the classes spread evenly; -1 for an unlabelled row that is tied to no labelled one.

    A group stays in one fold, as do the copies of a text that has no group. The largest of these units goes first,
    each to the fold that has least of its classes.
    """
    units = np.unique(prints, return_inverse=True)[1]
    if groups is not None:
        units = np.where(groups < 0, units, len(units) + groups)
    n_classes = int(labels.max()) + 1
    cells, sizes = np.unique(units[labels >= 0] * n_classes + labels[labels >= 0], return_counts=True)
    labelled, starts = np.unique(cells // n_classes, return_index=True)
    if not 2 <= count <= len(labelled):
        what = "different labelled texts" if groups is None else "groups"
        raise TextBayesError(f"There must be at least 2 folds, and no more than the {len(labelled):,} {what}.")
    classes, stops = cells % n_classes, np.r_[starts[1:], len(cells)]
    shares = sizes / np.bincount(classes, sizes)[classes]
    loads, totals, folds = np.zeros((n_classes, count)), np.zeros(count), np.full(units.max() + 1, -1)
    unit_sizes = np.add.reduceat(sizes, starts)
    for unit in np.argsort(-unit_sizes, kind="stable").tolist():
        mine = slice(starts[unit], stops[unit])
        fold = folds[labelled[unit]] = np.lexsort((totals, shares[mine] @ loads[classes[mine]]))[0]
        loads[classes[mine], fold] += shares[mine]
        totals[fold] += unit_sizes[unit]
    return folds[units]


def group_numbers(groups: Any, documents: int) -> np.ndarray | None:
    """A user's column of groups as numbers, with -1 for a missing one."""
    if groups is None:
        return None
    values = label_list(groups)
    if len(values) != documents:
        raise TextBayesError(f"There are {documents:,} documents but {len(values):,} values in groups.")
    numbers: dict[Any, int] = {}
    return np.array([-1 if is_missing(value) else numbers.setdefault(value, len(numbers)) for value in values])


@contextmanager
def _no_repeated_notes() -> Iterator[None]:
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        new = record.levelno < logging.WARNING or record.getMessage() not in said
        said.add(record.getMessage())
        return new

    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)
