"""Users' numbers, from a column in Python or from files, as the targets of a regression."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.labels import is_missing, label_list
from textbayes.learners.regression import LARGEST
from textbayes.text.strings import Texts, as_texts

if TYPE_CHECKING:
    from textbayes.datasets.records import Batch, ReadOptions

_NUMBER = (float, int, Real, Decimal, np.bool_)


def texts_and_targets(texts: Any, targets: Any) -> tuple[Texts, np.ndarray]:
    """A user's two columns as texts and floats, with NaN for a missing number."""
    texts, values = as_texts(texts), label_list(targets)
    if len(texts) != len(values):
        raise TextBayesError(f"There are {len(texts):,} texts and {len(values):,} targets. Give one target a text.")
    for position, value in enumerate(values):
        if not isinstance(value, np.ndarray) and is_missing(value):
            values[position] = np.nan
        elif not isinstance(value, _NUMBER) or not -LARGEST <= value <= LARGEST:  # type: ignore[operator]
            raise TextBayesError(
                f"The target of document {position} is {value!r:.40}. Give a number within ±{LARGEST:g}, or None. "
                "For classes, use TextClassifier."
            )
    return texts, np.array(values, float)


def read_targets(data: Sequence[str], reading: "ReadOptions") -> Iterator[tuple["Batch", np.ndarray]]:
    """Each batch of documents with its targets, which are NaN where a cell is empty."""
    from textbayes.datasets.reading import read_batches

    for batch in read_batches(data, reading, "target"):
        targets = np.asarray(batch.targets)
        if len(huge := np.flatnonzero(np.abs(targets) > LARGEST)):
            raise TextBayesError(
                f"{batch.places[huge[0]]}: the target {targets[huge[0]]:g} is beyond ±{LARGEST:g}. Rescale the targets."
            )
        yield batch, targets
