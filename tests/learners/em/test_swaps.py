import numpy as np

from textbayes.learners.em.guarded import Guide
from textbayes.learners.em.mixture import Pool
from textbayes.learners.em.swaps import swap_chances
from textbayes.sparse import Rows

TOPICS = np.repeat(np.arange(3), 200)
AGREED = np.tile(np.eye(3, dtype=np.float32)[TOPICS], (4, 1, 1))


def chances(runs, labelled):
    """Each topic has 20 words of its own, and the rows `labelled` have the labels 0, 1 and 2."""
    random = np.random.default_rng(0)
    words = np.concatenate([20 * topic + np.sort(random.permutation(20)[:5]) for topic in TOPICS])
    pool = Pool(Rows(np.arange(0, len(words) + 1, 5), words.astype(np.int32), np.full(len(words), 0.45), 60))
    labels = np.full(len(TOPICS), -1)
    labels[labelled] = 0, 1, 2
    return swap_chances(pool, Guide(labels, np.ones(len(TOPICS)), np.zeros((len(TOPICS), 3))), runs, AGREED[0])


def test_topics_that_all_runs_find_and_that_hold_their_labels_are_believed():
    assert chances(AGREED, [0, 200, 400]).max() < 0.1


def test_a_run_that_swaps_two_topics_casts_most_doubt_on_those():
    runs = AGREED.copy()
    runs[0] = runs[0][:, [1, 0, 2]]
    first, second, third = chances(runs, [0, 200, 400])
    assert min(first, second) > third + 0.1 and third > 0.1


def test_a_topic_that_disowns_its_label_is_doubted():
    first, second, third = chances(AGREED, [0, 200, 201])
    assert third > 0.5 and max(first, second) < 0.1
