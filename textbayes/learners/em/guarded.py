"""EM with guards, for a few labels and many documents.

Plain EM ends at the clusters that explain the words best, which need not be the user's classes. Here

1. no document votes for itself, and smoothing grows with a class (`mixture`);
2. scores are tempered, and sharpen only as the rounds go by (deterministic annealing);
3. the scores of a model that knows only the labels pull on every round;
4. class sizes follow the documents' votes, not the labels, since people label a few of each class however rare;
5. a class that has wandered off into another's documents hands them back, and two that are crossed change places;
6. classes may grow from their surest documents outwards.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from textbayes.learners.em.mixture import Pool, Smoothing, Topics, centred

_LABEL_WEIGHT = 4.0
_LAST_FREE_ROUNDS = 3
_BALANCING_STEPS = 10
_USUAL_SPREAD = 0.4
_CLEAR_GAIN = 1.0  # Labelled documents.
_HINT_PULL = 6.0
_LOYALTY, _LEAST_CLAIM = 1.2, 0.007  # A class keeps its voters unless another has a clearly better claim.
_LEAST_LOGIT = -28.0  # No share is 0, or so near it that arithmetic slows down.


@dataclass(frozen=True)
class Schedule:
    """How a run of EM goes."""

    rounds: int
    smoothing: Smoothing
    sharpness: tuple[float, float]
    """The standard deviation that the scores are given in the first round and in the last."""
    pull: float
    """The weight of the labels-only scores."""
    first_part: float | None = None
    """How much of each class is learned from at first. With None, all of it is, throughout."""

    def finish(self, rounds: int) -> "Schedule":
        """A few more rounds like the last."""
        return replace(self, rounds=rounds, sharpness=(self.sharpness[1],) * 2, first_part=None)


class Guide(NamedTuple):
    """What the user has said about the documents of a pool."""

    labels: np.ndarray
    """Class numbers, or -1."""
    weights: np.ndarray
    anchor: np.ndarray
    """Documents by classes: the scores of a model of the labels alone, about 1 for a sure class and 0 for others."""
    hints: np.ndarray | None = None
    """Documents by classes: 1 where the document holds a seed word of the class."""


class Guess(NamedTuple):
    """logits = scale * (log likelihood under `topics`) + pull * anchor + bias, each document's own share left out."""

    logits: np.ndarray
    topics: Topics
    scale: float
    bias: np.ndarray

    @property
    def shares(self) -> np.ndarray:
        return soft_shares(self.logits)


def guarded_em(pool: Pool, guide: Guide, schedule: Schedule, start: np.ndarray) -> Guess:
    """Run EM from the shares `start`, which may be all zeros: labelled documents always count in their own class."""
    labelled = np.flatnonzero(guide.labels >= 0)
    known = known_shares(guide.labels[labelled], start.shape[1])
    weights, pulled = guide.weights.astype(np.float32)[:, None], schedule.pull * guide.anchor
    shares = start.astype(np.float32)
    for step, sharpness in enumerate(np.linspace(*schedule.sharpness, schedule.rounds).tolist()):
        shares[labelled] = known
        shares *= weights
        topics = pool.topics(shares, schedule.smoothing)
        scores = centred(pool.left_out(topics, shares))
        scale = sharpness / spread(scores)
        logits = scale * scores + pulled
        last = step == schedule.rounds - 1
        # Hints are no part of the model, so the last round, whose logits stand for the model's, goes without.
        if guide.hints is not None and not last:
            logits += _HINT_PULL * guide.hints
        sizes = class_sizes(logits, guide)
        bias, shares = balanced(logits, sizes)
        if step == schedule.rounds - _LAST_FREE_ROUNDS:
            shares = shares[:, exchanged(soft_shares(scale * scores[labelled] + bias), guide.labels[labelled])]
        if schedule.first_part is not None and step < (growing := schedule.rounds - _LAST_FREE_ROUNDS):
            shares *= _surest(shares, sizes, schedule.first_part ** (1 - step / max(growing - 1, 1)))
    return Guess(logits + bias, topics, scale, bias)


def consensus(guesses: Sequence[Guess], weights: np.ndarray | None = None) -> np.ndarray:
    """The mean of several runs' shares."""
    return np.average([guess.shares for guess in guesses], axis=0, weights=weights)


def known_shares(labels: np.ndarray, n_classes: int) -> np.ndarray:
    """What labelled documents put into the topics."""
    return _LABEL_WEIGHT * np.eye(n_classes, dtype=np.float32)[labels]


def balanced(logits: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The bias under which the classes' shares add up in proportion to `sizes`, and those shares (Sinkhorn scaling)."""
    odds, wanted = soft_shares(logits), (sizes * (len(logits) / sizes.sum())).astype(np.float32)
    factors = np.ones_like(wanted)
    for _ in range(_BALANCING_STEPS):
        factors = wanted / np.einsum("d,dc->c", 1 / np.einsum("dc,c->d", odds, factors), odds)
    odds *= factors
    odds /= np.einsum("dc->d", odds)[:, None]
    return np.log(factors), odds


def spread(scores: np.ndarray) -> float:
    """The root mean square of scores whose rows are centred.

    A handful of texts may share no word, and score 0 where the next one won't, so two usual rows are counted in.
    """
    return float(np.sqrt((np.sum(scores**2) / scores.shape[1] + 2 * _USUAL_SPREAD**2) / (len(scores) + 2)))


def softened(scores: np.ndarray, sharpness: float, prior: np.ndarray) -> np.ndarray:
    """Shares from scores that are given the standard deviation `sharpness`, and a log `prior`."""
    scores = centred(scores)
    return soft_shares(sharpness / spread(scores) * scores + prior)


def votes(logits: np.ndarray) -> np.ndarray:
    """One more than the number of documents that each class wins."""
    return np.bincount(logits.argmax(axis=1), minlength=logits.shape[1]) + 1.0


def class_sizes(logits: np.ndarray, guide: Guide) -> np.ndarray:
    """The votes, after those of each class have passed to the classes whose labels its voters resemble.

    A rare class tends to take over a corner of a large one. One document's anchor scores are too noisy to show
    that, but their mean over all of a class's voters is not.
    """
    n_classes, free = logits.shape[1], guide.labels < 0
    winners = np.where(free, logits.argmax(axis=1), guide.labels)
    counts = np.bincount(winners, minlength=n_classes) + 1.0
    if free.all() or not free.any():
        return counts
    voters = np.bincount(winners[free], minlength=n_classes)
    cells = (winners[free, None] * n_classes + np.arange(n_classes)).ravel()
    evidence = guide.anchor if guide.hints is None else guide.anchor + guide.hints
    likeness = np.bincount(cells, evidence[free].ravel(), n_classes**2).reshape(n_classes, -1) / (voters[:, None] + 1)
    likeness = np.maximum(likeness - np.quantile(likeness, 0.5, axis=0, method="lower"), 0)
    np.fill_diagonal(likeness, _LOYALTY * likeness.diagonal() + _LEAST_CLAIM)
    unlabelled = np.bincount(guide.labels[~free], minlength=n_classes) == 0
    claims = np.where(unlabelled[:, None], np.eye(n_classes), likeness**4)
    return counts - voters + voters @ (claims / claims.sum(axis=1, keepdims=True))


def exchanged(shares: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """An order of the topics that exchanges any two whose labelled documents clearly belong to each other's."""
    n_classes = shares.shape[1]
    found, order = np.zeros((n_classes, n_classes)), np.arange(n_classes)
    np.add.at(found, labels, shares)
    gains = found - found.diagonal()[:, None]
    gains = gains + gains.T
    while gains.max() > _CLEAR_GAIN:
        pair = list(divmod(int(gains.argmax()), n_classes))
        order[pair], gains[pair], gains[:, pair] = pair[::-1], 0, 0
    return order


def _surest(shares: np.ndarray, sizes: np.ndarray, part: float) -> np.ndarray:
    """Where a document is among a class's surest. The quotas are nearly equal, or the first class to grow takes all."""
    quotas = np.clip(part * sizes**0.3 * sizes.mean() ** 0.7, 1, len(shares)).astype(int)
    ranked = np.ascontiguousarray(shares.T)
    ranked.sort(axis=1)
    return shares >= ranked[np.arange(len(sizes)), -quotas]


def soft_shares(logits: np.ndarray) -> np.ndarray:
    """In float32, which is several times faster than `calibration.softmax`."""
    shares = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), _LEAST_LOGIT))
    shares /= np.einsum("dc->d", shares)[:, None]
    return shares
