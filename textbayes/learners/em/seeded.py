"""The Bayesian latent semantic model: classes from seed words, with no labelled document.

Stage one labels the documents that hold a seed. Stage two labels the rest with naive Bayes and EM.
"""

from dataclasses import replace

import numpy as np

from textbayes.compiled import in_threads
from textbayes.learners.em.guarded import Guide, Run, guarded_em, responsibilities_of, spread
from textbayes.learners.em.mixture import Pool, centred
from textbayes.learners.em.settings import DEFAULTS, EMSettings, Smoothing


def anchored_responsibilities(pool: Pool, mentions: np.ndarray, settings: EMSettings = DEFAULTS) -> np.ndarray:
    """Stage one: each latent topic's responsibility for the documents that hold a seed. Other documents get none.

    A document's seeds are its prior over the topics, and the rest of its words are the likelihood, so one that uses
    a seed in another sense moves to the topic that it is about. It counts for as much as the seed stands out in it.
    """
    start = _prominence(pool, mentions)
    holders = np.flatnonzero(mentions.any(axis=1))
    held = Pool(pool.rows.take(holders))
    prior = settings.seed_odds * hints(mentions[holders])
    prior[:, ~mentions.any(axis=0)] = -100
    responsibilities = start[holders]
    amounts = responsibilities.max(axis=1, keepdims=True)
    for _ in range(2):
        scores = centred(held.left_out(held.topics(responsibilities, settings.seeded.smoothing), responsibilities))
        scale = settings.seeded.sharpness[0] / spread(scores, settings)
        responsibilities = amounts * responsibilities_of(scale * scores + prior)
    start[holders] = responsibilities
    return start


def seeded_responsibilities(
    pool: Pool, guide: Guide, mentions: np.ndarray, settings: EMSettings = DEFAULTS
) -> np.ndarray:
    """Stage two: the responsibilities for every document, from the runs that best explain the words and the seeds.

    A broad seed such as "world" may point at the wrong documents, so some runs start without the seeds, and have
    their topics matched to the classes afterwards.
    """
    anchored = anchored_responsibilities(pool, mentions, settings)
    starts = _prominence(pool, mentions), anchored, anchored
    tasks = [(guide, schedule, start) for schedule, start in zip(settings.seed_searches, starts, strict=True)]

    n_classes, random = mentions.shape[1], np.random.default_rng(0)
    if len(pool) >= settings.random_documents * n_classes:
        schedule = replace(settings.seeded, rounds=settings.random_rounds)
        for number in range(min(settings.most_random_starts, settings.random_classes - n_classes)):
            start = random.random(mentions.shape, np.float32) ** 4
            tasks.append((guide._replace(hints=None) if number % 2 else guide, schedule, start))
    runs = in_threads(lambda task: _matched(guarded_em(pool, task[0], task[1], task[2], settings), mentions), tasks)
    merits = np.array(in_threads(lambda run: _merit(pool, run, mentions, settings), runs))
    weights = np.exp((merits - merits.max()) / settings.merit_scale)
    return np.average([run.responsibilities for run in runs], axis=0, weights=weights)


def hints(mentions: np.ndarray) -> np.ndarray:
    """`mentions` from 0 to 1, which a quarter of the documents with a class's seeds reach."""
    strong = [np.quantile(column[column > 0], 0.75) if column.any() else 1 for column in mentions.T]
    return np.minimum(mentions / strong, 1).astype(np.float32)


def _prominence(pool: Pool, mentions: np.ndarray) -> np.ndarray:
    """How much each class's seeds stand out in each document, from 0 to 1."""
    prominence = mentions / np.sqrt(np.diff(pool.rows.indptr) + 5)[:, None]
    return prominence / np.maximum(prominence.max(axis=0), 1e-9)


def _lifts(run: Run, mentions: np.ndarray) -> np.ndarray:
    """Classes by topics: log P(topic | the class's seeds) / P(topic)."""
    won, holders = np.eye(mentions.shape[1])[run.logits.argmax(axis=1)], hints(mentions)
    sizes = (won.sum(axis=0) + 1) / (len(won) + won.shape[1])
    return np.log((holders.T @ won + 2 * sizes) / (holders.sum(axis=0)[:, None] + 2) / sizes)


def _matched(run: Run, mentions: np.ndarray) -> Run:
    """The run with its topics in the order that suits the seeds best. They stay as they are unless that is clear."""
    from scipy.optimize import linear_sum_assignment

    lifts = _lifts(run, mentions)
    order = linear_sum_assignment(lifts + 0.3 * np.eye(len(lifts)), maximize=True)[1]
    return run._replace(logits=run.logits[:, order])


def _merit(pool: Pool, run: Run, mentions: np.ndarray, settings: EMSettings) -> float:
    """The log of what the topics add to the held-out log likelihood, plus a little for agreeing with the seeds."""

    def likelihood(responsibilities: np.ndarray) -> float:
        return float(
            pool.left_out(pool.topics(responsibilities, Smoothing(1, 0.5)), responsibilities)
            .max(axis=1)
            .mean(dtype=float)
        )

    won = np.eye(mentions.shape[1], dtype=np.float32)[run.logits.argmax(axis=1)]
    gain = likelihood(won) - likelihood(np.ones((len(pool), 1)))
    return float(np.log(max(gain, 1e-3)) + settings.lift_worth * np.minimum(_lifts(run, mentions).diagonal(), 1).mean())
