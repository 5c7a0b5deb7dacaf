"""Classes for a pool of dense points, by Gaussian EM whose responsibilities are smoothed over a neighbour graph.

Left to themselves, both would end at the pool's own clusters, which need not be the user's classes. So each round also
adds the scores that the search began with, and holds the classes to given sizes.
"""

import numpy as np
from scipy.sparse import csr_array

from textbayes.learners.dense.linear_heads import gaussian_head
from textbayes.learners.dense.neighbours import diffused
from textbayes.learners.em.guarded import balanced
from textbayes.learners.em.mixture import centred

_ROUNDS = 3
_FIRST_SHARPNESS = 3.0
_SHRINKAGE = 0.6
_FAR_WALK, _NEAR_WALK = (0.95, 20), (0.8, 4)
"""The chance to go on and the most steps: of the walks that find labels, and of those that smooth responsibilities."""
_NEIGHBOUR_WEIGHT, _GAUSSIAN_WEIGHT, _START_WEIGHT = 1.5, 0.75, 0.75
_SIZE_NOISE = 0.3
"""The deviation of the log sizes that EM finds for classes which are in truth all of one size."""


def standardised(scores: np.ndarray) -> np.ndarray:
    """Class scores with a mean of 0 in each row, and a root mean square of 1 overall."""
    return centred(scores) / np.float32(score_spread(scores))


def score_spread(scores: np.ndarray) -> float:
    """The root mean square of the scores once each row is centred, or 1 if they tell no class from another."""
    spread = float(np.sqrt(np.mean(centred(scores) ** 2)))
    return spread if spread > 1e-6 else 1.0


def steadied_sizes(sizes: np.ndarray) -> np.ndarray:
    """Estimated class sizes, drawn together as far as their differences could be noise. Their sum stays."""
    deviations = np.log(sizes) - np.log(sizes).mean()
    steadied = np.exp(deviations * deviations.var() / (deviations.var() + _SIZE_NOISE**2))
    return steadied * sizes.sum() / steadied.sum()


def propagated(graph: csr_array, known: np.ndarray) -> np.ndarray:
    """Label propagation: for each document, the log chance that a walk from it meets a label of each class.

    `known` is documents by classes, with the weight of each label. Every class counts as much, however many it has.
    """
    met = diffused(graph, known, *_FAR_WALK)
    met /= np.maximum(met.sum(axis=0), 1e-12)
    return np.log(met / (met.sum(axis=1, keepdims=True) + 1e-12) + 0.1 / known.shape[1])


def transduced(
    points: np.ndarray, graph: csr_array, known: np.ndarray, start: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """The responsibilities that EM ends at, from the scores `start`. A labelled document keeps its row of `known`."""
    is_known = known.any(axis=1, keepdims=True)
    start = standardised(start)
    responsibilities = np.where(is_known, known, balanced(_FIRST_SHARPNESS * start, sizes)[1])
    for _ in range(_ROUNDS):
        logits = _NEIGHBOUR_WEIGHT * np.log(diffused(graph, responsibilities, *_NEAR_WALK) + 1e-6)
        logits += _GAUSSIAN_WEIGHT * standardised(gaussian_head(points, responsibilities, _SHRINKAGE).scores(points))
        logits += _START_WEIGHT * start
        responsibilities = np.where(is_known, known, balanced(logits, sizes)[1])
    return responsibilities
