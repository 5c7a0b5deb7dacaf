"""Rounds of EM over a corpus that comes in batches. A pass guesses each batch's classes, and adds up the sums."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from textbayes.learners.em.guarded import known_shares, soft_shares
from textbayes.learners.em.mixture import Pool
from textbayes.learners.em.nigam import Estimate, NigamEM, of_length
from textbayes.learners.sample import Sample
from textbayes.training.em_features import Features

PASSES = 2
"""Guarded EM has settled on the sample by then, so the other documents only sharpen its topics."""


@dataclass(frozen=True, eq=False)
class _WiderPool(Pool):
    """A pool whose topics also hold the fixed sums of other documents."""

    other_sums: np.ndarray
    other_mass: np.ndarray

    @cached_property
    def feature_mass(self) -> np.ndarray:
        return self.rows.column_sums() + self.other_mass

    def sums(self, shares: np.ndarray) -> np.ndarray:
        return super().sums(shares) + self.other_sums


def with_the_rest(corpus: Sample, rows: np.ndarray, features: Features, readings: Sequence[Any]) -> list[Pool]:
    """The pools of the corpus's `rows`, joined by all its other documents in the classes that `readings` guess."""
    models = [(reading.weights, reading.bias) for reading in readings]
    prints = np.sort(corpus.fingerprints[rows])
    count = partial(_guarded_sums, features.scale, features.stress, models, prints, corpus.unit)
    sums = corpus.select(features.columns).total(count, _add_each)
    return [_WiderPool(features.subject.rows, *sums[:2]), _WiderPool(features.wording.rows, *sums[2:])]


def published_rounds(corpus: Sample, em: NigamEM, length: float, unlabelled_weight: float) -> Iterator[Estimate]:
    """`em.rounds`, where `em` has only the sample of `corpus`. The first estimate is that of the sample's labels."""
    estimate = next(em.rounds(unlabelled_weight))
    while True:
        logs = estimate.log_theta, estimate.log_pi
        count = partial(_published_sums, em.components, length, unlabelled_weight, *logs)
        counts, sizes, log_likelihood = corpus.total(count, _add_each)
        yield estimate._replace(log_posterior=em.log_prior(*logs) + log_likelihood)
        estimate = estimate._replace(counts=counts + em.alpha, sizes=sizes + em.beta)


def _guarded_sums(
    scale: np.ndarray, stress: np.ndarray, models: list[tuple], pooled: np.ndarray, unit: float, batch: Sample
) -> list[np.ndarray]:
    places = np.searchsorted(pooled, batch.fingerprints)
    batch = batch.take(np.flatnonzero(pooled.take(places, mode="clip") != batch.fingerprints))
    wording, subject = Features.pools(batch.counts, scale, stress)
    labelled, sums = batch.labels >= 0, []
    for pool, (weights, bias) in zip((subject, wording), models, strict=True):
        shares = soft_shares(wording.scores(weights) + bias)
        shares[labelled] = known_shares(batch.labels[labelled], batch.n_classes)
        sums += [pool.sums(shares * (batch.weights / unit)[:, None]), pool.feature_mass]
    return sums


def _published_sums(
    components: int, length: float, unlabelled_weight: float, log_theta: np.ndarray, log_pi: np.ndarray, batch: Sample
) -> list[Any]:
    em = NigamEM(of_length(batch.counts, length), batch.labels, batch.weights, batch.n_classes, components)
    shares, log_likelihood = em.expect(log_theta, log_pi, unlabelled_weight)
    return [em.values.csr().T @ shares, shares.sum(axis=0), log_likelihood]


def _add_each(parts: list[list[Any]]) -> list[Any]:
    return [sum(column[1:], column[0]) for column in zip(*parts, strict=True)]
