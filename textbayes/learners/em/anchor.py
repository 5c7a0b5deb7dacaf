"""The model of the labels alone that EM is tied to."""

import numpy as np

from textbayes.sparse import Rows

_RIDGE = 0.5
_STEPS = 12


def anchor_weights(values: Rows, labels: np.ndarray, n_classes: int) -> np.ndarray:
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
    residual = np.eye(n_classes, dtype=np.float32)[labels[labelled]]
    dual, direction, size = np.zeros_like(residual), residual.copy(), _dots(residual, residual)
    for _ in range(_STEPS):
        image = x @ (x.T @ direction) + _RIDGE * direction
        step = size / _dots(direction, image)
        dual += step * direction
        residual -= step * image
        size, last = _dots(residual, residual), size
        direction = residual + size / last * direction
    weights[used] = x.T @ dual
    return weights


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Column by column, and never quite 0, so that a solved column can be divided by."""
    return np.einsum("dc,dc->c", a, b) + np.float32(1e-20)
