"""Classes for a pool of dense points, by Gaussian EM whose responsibilities are smoothed over a neighbour graph.

Left to themselves, both would end at the pool's own clusters, which need not be the user's classes. So each round also
adds the scores that the search began with, and the sizes of the classes move only as the documents' votes do.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaincinv

from textbayes.learners.dense.linear_heads import gaussian_head
from textbayes.learners.dense.neighbours import diffused
from textbayes.learners.em.guarded import balanced, votes
from textbayes.learners.em.mixture import centred

_ROUNDS = 4
_FIRST_SHARPNESS = 3.0
_SHRINKAGE = 0.6
_FAR_WALK, _NEAR_WALK = (0.95, 20), (0.8, 4)
"""The chance to go on and the most steps: of the walks that find labels, and of those that smooth responsibilities."""
_NEIGHBOUR_WEIGHT, _GAUSSIAN_WEIGHT = 1.5, 0.75
_SIZE_NOISE = 0.3
"""The deviation of the log sizes that EM finds for classes which are in truth all of one size."""
_LIMIT_RISK = 0.2
_LEAST_PART = 0.1
"""No limit leaves a class less than this part of its votes, since people may label documents that are alike."""


class Sizes(NamedTuple):
    """A first guess at the number of documents in each class, and the most that each is likely to have."""

    guess: np.ndarray
    limits: np.ndarray

    def settled(self, found: np.ndarray) -> np.ndarray:
        """Sizes that were `found`, once they are steadied and limited."""
        steadied = steadied_sizes(found)
        return np.clip(self.limits, _LEAST_PART * steadied, steadied)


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


def size_limits(graph: csr_array, is_labelled: np.ndarray) -> np.ndarray:
    """Upper bounds on the sizes of the classes, by capture and recapture. `is_labelled` is documents by classes.

    People label a few of each class however rare it is. A rare one shows itself in that its labelled documents are
    often each other's neighbours: with n labels among N documents, a neighbour has a label (n - 1) times in N.
    """
    marks, edges = is_labelled.astype(np.float32), (graph > 0).astype(np.float32)
    recaptured = np.sum(marks * (edges @ marks), axis=0) / 2
    neighbours = edges.sum(axis=1) @ marks / 2
    # This is a lower bound on the Poisson rate of such pairs. A single pair is put down to chance.
    least_rate = gammaincinv(np.maximum(recaptured - 1, 1), _LIMIT_RISK)
    return np.where(recaptured > 1, (marks.sum(axis=0) - 1) * neighbours / least_rate, np.inf)


def propagated(graph: csr_array, known: np.ndarray) -> np.ndarray:
    """Label propagation: for each document, the log chance that a walk from it meets a label of each class.

    `known` is documents by classes, with the weight of each label. Every class counts as much, however many it has.
    """
    met = diffused(graph, known, *_FAR_WALK)
    met /= np.maximum(met.sum(axis=0), 1e-12)
    return np.log(met / (met.sum(axis=1, keepdims=True) + 1e-12) + 0.1 / known.shape[1])


def transduced(
    points: np.ndarray, graph: csr_array, known: np.ndarray, start: np.ndarray, expected: Sizes, firmness: float
) -> tuple[np.ndarray, np.ndarray]:
    """The responsibilities and the class sizes that EM ends at, from the scores `start`.

    It holds to its start with some `firmness`. A labelled document keeps its row of `known`.
    """
    is_known = known.any(axis=1, keepdims=True)
    start, sizes = standardised(start), expected.settled(expected.guess)
    responsibilities = np.where(is_known, known, balanced(_FIRST_SHARPNESS * start, sizes)[1])
    for _ in range(_ROUNDS):
        logits = _NEIGHBOUR_WEIGHT * np.log(diffused(graph, responsibilities, *_NEAR_WALK) + 1e-6)
        logits += _GAUSSIAN_WEIGHT * standardised(gaussian_head(points, responsibilities, _SHRINKAGE).scores(points))
        logits += firmness * start
        sizes = expected.settled(votes(logits + np.log(sizes)))
        responsibilities = np.where(is_known, known, balanced(logits, sizes)[1])
    return responsibilities, sizes
