"""How far to expect the words to be right beside an encoder, from what the pool shows without any held-out label."""

from itertools import combinations

import numpy as np

from textbayes.corpus.features import MEANING
from textbayes.learners.dense.linear_heads import ridge_head
from textbayes.training.em_runs import EMProblem, Search
from textbayes.training.meaning.dense_problem import USUAL_WORD_SHARE

_PLAIN_WORDS, _SCARCE_LABELS, _BLIND_VECTORS = 3.0, 10.0, 20.0
_FEWEST_A_CLASS, _MOST_ROWS = 10, 4000
"""The documents on which the vectors are asked to find the classes that the words found."""


def expected_word_share(search: Search, em: EMProblem) -> float:
    """The words' share before any evidence.

    The runs of EM agree where the classes are plain from the words. That counts for more if the vectors have few
    labels to go by, and for most if they can't see those classes, as when the encoder is for another language.
    """
    n_classes, n_labels = em.corpus.holdout.n_classes, len(em.corpus.holdout.learned)
    runs = np.concatenate(search.responsibilities)
    agreement = float(np.mean([_kappa(*pair, n_classes) for pair in combinations(runs.argmax(axis=2), 2)]))
    share = USUAL_WORD_SHARE
    if n_labels:
        share += _PLAIN_WORDS * agreement**8 + _SCARCE_LABELS * agreement**2 / n_labels

    answers = runs[:, -_MOST_ROWS:].mean(axis=0).argmax(axis=1)
    if len(answers) >= _FEWEST_A_CLASS * n_classes:
        vectors = em.corpus.dense[MEANING][em.rows[: runs.shape[1]][-_MOST_ROWS:]]
        head = ridge_head(vectors[::2], np.eye(n_classes, dtype=np.float32)[answers[::2]], penalty=3)
        seen = _kappa(head.scores(vectors[1::2]).argmax(axis=1), answers[1::2], n_classes)
        share += _BLIND_VECTORS * max(agreement / 3 - seen, 0)
    return share


def _kappa(one: np.ndarray, other: np.ndarray, n_classes: int) -> float:
    """Cohen's kappa, which is how far two sets of answers agree beyond chance, or 0 if they don't."""
    chance = float(np.bincount(one, minlength=n_classes) @ np.bincount(other, minlength=n_classes)) / len(one) ** 2
    return max(float(np.mean(one == other) - chance) / max(1 - chance, 1e-9), 0.0)
