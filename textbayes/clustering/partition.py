"""Groups in a large collection: k-means in the latent space, refined by naive Bayes."""

import numpy as np
from scipy import sparse

from textbayes.clustering.kmeans import centres_of, kmeans
from textbayes.clustering.linkage import linked_groups
from textbayes.learners.svd import centred_directions, product, truncated_svd, unit_rows
from textbayes.sparse import Rows
from textbayes.text.pruning import frequent
from textbayes.text.weighting import Weighting

_MOST_TERMS = 30_000
_MOST_DIRECTIONS = 128
_MOST_SEEDS = 60
_SEED_CUT = 0.04
_ROUNDS = 10
_SETTLED = 0.005
_SMOOTHING = 0.7
_FEW_GROUPS = 4
_SHARPNESS = 3
_LEAST_FIT = -1
_MEANING_PART = 0.8
_CONCENTRATION = 15
"""What the cosine of an encoder's vector to a group's direction is worth, as a log likelihood."""
_STOP_WEIGHT = 0.85
"""Stop words blur the latent space, but in naive Bayes they tell kinds of page apart: "my" from "our"."""


def partition(
    counts: Rows, weights: np.ndarray, n_groups: int | None, meaning: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each document's group, or -1 where it fits none, and its latent coordinates.

    To find the number of groups, many small ones are made first, and joined by average linkage. `meaning` has an
    encoder's vectors for the documents, which both steps then weigh beside the words.
    """
    frequencies = counts.column_sums(presence=True)
    kept = np.flatnonzero(frequent(frequencies, len(counts), 2, _MOST_TERMS))
    topical = kept[weights[kept] > 0]
    idf = 1 + np.log(len(counts) / frequencies[topical])
    rows = _as_float32(Weighting("tfidf", idf).apply(counts.select(topical)))
    seeds = n_groups or min(_MOST_SEEDS, int(2 * len(counts) ** 0.5))
    rank = min(3 * n_groups + 4, _MOST_DIRECTIONS) if n_groups else seeds
    points = unit_rows(product(rows, truncated_svd(rows, rank, passes=2)[1]))
    if meaning is not None:
        meaning = centred_directions(meaning)
        points = unit_rows(np.hstack([(1 - _MEANING_PART) ** 0.5 * points, _MEANING_PART**0.5 * meaning]))
    groups = kmeans(points, seeds, starts=4 if n_groups else 1)
    if groups.max(initial=-1) < 1:
        return groups, points
    values = Weighting("tfidf", np.where(weights[kept] > 0, 1, _STOP_WEIGHT)).apply(counts.select(kept))
    if not n_groups:
        groups, _ = refined(values, groups, 2, meaning)
        centres = centres_of(unit_rows(points - points.mean(axis=0)), groups, groups.max() + 1)
        sizes = np.bincount(groups + 1)[1:, None].clip(1)
        merged = linked_groups(centres / sizes, _SEED_CUT)
        groups = np.r_[merged, -1][groups]
    groups, fits = refined(values, groups, _ROUNDS, meaning)
    return groups if n_groups else np.where(fits > _LEAST_FIT, groups, -1), points


def refined(
    values: Rows, groups: np.ndarray, rounds: int, meaning: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Classification EM (Celeux and Govaert 1992) for a mixture of multinomials. No group is emptied.

    A document is scored against its own group without its own words, or it would hardly ever leave. Half of the
    Dirichlet prior follows the collection's word frequencies, and half is flat. A few groups get equal parts of it,
    and many get parts nearer their sizes, or the large would swallow the small. With the groups comes each
    document's log likelihood ratio of its best group to the whole collection.

    With hard assignments only one score a document needs its own counts taken out, so a round is one product with a
    dense float32 table. The soft E step of `learners/em/` takes a logarithm for every word in every class instead.
    """
    n_groups = groups.max() + 1
    assigned = groups >= 0
    rows = np.arange(len(groups))
    mass, lengths = values.column_sums(), values.row_sums()
    matrix = _as_float32(values)
    prior = (_SMOOTHING * (mass + mass.mean()) / 2).astype(np.float32)
    cell_rows = values.indices.astype(np.int64) * n_groups
    for _ in range(rounds):
        own = groups.clip(0)
        sizes = np.bincount(own, lengths, n_groups)
        prior_fractions = (sizes + 1e-3) ** max(0, 1 - _FEW_GROUPS / n_groups)
        alpha = np.outer(prior, (prior_fractions / prior_fractions.sum()).astype(np.float32))
        cells = cell_rows + values.spread(own)
        sums = np.bincount(cells, values.values, alpha.size).astype(np.float32).reshape(-1, n_groups) + alpha
        totals = sizes + alpha.sum(axis=0, dtype=float)
        scores = product(matrix, np.log(sums)) - np.outer(lengths, np.log(totals))
        left_out = matrix.data * np.log(np.maximum(sums.take(cells) - matrix.data, alpha.min()))
        scores[rows, own] = values.with_values(left_out).row_sums() - lengths * np.log(totals[own] - lengths)
        if meaning is not None:
            scores += _CONCENTRATION * _cosines_to_groups(meaning, groups, n_groups)
        priors = np.log(np.bincount(groups[assigned], minlength=n_groups) + 1e-9)
        moved = np.where(assigned, (_SHARPNESS * scores + priors).argmax(axis=1), -1)
        while (emptied := assigned & ~np.isin(groups, moved)).any():
            moved[emptied] = groups[emptied]
        changed, groups = np.mean(moved != groups), moved
        if changed < _SETTLED:
            break
    return groups, scores.max(axis=1) - matrix @ np.log(mass / mass.sum())


def _cosines_to_groups(vectors: np.ndarray, groups: np.ndarray, n_groups: int) -> np.ndarray:
    """Documents by groups: the cosine to the sum of the group's vectors, without the document's own."""
    sums = centres_of(vectors, groups, n_groups)
    cosines = vectors @ unit_rows(sums).T
    rows = np.flatnonzero(groups >= 0)
    cosines[rows, groups[rows]] = (vectors[rows] * unit_rows(sums[groups[rows]] - vectors[rows])).sum(axis=1)
    return cosines


def _as_float32(rows: Rows) -> sparse.csr_array:
    """In float32. scipy's `astype` would sort every row first."""
    entries = rows.values.astype(np.float32), rows.indices, rows.indptr.astype(np.int32)
    return sparse.csr_array(entries, shape=(len(rows), rows.width))
