"""The Bayesian latent semantic model: classes from seed words, with no labelled document.

Stage one labels the documents that hold a seed. Stage two labels the rest with naive Bayes and EM.
"""

from dataclasses import replace

import numpy as np

from textbayes.compiled import in_threads
from textbayes.learners.em.guarded import Guess, Guide, Schedule, consensus, guarded_em, softened
from textbayes.learners.em.mixture import Pool, Smoothing

_SMOOTHING = Smoothing(5, 0.5)
_SCHEDULE = Schedule(rounds=10, smoothing=_SMOOTHING, sharpness=(2.0, 4.0), pull=0, first_part=0.4)
_SEED_ODDS = 3.0
_LIFT_WORTH = 0.08
_CLOSE = 0.025  # A run whose merit is less by this has 1/e of the say.
_MOST_RANDOM_STARTS = 8
_ENOUGH = 150  # Documents a class. With fewer, a random start finds only noise.
_MANY_CLASSES = 14  # From here on, a random start never finds them all.


def anchored_shares(pool: Pool, mentions: np.ndarray) -> np.ndarray:
    """Stage one: each latent topic's share of the documents that hold a seed. Other documents get none.

    A document's seeds are its prior over the topics, and the rest of its words are the likelihood, so one that uses
    a seed in another sense moves to the topic that it is about. It counts for as much as the seed stands out in it.
    """
    start = _prominence(pool, mentions)
    holders = np.flatnonzero(mentions.any(axis=1))
    held, prior = Pool(pool.rows.take(holders)), _SEED_ODDS * hints(mentions[holders])
    shares, amounts = start[holders], start[holders].max(axis=1, keepdims=True)
    prior[:, ~mentions.any(axis=0)] = -100
    for _ in range(2):
        shares = amounts * softened(held.left_out(held.topics(shares, _SMOOTHING), shares), 2.0, prior)
    start[holders] = shares
    return start


def seeded_shares(pool: Pool, guide: Guide, mentions: np.ndarray) -> np.ndarray:
    """Stage two: every document's shares, from the runs of EM that best explain both the words and the seeds.

    A broad seed such as "world" may point at the wrong documents, so some runs start without the seeds, and have
    their topics matched to the classes afterwards.
    """
    anchored, random = anchored_shares(pool, mentions), np.random.default_rng(0)
    runs = [
        (guide, replace(_SCHEDULE, rounds=7, first_part=0.7), _prominence(pool, mentions)),
        (guide, replace(_SCHEDULE, sharpness=(1.0, 2.5)), anchored),
        (guide, replace(_SCHEDULE, first_part=None, sharpness=(1.0, 4.0)), anchored),
    ]
    n_classes = mentions.shape[1]
    for number in range(min(_MOST_RANDOM_STARTS, _MANY_CLASSES - n_classes) * (len(pool) >= _ENOUGH * n_classes)):
        start = random.random(mentions.shape, np.float32) ** 4
        runs.append((guide._replace(hints=None) if number % 2 else guide, replace(_SCHEDULE, rounds=14), start))
    guesses = in_threads(lambda run: _matched(guarded_em(pool, *run), mentions), runs)
    merits = np.array(in_threads(lambda guess: _merit(pool, guess, mentions), guesses))
    return consensus(guesses, np.exp((merits - merits.max()) / _CLOSE))


def hints(mentions: np.ndarray) -> np.ndarray:
    """`mentions` from 0 to 1, which a quarter of the documents with a class's seeds reach."""
    strong = [np.quantile(column[column > 0], 0.75) if column.any() else 1 for column in mentions.T]
    return np.minimum(mentions / strong, 1).astype(np.float32)


def _prominence(pool: Pool, mentions: np.ndarray) -> np.ndarray:
    """How much each class's seeds stand out in each document, from 0 to 1."""
    prominence = mentions / np.sqrt(np.diff(pool.rows.indptr) + 5)[:, None]
    return prominence / np.maximum(prominence.max(axis=0), 1e-9)


def _lifts(guess: Guess, mentions: np.ndarray) -> np.ndarray:
    """Classes by topics: log P(topic | the class's seeds) / P(topic)."""
    won, holders = np.eye(mentions.shape[1])[guess.logits.argmax(axis=1)], hints(mentions)
    sizes = (won.sum(axis=0) + 1) / (len(won) + won.shape[1])
    return np.log((holders.T @ won + 2 * sizes) / (holders.sum(axis=0)[:, None] + 2) / sizes)


def _matched(guess: Guess, mentions: np.ndarray) -> Guess:
    """The run with its topics in the order that suits the seeds best. They stay as they are unless that is clear."""
    from scipy.optimize import linear_sum_assignment

    lifts = _lifts(guess, mentions)
    order = linear_sum_assignment(lifts + 0.3 * np.eye(len(lifts)), maximize=True)[1]
    return guess._replace(logits=guess.logits[:, order])


def _merit(pool: Pool, guess: Guess, mentions: np.ndarray) -> float:
    """The log of what the topics add to the held-out log likelihood, plus a little for agreeing with the seeds."""

    def likelihood(shares: np.ndarray) -> float:
        return float(pool.left_out(pool.topics(shares, Smoothing(1, 0.5)), shares).max(axis=1).mean(dtype=float))

    won = np.eye(mentions.shape[1], dtype=np.float32)[guess.logits.argmax(axis=1)]
    gain = likelihood(won) - likelihood(np.ones((len(pool), 1)))
    return float(np.log(max(gain, 1e-3)) + _LIFT_WORTH * np.minimum(_lifts(guess, mentions).diagonal(), 1).mean())
