"""Spherical k-means (Dhillon and Modha 2001) from greedy k-means++ seeds (Arthur and Vassilvitskii 2007)."""

import numpy as np
from scipy import sparse

from textbayes.learners.svd import unit_rows

_SAMPLE = 4000
_ROUNDS = 15
_TRIALS = 5
_ROWS_AT_A_TIME = 8192


def kmeans(points: np.ndarray, n_groups: int, starts: int) -> np.ndarray:
    """Each point's group, the best of several seeded starts on a sample. A point at the origin gets -1.

    There are fewer than `n_groups` groups only if the points have fewer directions.
    """
    rng, assigned = np.random.default_rng(0), np.flatnonzero(points.any(axis=1))
    groups = np.full(len(points), -1)
    if len(assigned):
        sample = points[rng.permutation(assigned)[: max(_SAMPLE, 10 * n_groups)]]
        fits = [_fitted(sample, _seeds(unit_rows(sample), n_groups, rng)) for _ in range(starts)]
        centres = max(fits, key=lambda fit: (sample @ fit.T).max(axis=1).sum())
        blocks = np.split(points[assigned], range(_ROWS_AT_A_TIME, len(assigned), _ROWS_AT_A_TIME))
        groups[assigned] = np.concatenate([(block @ centres.T).argmax(axis=1) for block in blocks])
    return groups


def centres_of(points: np.ndarray, groups: np.ndarray, n_groups: int) -> np.ndarray:
    """The sum of each group's points."""
    entries = (groups >= 0).astype(points.dtype), groups.clip(0), np.arange(len(groups) + 1)
    return sparse.csc_array(entries, shape=(n_groups, len(groups))) @ points


def _seeds(points: np.ndarray, n_groups: int, rng: np.random.Generator) -> np.ndarray:
    chosen = [rng.integers(len(points))]
    distances = 1 - points @ points[chosen[0]]
    while len(chosen) < n_groups and distances.max() > 1e-5:
        cumulative = np.cumsum(distances.clip(0), dtype=float)
        trials = np.searchsorted(cumulative, rng.random(_TRIALS) * cumulative[-1])
        outcomes = np.minimum(distances, 1 - points[trials] @ points.T)
        best = outcomes.sum(axis=1).argmin()
        chosen.append(trials[best])
        distances = outcomes[best]
    return points[chosen]


def _fitted(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    groups = np.full(len(points), -1)
    for _ in range(_ROUNDS):
        nearest = (points @ unit_rows(centres).T).argmax(axis=1)
        if (nearest == groups).all():
            break
        groups = nearest
        sums = centres_of(points, groups, len(centres))
        centres = np.where(sums.any(axis=1, keepdims=True), sums, centres)
    return unit_rows(centres)
