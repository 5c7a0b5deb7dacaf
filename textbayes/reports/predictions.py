"""Predicted numbers as the columns that `textbayes predict` writes."""

from typing import Any

import numpy as np

from textbayes.datasets.arrays import from_numpy, strings
from textbayes.datasets.writing import Values
from textbayes.learners.regression.intervals import interval
from textbayes.models.answers import Flag
from textbayes.models.regressor import Regressor, amounts_text
from textbayes.reports.answers import terms_column


def prediction_columns(
    model: Regressor, texts: Any, level: float | None, words: int | None, nested: bool
) -> dict[str, Values]:
    """`level` asks for intervals and `words` for explanations. With `nested`, terms are lists of objects, not text."""
    mean, std, known = model.predict(texts)
    columns: dict[str, Values] = {"prediction": mean, "std": std}
    if level is not None:
        columns["low"], columns["high"] = interval(mean, std, level)
    columns["flag"] = strings([Flag.NO_KNOWN_WORD.text, None]).take(from_numpy(np.minimum(known, 1)))
    if words is not None:
        found = model.explain(texts, words)
        columns["baseline"] = np.array([one.baseline for one in found])
        for side in "words_up", "words_down":
            lists = [getattr(one, side) for one in found]
            columns[side] = terms_column(lists, nested) if nested else strings(map(amounts_text, lists))
        columns["rest"] = np.array([one.rest for one in found])
    return columns
