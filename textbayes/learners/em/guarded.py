"""EM with guards, for a few labels and many documents.

Plain EM ends at the clusters that explain the words best, which need not be the user's classes. Here

1. no document votes for itself, and smoothing grows with a class (`mixture`);
2. scores are tempered, and sharpen only as the rounds go by (deterministic annealing);
3. the scores of a model that knows only the labels are added in every round (`anchor`);
4. class sizes follow the documents' votes, not the labels, since people label a few of each class however rare;
5. a class that has wandered off into another's documents hands them back, and two that are crossed change places;
6. classes may grow from their surest documents outwards.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np

from textbayes.learners.conjugate_gradients import conjugate_gradients
from textbayes.learners.em.mixture import Pool, Topics, centred
from textbayes.learners.em.settings import DEFAULTS, EMSettings, Schedule
from textbayes.sparse import Rows

_BALANCING_STEPS = 10
_LEAST_LOGIT = -28.0  # No responsibility is 0, or so near it that arithmetic slows down.
_STEPS = 12


class Guide(NamedTuple):
    """What the user has said about the documents of a pool."""

    labels: np.ndarray
    """Class numbers, or -1."""
    weights: np.ndarray
    anchor: np.ndarray
    """Documents by classes: the scores of a model of the labels alone, about 1 for a sure class and 0 for others."""
    hints: np.ndarray | None = None
    """Documents by classes: 1 where the document holds a seed word of the class."""
    unguided: np.ndarray | None = None
    """A mask of the classes that get no votes, since nothing says which documents are theirs."""


class Run(NamedTuple):
    """Where a run of EM ended.

    logits = scale * (log likelihood under `topics`, each document left out) + anchor weight * anchor + bias.
    """

    logits: np.ndarray
    topics: Topics
    scale: float
    bias: np.ndarray

    @property
    def responsibilities(self) -> np.ndarray:
        return responsibilities_of(self.logits)


def guarded_em(pool: Pool, guide: Guide, schedule: Schedule, start: np.ndarray, settings: EMSettings = DEFAULTS) -> Run:
    """Run EM from the responsibilities `start`. They may be all zeros: labelled documents count in their own class."""
    labelled = np.flatnonzero(guide.labels >= 0)
    known = labelled_responsibilities(guide.labels[labelled], start.shape[1], settings)
    weights = guide.weights.astype(np.float32)[:, None]
    anchor = schedule.anchor_weight * guide.anchor
    first_free = schedule.rounds - settings.free_rounds
    responsibilities = start.astype(np.float32)
    for step, sharpness in enumerate(np.linspace(*schedule.sharpness, schedule.rounds).tolist()):
        responsibilities[labelled] = known
        responsibilities *= weights
        topics = pool.topics(responsibilities, schedule.smoothing)
        scores = centred(pool.left_out(topics, responsibilities))
        scale = sharpness / spread(scores, settings)
        logits = scale * scores + anchor
        # Hints are no part of the model, so the last round, whose logits stand for the model's, goes without.
        if guide.hints is not None and step < schedule.rounds - 1:
            logits += settings.seed_weight * guide.hints
        sizes = class_sizes(logits, guide, settings)
        bias, responsibilities = balanced(logits, sizes)
        if step == first_free:
            of_labelled = responsibilities_of(scale * scores[labelled] + bias)
            responsibilities = responsibilities[:, exchanged(of_labelled, guide.labels[labelled], settings)]
        if schedule.first_part is not None and step < first_free:
            part = schedule.first_part ** (1 - step / max(first_free - 1, 1))
            responsibilities *= _surest(responsibilities, sizes, part)
    return Run(logits + bias, topics, scale, bias)


def labelled_responsibilities(labels: np.ndarray, n_classes: int, settings: EMSettings = DEFAULTS) -> np.ndarray:
    """What labelled documents put into the topics."""
    return settings.label_weight * np.eye(n_classes, dtype=np.float32)[labels]


def balanced(logits: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The bias under which each class's responsibilities add up in proportion to `sizes`, and those responsibilities.

    This is Sinkhorn scaling.
    """
    odds = responsibilities_of(logits)
    wanted = (sizes * (len(logits) / sizes.sum())).astype(np.float32)
    factors = np.ones_like(wanted)
    for _ in range(_BALANCING_STEPS):
        factors = wanted / np.einsum("d,dc->c", 1 / np.einsum("dc,c->d", odds, factors), odds)
    odds *= factors
    odds /= np.einsum("dc->d", odds)[:, None]
    return np.log(factors), odds


def spread(scores: np.ndarray, settings: EMSettings = DEFAULTS) -> float:
    """The root mean square of scores whose rows are centred.

    A handful of texts may share no word, and score 0 where the next one won't, so two usual rows are counted in.
    """
    squares = np.sum(scores**2) / scores.shape[1] + 2 * settings.usual_spread**2
    return float(np.sqrt(squares / (len(scores) + 2)))


def votes(logits: np.ndarray) -> np.ndarray:
    """One more than the number of documents that each class wins."""
    return np.bincount(logits.argmax(axis=1), minlength=logits.shape[1]) + 1.0


def class_sizes(logits: np.ndarray, guide: Guide, settings: EMSettings = DEFAULTS) -> np.ndarray:
    """The votes, after those of each class have passed to the classes whose labels its voters resemble.

    A rare class tends to take over a corner of a large one. One document's anchor scores are too noisy to show
    that, but their mean over all of a class's voters is not.
    """
    n_classes, unlabelled = logits.shape[1], guide.labels < 0
    if guide.unguided is not None:
        logits = np.where(guide.unguided, -np.inf, logits)
    winners = np.where(unlabelled, logits.argmax(axis=1), guide.labels)
    counts = np.bincount(winners, minlength=n_classes) + 1.0
    if unlabelled.all() or not unlabelled.any():
        return counts
    voters = np.bincount(winners[unlabelled], minlength=n_classes)
    cells = (winners[unlabelled, None] * n_classes + np.arange(n_classes)).ravel()
    evidence = guide.anchor if guide.hints is None else guide.anchor + guide.hints
    sums = np.bincount(cells, evidence[unlabelled].ravel(), n_classes**2).reshape(n_classes, -1)
    likeness = sums / (voters[:, None] + 1)
    likeness = np.maximum(likeness - np.quantile(likeness, 0.5, axis=0, method="lower"), 0)
    np.fill_diagonal(likeness, settings.loyalty * likeness.diagonal() + settings.least_claim)
    has_no_label = np.bincount(guide.labels[~unlabelled], minlength=n_classes) == 0
    claims = np.where(has_no_label[:, None], np.eye(n_classes), likeness**4)
    return counts - voters + voters @ (claims / claims.sum(axis=1, keepdims=True))


def exchanged(responsibilities: np.ndarray, labels: np.ndarray, settings: EMSettings = DEFAULTS) -> np.ndarray:
    """An order of the topics that exchanges any two whose labelled documents clearly belong to each other's."""
    n_classes = responsibilities.shape[1]
    found, order = np.zeros((n_classes, n_classes)), np.arange(n_classes)
    np.add.at(found, labels, responsibilities)
    gains = found - found.diagonal()[:, None]
    gains = gains + gains.T
    while gains.max() > settings.clear_gain:
        pair = list(divmod(int(gains.argmax()), n_classes))
        order[pair] = pair[::-1]
        gains[pair] = gains[:, pair] = 0
    return order


def responsibilities_of(logits: np.ndarray) -> np.ndarray:
    """The softmax of each row with a floor, in float32. It is several times faster than `calibration.softmax`."""
    odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), _LEAST_LOGIT))
    odds /= np.einsum("dc->d", odds)[:, None]
    return odds


def _surest(responsibilities: np.ndarray, sizes: np.ndarray, part: float) -> np.ndarray:
    """Where a document is among a class's surest. The quotas are nearly equal, or the first class to grow takes all."""
    quotas = np.clip(part * sizes**0.3 * sizes.mean() ** 0.7, 1, len(responsibilities)).astype(int)
    ranked = np.ascontiguousarray(responsibilities.T)
    ranked.sort(axis=1)
    return responsibilities >= ranked[np.arange(len(sizes)), -quotas]


def anchor_weights(
    values: Rows, labels: np.ndarray, n_classes: int, ridge: float = DEFAULTS.ridge, mean: np.ndarray | None = None
) -> np.ndarray:
    """Ridge regression of class indicators on the labelled rows: W = X' (X X' + ridge I)^-1 Y, features by classes.

    It has no intercept, so a document that resembles no labelled one scores 0 throughout, and is left to EM.
    The system is solved by conjugate gradients, for all classes at once. Given the prior `mean` M of the
    weights, they are M plus the regression of Y - X M, so M fades as the labels grow.
    """
    labelled = np.flatnonzero(labels >= 0)
    weights = np.zeros((values.width, n_classes), np.float32) if mean is None else mean.astype(np.float32)
    if not len(labelled):
        return weights
    rows = values.take(labelled)
    used = np.flatnonzero(rows.column_sums())
    x = rows.select(used).csr().astype(np.float32)
    targets = np.eye(n_classes, dtype=np.float32)[labels[labelled]] - x @ weights[used]
    steps = conjugate_gradients(lambda dual: x @ (x.T @ dual) + ridge * dual, targets)
    dual, _ = next(islice(steps, _STEPS, None))
    weights[used] += x.T @ dual
    return weights
