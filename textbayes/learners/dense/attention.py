"""A linear model of words in which both a word's weights and the attention that it gets follow from its vector.

Where one word decides a text's class, as with emotions, a mean over all its words drowns that one. The model learns
what kind of word to attend to, and so knows the words of that kind which no labelled document has.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import log_softmax

_QUERY_DEVIATION, _WEIGHT_DEVIATION = 1.8, 2.0
"""The deviations of the normal priors."""
_STEPS = 40
_MOST_LOG_ATTENTION = 30


class Attention(NamedTuple):
    """A document's values are multiplied by `scale`, given unit length, and multiplied by `weights`."""

    scale: np.ndarray
    weights: np.ndarray


def fit_attention(values: csr_array, vectors: np.ndarray, targets: np.ndarray) -> Attention:
    """The most probable model in which scale = exp(vectors @ query) and weights = vectors @ matrix.

    `values` is documents by words, `vectors` has a row for each word, and `targets` is as for the linear heads.
    """
    used = np.unique(values.indices)
    problem = (values[:, used], vectors[used], targets)
    start = np.zeros(vectors.shape[1] * (1 + targets.shape[1]))
    found = minimize(loss_and_gradient, start, problem, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS})
    return attention_of(found.x, vectors)


def attention_of(parameters: np.ndarray, vectors: np.ndarray) -> Attention:
    """The parameters are the query beside the matrix, flattened, in units of their prior deviations."""
    products = (vectors @ parameters.reshape(vectors.shape[1], -1).astype(vectors.dtype)).astype(float)
    log_scale = np.clip(_QUERY_DEVIATION * products[:, 0], -_MOST_LOG_ATTENTION, _MOST_LOG_ATTENTION)
    return Attention(np.exp(log_scale), _WEIGHT_DEVIATION * products[:, 1:])


def loss_and_gradient(
    parameters: np.ndarray, values: csr_array, vectors: np.ndarray, targets: np.ndarray
) -> tuple[float, np.ndarray]:
    """The negative log posterior, and its gradient. The targets' class prior is added to the scores."""
    scale, weights = attention_of(parameters, vectors)
    squares = values * values
    lengths = np.sqrt(squares @ scale**2 + 1e-30)[:, None]
    scores = values @ (scale[:, None] * weights) / lengths
    log_probabilities = log_softmax(scores + np.log(targets.sum(axis=0) + 1e-6), axis=1)
    loss = parameters @ parameters / 2 - np.sum(targets * log_probabilities)

    errors = (targets.sum(axis=1, keepdims=True) * np.exp(log_probabilities) - targets) / lengths
    by_weights = scale[:, None] * (values.T @ errors)
    by_lengths = scale**2 * (squares.T @ np.sum(errors * scores / lengths, axis=1))
    by_log_scale = np.sum(by_weights * weights, axis=1) - by_lengths
    by_products = np.column_stack([_QUERY_DEVIATION * by_log_scale, _WEIGHT_DEVIATION * by_weights])
    return float(loss), parameters + (vectors.T @ by_products.astype(vectors.dtype)).ravel()
