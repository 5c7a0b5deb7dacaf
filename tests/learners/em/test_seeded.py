import numpy as np

from textbayes.learners.em.mixture import Pool
from textbayes.learners.em.seeded import anchored_responsibilities
from textbayes.sparse import Rows


def test_stage_one_moves_a_document_that_uses_a_seed_in_another_sense():
    topics = np.r_[np.zeros(8, int), np.ones(8, int), 1, 1]
    mentions = np.eye(2)[np.r_[topics[:16], 0, 0]]
    mentions[-1] = 0
    shares = anchored_responsibilities(Pool(Rows.from_dense(np.eye(2)[topics].repeat(5, axis=1))), mentions)
    assert shares[:-1].argmax(axis=1).tolist() == topics[:-1].tolist()
    assert not shares[-1].any()
