"""Guarded EM on each reading of a corpus: several short runs that search, and one that finishes from their mean."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from textbayes.compiled import in_threads
from textbayes.corpus.corpus import Corpus
from textbayes.learners.em.anchor import anchor_weights
from textbayes.learners.em.guarded import Guide, Schedule, guarded_em
from textbayes.learners.em.mixture import Pool, Smoothing
from textbayes.learners.em.seeded import anchored_shares, hints, seeded_shares
from textbayes.messages import progress
from textbayes.sparse import Rows
from textbayes.training.em_batches import PASSES, with_the_rest
from textbayes.training.em_features import Features

SUBJECT = Schedule(rounds=8, smoothing=Smoothing(5, 0.5), sharpness=(2.0, 4.0), pull=4)
WORDING = Schedule(rounds=7, smoothing=Smoothing(1, 0.1), sharpness=(1.5, 2.5), pull=7)
_RUNS = (
    (replace(SUBJECT, first_part=0.03), replace(WORDING, smoothing=Smoothing(2, 0.1))),
    (replace(SUBJECT, first_part=0.3), WORDING),
    (replace(SUBJECT, sharpness=(1.0, 4.0)), replace(WORDING, sharpness=(1.0, 2.5))),
)
"""For each fold, the schedules of the two readings. Unlike runs make unlike mistakes, which their mean drops."""
_LAST_ROUNDS = 4
MOST_SHARES = 50_000_000
"""Unlabelled documents times classes. Past it, a random part of them is used."""
_MOST_SEARCHED = 4_000_000  # Entries of unlabelled text. The finish sees the rest as well.
_FIRST_HOLDERS = 20
_SEED_WEIGHT = 2.0
_MOST_WEIGHT = 1e4  # Beside a heavier document, the rest of its class would be lost in float32.


class Search(NamedTuple):
    """Both have the subject's and then the wording's along the first axis."""

    shares: np.ndarray
    """Of the first documents of the pool."""
    held_out: np.ndarray
    """The logits of the corpus's `probes`, each from a run that didn't know its label."""


class Reading(NamedTuple):
    """A linear model on the `wording` features."""

    weights: np.ndarray
    bias: np.ndarray


@dataclass(frozen=True, eq=False)
class Study:
    """A corpus as a pool. With seeds, `mentions` is documents by classes, and `seeds` has each class's counts."""

    corpus: Corpus
    mentions: np.ndarray | None = None
    seeds: Rows | None = None

    @cached_property
    def rows(self) -> np.ndarray:
        """One row for each text: the labelled ones, then the rest, in an order that is random but not the input's."""
        corpus = self.corpus
        prints, firsts = np.unique(corpus.fingerprints, return_index=True)
        free = firsts[~np.isin(prints, corpus.fingerprints[corpus.distinct])]
        if self.mentions is not None:
            # The first holders of each class's seeds come early, so that the search misses no class.
            held = self.mentions[free] > 0
            free = free[np.argsort(~(held & (held.cumsum(axis=0) <= _FIRST_HOLDERS)).any(axis=1), kind="stable")]
        return np.r_[corpus.distinct, free[: MOST_SHARES // corpus.n_classes]]

    @cached_property
    def features(self) -> Features:
        holders = np.empty(0, int) if self.mentions is None else np.flatnonzero(self.mentions.any(axis=1))
        return Features.of(self.corpus, self.rows, np.r_[self.corpus.distinct, holders])

    def search(self) -> Search:
        features, labelled = self.features, len(self.corpus.distinct)
        entries = features.wording.rows.indptr
        count = int(np.searchsorted(entries[1:], entries[labelled] + _MOST_SEARCHED)) + 1
        method = self._from_labels if labelled else self._from_seeds
        return method(features.subject.head(count), features.wording.head(count))

    def finish(self, search: Search) -> list[Reading]:
        """The subject's model and the wording's, from all the labels and documents."""
        corpus, features = self.corpus, self.features
        guide, anchor = self._guide(features.wording)
        pools = [features.subject, features.wording]
        starts = list(np.pad(search.shares, ((0, 0), (0, len(self.rows) - search.shares.shape[1]), (0, 0))))

        def run(number: int) -> Reading:
            schedule = (SUBJECT, WORDING)[number]
            guess = guarded_em(pools[number], guide, schedule.finish(_LAST_ROUNDS), starts[number])
            weights, starts[number] = guess.scale * guess.topics.weights(corpus.n_classes), guess.shares
            weights = features.from_subject(weights) if number == 0 else weights
            return Reading(weights + schedule.pull * anchor, guess.bias)

        readings = in_threads(run, range(2))
        for _ in range(0 if corpus.sampled is corpus else PASSES):
            pools = with_the_rest(corpus, self.rows, features, readings)
            readings = in_threads(run, range(2))
        return readings

    def _from_seeds(self, subject: Pool, wording: Pool) -> Search:
        assert self.mentions is not None
        progress("Growing topics from the seed words")
        shares = seeded_shares(subject, self._guide(wording)[0], self.mentions[self.rows[: len(subject)]])
        return Search(np.stack([shares, shares]), np.zeros((2, 0, self.corpus.n_classes)))

    def _from_labels(self, subject: Pool, wording: Pool) -> Search:
        progress("Learning from the unlabelled documents")
        corpus, start = self.corpus, np.zeros((len(subject), self.corpus.n_classes), np.float32)
        if self.mentions is not None:
            start = anchored_shares(subject, self.mentions[self.rows[: len(subject)]])
        places, folds = np.flatnonzero(np.isin(corpus.distinct, corpus.probes)), corpus.folds(len(_RUNS))[corpus.probes]
        guides = in_threads(lambda fold: self._guide(wording, places[folds == fold])[0], range(len(_RUNS)))
        held_out = np.zeros((2, len(places), corpus.n_classes))

        def run(task: tuple[int, int]) -> np.ndarray:
            fold, number = task
            guess = guarded_em((subject, wording)[number], guides[fold], _RUNS[fold][number], start)
            held_out[number, folds == fold] = guess.logits[places[folds == fold]]
            return guess.shares

        shares = in_threads(run, product(range(len(_RUNS)), range(2)))
        return Search(np.stack([sum(shares[number::2]) / len(_RUNS) for number in range(2)]), held_out)

    def _guide(self, wording: Pool, hidden: np.ndarray | None = None) -> tuple[Guide, np.ndarray]:
        """For the first documents of the pool, without the labels of those `hidden`; and the weights of its anchor."""
        rows = self.rows[: len(wording)]
        labels = self.corpus.labels[rows]
        if hidden is not None:
            labels[hidden] = -1
        anchor = anchor_weights(wording.rows, labels, self.corpus.n_classes)
        if self.seeds is not None:
            seeds, _ = Features.pools(
                self.seeds.select(self.features.columns), self.features.scale, self.features.stress
            )
            anchor += _SEED_WEIGHT * seeds.rows.dense().T
        hinted = None if self.mentions is None else hints(self.mentions[rows])
        weights = np.minimum(self.corpus.weights[rows] / self.corpus.unit, _MOST_WEIGHT)
        return Guide(labels, weights, wording.scores(anchor), hinted), anchor
