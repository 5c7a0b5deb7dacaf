"""A flat map of the latent space."""

import numpy as np

from textbayes.learners.svd import unit_rows

_NEIGHBOURS = 5
_ROUNDS = 300
_EXAGGERATED_ROUNDS = 80
_SPACING_ROUNDS = 30


def flatten(points: np.ndarray, gap: float) -> np.ndarray:
    """Positions in the unit square that keep neighbours together, yet about `gap` apart. The cost is quadratic.

    This is t-SNE (van der Maaten and Hinton 2008) from the first two principal components. In place of a search for
    a given perplexity, a neighbour's weight falls with its rank.
    """
    if len(points) < 3:
        return np.array([[0.3, 0.5], [0.7, 0.5]])[: len(points)]
    points = unit_rows(np.pad(points, [(0, 0), (0, 2)]))  # There may be fewer than two directions.
    attraction = _affinities(points @ points.T)
    left = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[0]
    jitter = np.random.default_rng(0).normal(0, 3e-3, (len(points), 2))
    positions = (left[:, :2] + jitter).astype(np.float32)
    step = np.zeros_like(positions)
    for done in range(_ROUNDS):
        kernel = 1 / (1 + _squared_distances(positions))
        exaggeration = 4 if done < _EXAGGERATED_ROUNDS else 1
        forces = (exaggeration * attraction - kernel / kernel.sum()) * kernel
        step = 0.8 * step - len(points) / 4 * _net_forces(positions, forces)
        positions += step
    positions = _in_unit_square(positions) + jitter
    for _ in range(_SPACING_ROUNDS):
        distances = np.sqrt(_squared_distances(positions)).clip(1e-9)
        positions += 0.3 * _net_forces(positions, np.maximum(gap / distances - 1, 0))
    return _in_unit_square(positions)


def _affinities(cosines: np.ndarray) -> np.ndarray:
    """Symmetric, and summing to 1."""
    np.fill_diagonal(cosines, -2)
    ranks = np.argsort(np.argsort(-cosines, axis=1), axis=1)
    affinities = np.exp(-ranks.clip(max=20 * _NEIGHBOURS) / _NEIGHBOURS) * cosines.clip(0.02)
    affinities /= affinities.sum(axis=1, keepdims=True)
    return ((affinities + affinities.T) / (2 * len(cosines))).astype(np.float32)


def _squared_distances(positions: np.ndarray) -> np.ndarray:
    """With each point infinitely far from itself."""
    x, y = positions.T.copy()
    squares = (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2
    np.fill_diagonal(squares, np.inf)
    return squares


def _net_forces(positions: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """The sum over j of strength_ij (position_i - position_j)."""
    return strengths.sum(axis=1)[:, None] * positions - strengths @ positions


def _in_unit_square(positions: np.ndarray) -> np.ndarray:
    return (positions - positions.min(axis=0)) / np.ptp(positions, axis=0).clip(1e-9)
