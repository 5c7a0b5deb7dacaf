"""Groups in a short list: diffusion over the documents' similarities, then average linkage."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from textbayes.clustering.kmeans import kmeans
from textbayes.learners.svd import centred_directions, unit_rows
from textbayes.sparse import Rows
from textbayes.text.weighting import Weighting

_SELF_WEIGHT = 0.5
_STEPS = 3
_BACKGROUND = 0.05
_WEAK_LINKS = 0.3
_CUT = 0.45
_LEAST_FIT = 0.1
_MEAN_REMOVED = 0.6
"""The share of their mean that an encoder's vectors lose. It is mostly the query, but may be the commonest topic."""
_UNRELATED = 0.15
"""An encoder's cosine up to this is no link."""
_CUT_WITH_MEANING = 0.35


def group_by_linkage(
    counts: Rows, weights: np.ndarray, n_groups: int | None, meaning: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each document's group, and its latent coordinates. One that fits nowhere is alone in a group, or has -1.

    `meaning` has an encoder's vectors for the documents, which then count as much as their words.
    """
    frequencies = counts.column_sums(presence=True)
    scale = weights * np.sqrt(1 + np.log((1 + len(counts)) / (1 + frequencies)))
    values = Weighting("counts", scale).apply(counts.with_values(1 + np.log2(counts.values)))
    shared = values.select(np.flatnonzero(frequencies > 1)).csr()
    overlaps = (shared @ shared.T).toarray()
    lengths = np.sqrt(overlaps.diagonal()).clip(1e-9)
    points = _diffused(overlaps / np.outer(lengths, lengths))
    if meaning is not None:
        points = np.hstack([points, _smoothed(centred_directions(meaning, _MEAN_REMOVED))]) * 0.5**0.5
    if n_groups:
        return kmeans(points, n_groups, starts=10), points
    if meaning is not None:
        return linked_groups(points, _CUT_WITH_MEANING), points
    groups = linked_groups(points, _CUT)
    # Diffusion finds a place for everything. A member must also share some of its own words with its group.
    np.fill_diagonal(overlaps, 0)
    fits = (overlaps * (groups[:, None] == groups)).sum(axis=1) >= _LEAST_FIT
    return np.where(fits, groups, len(groups) + np.arange(len(groups))), points


def linked_groups(points: np.ndarray, cut: float) -> np.ndarray:
    """A group number for each point: groups are joined while their mean inner product is above `cut`."""
    if len(points) < 2:
        return np.zeros(len(points), int)
    distances = squareform(np.maximum(1 - points @ points.T, 0), checks=False)
    return fcluster(linkage(distances, "average"), 1 - cut, "distance") - 1


def _diffused(cosines: np.ndarray) -> np.ndarray:
    """Coordinates whose inner products say how alike two documents are, even if they share no term.

    Each step replaces a document by a mean of all documents, weighted by their cosines to it. That is a soft
    truncation of the SVD: up to the scaling of rows, it multiplies a direction of singular value s by s² - 1/2.
    """
    if not cosines.any():
        return np.zeros((len(cosines), 1))
    # Any factor of the cosines serves as coordinates, and Cholesky's is the quickest.
    points = np.linalg.cholesky(cosines + 1e-9 * np.eye(len(cosines)))
    np.fill_diagonal(cosines, 0)
    links = cosines.sum(axis=1)
    np.fill_diagonal(cosines, _SELF_WEIGHT)
    for _ in range(_STEPS):
        points = unit_rows(cosines @ points)
    # A document that hangs on one weak link has taken its neighbour's place, and is believed the less.
    return _centred(points) * np.sqrt(links / (links + _WEAK_LINKS))[:, None]


def _smoothed(vectors: np.ndarray) -> np.ndarray:
    """An encoder's vectors after one step of diffusion. They need no more, since they already know synonyms."""
    links = np.maximum(vectors @ vectors.T - _UNRELATED, 0).astype(float)
    np.fill_diagonal(links, _SELF_WEIGHT * (1 - _UNRELATED))
    points = unit_rows(links @ vectors)
    return _centred(points) * vectors.any(axis=1, keepdims=True) if points.sum(axis=0).any() else points


def _centred(points: np.ndarray) -> np.ndarray:
    """Remove just so much of the mean that the typical cosine falls to `_BACKGROUND`.

    This fits one cut to every list: long or similar documents lose nearly all that they share, and snippets on
    scattered topics nothing. With a mean of squared length m, a share r of it leaves cosines near r²m / (1 - m).
    """
    mean = points.mean(axis=0)
    shared = mean @ mean
    left = min(1, np.sqrt(_BACKGROUND * max(1 - shared, 1e-6) / shared))
    return unit_rows(points - (1 - left) * mean)
