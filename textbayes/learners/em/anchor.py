"""The model of the labels alone that EM is tied to."""

from itertools import islice

import numpy as np

from textbayes.learners.conjugate_gradients import conjugate_gradients
from textbayes.learners.em.settings import DEFAULTS
from textbayes.sparse import Rows

_STEPS = 12


def anchor_weights(values: Rows, labels: np.ndarray, n_classes: int, ridge: float = DEFAULTS.ridge) -> np.ndarray:
    """Ridge regression of class indicators on the labelled rows: W = X' (X X' + ridge I)^-1 Y, features by classes.

    It has no intercept, so a document that resembles no labelled one scores 0 throughout, and is left to EM.
    The system is solved by conjugate gradients, for all classes at once.
    """
    labelled, weights = np.flatnonzero(labels >= 0), np.zeros((values.width, n_classes), np.float32)
    if not len(labelled):
        return weights
    rows = values.take(labelled)
    used = np.flatnonzero(rows.column_sums())
    x = rows.select(used).csr().astype(np.float32)
    indicators = np.eye(n_classes, dtype=np.float32)[labels[labelled]]
    steps = conjugate_gradients(lambda dual: x @ (x.T @ dual) + ridge * dual, indicators)
    dual, _ = next(islice(steps, _STEPS, None))
    weights[used] = x.T @ dual
    return weights
