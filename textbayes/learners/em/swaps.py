"""The chance that a topic which EM found is not the class that it was given to, judged without held-out labels."""

import numpy as np

from textbayes.learners.em.guarded import Guide, balanced, spread, votes
from textbayes.learners.em.mixture import Pool, centred
from textbayes.learners.em.settings import DEFAULTS, EMSettings

_LEAST_BELONGING = 0.02
_MOST_AGREEMENT = 150  # The runs share their labels and seeds, so even perfect agreement is no proof.


def swap_chances(
    pool: Pool, guide: Guide, runs: np.ndarray, logits: np.ndarray, settings: EMSettings = DEFAULTS
) -> np.ndarray:
    """For each class, the chance that its topic is the wrong one.

    `runs` is the responsibilities of the searches, runs by documents by classes, and `logits` is the finished model's.
    The odds that a topic is right grow with the odds that the runs agree on it, with the number of classes, since
    agreeing by accident is rarer among many, and with how well the class's own labels and seeds belong to it. They
    fall where the words hardly tell the topics apart, since EM divides even a pool that has no topics.
    """
    schedule, responsibilities = settings.finishes[1], runs.mean(axis=0)
    # Each document is left out of the topics, and the anchor has no say.
    scores = centred(pool.left_out(pool.topics(responsibilities, schedule.smoothing), responsibilities))
    separation = spread(scores, settings)
    _, probabilities = balanced(schedule.sharpness[1] / separation * scores, votes(logits))

    rivals = min(logits.shape[1], settings.most_rivals)
    odds = settings.topic_odds * rivals * _agreement_odds(runs, logits, settings)
    odds *= _belonging(guide, probabilities, settings) + _LEAST_BELONGING
    odds *= min(separation / settings.clear_spread, 1) ** 2
    return 1 / (1 + odds)


def _agreement_odds(runs: np.ndarray, logits: np.ndarray, settings: EMSettings) -> np.ndarray:
    """For each class, the odds that a run gives it a document that the finished model gives it.

    Only the surer half of the documents count: runs differ over borderline ones even where the topics are right.
    Where the runs differ on most classes, the classes are not the pool's topics, and one that they agree on is suspect
    too. So the odds are a geometric mean of the class's own and those of all classes.
    """
    second, first = np.sort(logits, axis=1)[:, -2:].T
    sure = first - second >= np.median(first - second)
    winners, n_classes = logits[sure].argmax(axis=1), logits.shape[1]
    agreement = (runs[:, sure].argmax(axis=2) == winners).mean(axis=0)
    agreed = np.bincount(winners, agreement, n_classes) + 0.5
    disputed = np.bincount(winners, 1 - agreement, n_classes) + settings.disputed_documents
    own, overall = agreed / disputed, agreed.sum() / disputed.sum()
    return np.minimum(own**settings.own_agreement * overall ** (1 - settings.own_agreement), _MOST_AGREEMENT)


def _belonging(guide: Guide, probabilities: np.ndarray, settings: EMSettings) -> np.ndarray:
    """For each class, the mean probability of its topic among the documents that have its label or seeds.

    A class that has neither goes by the documents that are most like its name, which is all that its anchor holds.
    """
    marks = settings.label_weight * (guide.labels[:, None] == np.arange(probabilities.shape[1]))
    if guide.hints is not None:
        marks += guide.hints
    marks = np.where(marks.any(axis=0), marks, guide.anchor.clip(0, 1) ** 2)
    return (marks * probabilities).sum(axis=0) / np.maximum(marks.sum(axis=0), 1e-9)
