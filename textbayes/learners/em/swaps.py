"""The chance that a topic which EM found is not the class that it was given to, judged without held-out labels."""

import numpy as np

from textbayes.learners.em.guarded import Guide, balanced, spread, votes
from textbayes.learners.em.mixture import Pool, centred
from textbayes.learners.em.settings import DEFAULTS, EMSettings

_LEAST_BELONGING = 0.02
_LEAST_DISAGREEMENT = 0.02


def swap_chances(
    pool: Pool, guide: Guide, runs: np.ndarray, logits: np.ndarray, settings: EMSettings = DEFAULTS
) -> np.ndarray:
    """For each class, the chance that its topic is the wrong one.

    `runs` is the responsibilities of the searches, runs by documents by classes, and `logits` is the finished model's.
    The odds that a topic is right grow with the odds that the runs agree on it, with the number of classes, since
    agreeing by accident is rarer among many, and with how well the class's own labels and seeds belong to it.
    """
    n_classes = logits.shape[1]
    odds = settings.topic_odds * min(n_classes, settings.most_rivals) * _agreement_odds(runs, logits, settings)
    odds *= _belonging(pool, guide, runs.mean(axis=0), votes(logits), settings) + _LEAST_BELONGING
    return 1 / (1 + odds)


def _agreement_odds(runs: np.ndarray, logits: np.ndarray, settings: EMSettings) -> np.ndarray:
    """For each class, the odds that a run gives it a document that the finished model gives it.

    Where the runs differ on most classes, the classes are not the pool's topics, and one that they agree on is suspect
    too. So the odds are a geometric mean of the class's own and those of all classes.
    """
    winners, n_classes = logits.argmax(axis=1), logits.shape[1]
    agreed = np.bincount(winners, (runs.argmax(axis=2) == winners).mean(axis=0), n_classes) + 0.5
    documents = np.bincount(winners, minlength=n_classes) + settings.disputed_documents
    own = np.minimum(agreed / documents, 1 - _LEAST_DISAGREEMENT)
    overall = min(agreed.sum() / documents.sum(), 1 - _LEAST_DISAGREEMENT)
    return (own / (1 - own)) ** settings.own_agreement * (overall / (1 - overall)) ** (1 - settings.own_agreement)


def _belonging(
    pool: Pool, guide: Guide, responsibilities: np.ndarray, sizes: np.ndarray, settings: EMSettings
) -> np.ndarray:
    """For each class, the mean probability that its topic gives to the documents that have its label or seeds.

    Each is left out of the topics, and the anchor has no say, so a topic that has wandered off disowns them.
    """
    schedule = settings.finishes[1]
    scores = centred(pool.left_out(pool.topics(responsibilities, schedule.smoothing), responsibilities))
    _, probabilities = balanced(schedule.sharpness[1] / spread(scores, settings) * scores, sizes)
    marks = settings.label_weight * (guide.labels[:, None] == np.arange(len(sizes)))
    if guide.hints is not None:
        marks += guide.hints
    return (marks * probabilities).sum(axis=0) / np.maximum(marks.sum(axis=0), 1e-9)
