"""Suggested documents as a table to fill in."""

import os

import numpy as np
import pyarrow as pa

from textbayes.analysis.suggest import suggest
from textbayes.datasets.arrays import as_text, is_blank
from textbayes.datasets.label_columns import merged_labels
from textbayes.datasets.reading import read_table
from textbayes.datasets.records import Batch
from textbayes.datasets.roles import holds_labels
from textbayes.datasets.writing import append_columns
from textbayes.errors import TextBayesError
from textbayes.models.classifier import Classifier


def check_unlabelled(output: str | None) -> None:
    """Refuse to replace a table that holds labels, or one that can't be read and so might."""
    if output is None or not os.path.isfile(output) or not os.path.getsize(output):
        return
    try:
        why = "holds labels" if holds_labels(read_table(output).table) else None
    except TextBayesError:
        why = "can't be checked for labels"
    if why:
        raise TextBayesError(f"{output} {why}, so it is not replaced. Choose another name, or delete it first.")


def worksheet(batch: Batch, usual: str | None, model: Classifier | None, count: int) -> pa.Table:
    """The input's rows with their `position`, the model's `guess`, and last an empty column of labels.

    That has the name of the input's label column, or else the `usual` one.
    """
    labels = merged_labels(batch.labels)
    found = suggest(batch.texts, labels, model=model, n=count)
    positions = np.array([each.position for each in found])
    table = batch.take(positions).table
    name = batch.roles.label or usual or "label"
    # A second empty column would invite labels too. Those that are null here came with other files.
    empty = [n for n in table.column_names if n not in batch.roles.text and is_blank(as_text(batch.table[n])).all()]
    spare = [n for n in table.column_names if n in (name, *empty) or table[n].null_count == len(table)]
    guesses = {} if found[0].probability is None else {"guess": [str(each.guess) for each in found]}
    return append_columns(table.drop_columns(spare), {"position": positions, **guesses, name: [None] * len(found)})
