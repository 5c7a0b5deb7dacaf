"""A mixture of multinomials over soft classes: the two passes that a round of EM makes over the documents.

`responsibilities[d, c]` is how much of document d is counted in class c. Everything is dense in the classes and
float32, because a round is run dozens of times.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from textbayes.compiled import kernel
from textbayes.learners import lanes
from textbayes.learners.em.settings import Smoothing
from textbayes.learners.lanes import LANES, every, load, log, nonzero, store
from textbayes.sparse import Rows

_LEAST_MASS = 1e-3


class Topics(NamedTuple):
    """theta_wc = counts[w, c] / totals[c], pseudo-counts included. `counts` is in blocks of `LANES` classes."""

    counts: np.ndarray
    totals: np.ndarray

    @staticmethod
    def of(sums: np.ndarray, feature_mass: np.ndarray, smoothing: Smoothing) -> "Topics":
        """The M step, in place in `sums`, from `Pool.sums` and `Pool.feature_mass`. Both add over batches."""
        strength, background = smoothing
        spread = background * feature_mass / max(feature_mass.sum(), _LEAST_MASS) + (1 - background) / len(feature_mass)
        mass = np.einsum("bwc->bc", sums)
        prior = np.float32(strength) * np.maximum(mass, np.float32(_LEAST_MASS))
        _add_prior(spread, prior, sums)
        return Topics(sums, (mass + prior).ravel())

    def weights(self, n_classes: int) -> np.ndarray:
        """log theta, features by classes, less each feature's mean."""
        return centred(np.log(_joined(self.counts, n_classes) / self.totals[:n_classes]))


@dataclass(frozen=True, eq=False)
class Pool:
    """Documents as rows of feature values, none negative."""

    rows: Rows

    def __len__(self) -> int:
        return len(self.rows)

    def head(self, count: int) -> "Pool":
        """The first `count` documents."""
        return self if count >= len(self) else Pool(self.rows.take(np.arange(count)))

    @cached_property
    def feature_mass(self) -> np.ndarray:
        return self.rows.column_sums()

    def sums(self, responsibilities: np.ndarray) -> np.ndarray:
        """N_wc = sum_d responsibilities[d, c] x_dw, in blocks."""
        own = self._blocks(responsibilities)
        sums = _zeros(len(own), self.rows.width)
        _add_documents(self.rows.indptr, self.rows.indices, self._values, own, sums)
        return sums

    def topics(self, responsibilities: np.ndarray, smoothing: Smoothing) -> Topics:
        return Topics.of(self.sums(responsibilities), self.feature_mass, smoothing)

    def left_out(self, topics: Topics, responsibilities: np.ndarray) -> np.ndarray:
        """The E step: log P(d | c), with the `responsibilities` that d put into the topics taken out again.

        A document that votes for itself keeps its first guess for ever, so plain EM stalls near its start.
        """
        own, rows = self._blocks(responsibilities), self.rows
        if topics.counts.shape != (len(own), rows.width, LANES):
            raise ValueError("The topics don't fit the pool.")
        _score(rows.indptr, rows.indices, self._values, topics.counts, topics.totals.reshape(-1, LANES), own)
        return _joined(own, responsibilities.shape[1])

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """The documents' scores under any `weights`, features by classes."""
        return self.rows.with_values(self._values).csr() @ weights

    @cached_property
    def _values(self) -> np.ndarray:
        return self.rows.values.astype(np.float32)

    def _blocks(self, responsibilities: np.ndarray) -> np.ndarray:
        blocks = _zeros(-(-responsibilities.shape[1] // LANES), len(self))
        for block, first in zip(blocks, range(0, responsibilities.shape[1], LANES), strict=True):
            block[:, : responsibilities.shape[1] - first] = responsibilities[:, first : first + LANES]
        return blocks


def centred(scores: np.ndarray) -> np.ndarray:
    """Each row less its mean."""
    return scores - (np.einsum("dc->d", scores) / scores.shape[1])[:, None]


def _zeros(blocks: int, rows: int) -> np.ndarray:
    return lanes.table(blocks * rows).reshape(blocks, rows, LANES)


def _joined(blocks: np.ndarray, n_classes: int) -> np.ndarray:
    return np.hstack([block[:, : n_classes - number * LANES] for number, block in enumerate(blocks)])


@kernel
def _add_documents(
    indptr: np.ndarray, indices: np.ndarray, values: np.ndarray, responsibilities: np.ndarray, sums: np.ndarray
) -> None:
    for block in range(len(responsibilities)):
        table, own_block = sums[block], responsibilities[block]
        for d in range(len(own_block)):
            own = load(own_block, d)
            if nonzero(own):
                for k in range(indptr[d], indptr[d + 1]):
                    store(table, indices[k], load(table, indices[k]) + every(values[k]) * own)


@kernel
def _add_prior(spread: np.ndarray, prior: np.ndarray, sums: np.ndarray) -> None:
    for block in range(len(sums)):
        table = sums[block]
        for w in range(len(spread)):
            store(table, w, load(table, w) + every(spread[w]) * load(prior, block))


@kernel
def _score(
    indptr: np.ndarray, indices: np.ndarray, values: np.ndarray, counts: np.ndarray, totals: np.ndarray,
    responsibilities: np.ndarray,
) -> None:  # fmt: skip
    """Replace each responsibility s by sum_w x_w log((counts[w] - s x_w) / (total - s sum(x)))."""
    for block in range(len(responsibilities)):
        table, own_block = counts[block], responsibilities[block]
        for d in range(len(own_block)):
            own, score, length = load(own_block, d), every(0), every(0)
            for k in range(indptr[d], indptr[d + 1]):
                x = every(values[k])
                score, length = score + x * log(load(table, indices[k]) - own * x), length + x
            store(own_block, d, score - length * log(load(totals, block) - own * length))
