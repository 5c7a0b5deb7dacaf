import numpy as np
import pytest
from scipy.special import softmax

from textbayes.learners.name_matching import name_strength, name_table
from textbayes.sparse import Rows


def drawn(slope, count=600, seed=0):
    """Scores, and labels from the model that `name_strength` assumes."""
    random = np.random.default_rng(seed)
    scores = random.random((count, 4)) ** 3
    return scores, np.array([random.choice(4, p=row) for row in softmax(slope * scores, axis=1)])


@pytest.mark.parametrize(("slope", "strength"), [(0, 0), (-4, 0), (2, 0.5), (4, 1), (8, 2)])
def test_strength_recovers_the_slope_behind_the_labels(slope, strength):
    assert name_strength(*drawn(slope)) == pytest.approx(strength, rel=0.2)


def test_labels_of_one_class_leave_the_prior():
    scores, _ = drawn(4)
    assert name_strength(scores, np.zeros(len(scores), int)) == name_strength(scores[:0], np.zeros(0, int)) > 0.5


def test_a_document_scores_only_for_the_names_that_it_shares_a_feature_with():
    names = Rows.from_dense(np.array([[1.0, 0, 0], [0, 1, 0], [0, 0, 0]]))
    documents = Rows.from_dense(np.eye(3) * [0.1, 0.1, 1])
    scores = name_table(names, documents).scores(documents)
    assert scores == pytest.approx(np.diag([1, 1, 0]), rel=0.1)


def test_a_name_with_one_stray_match_is_not_blown_up():
    documents = np.zeros((4000, 2))
    documents[0, 0] = documents[1, 1] = 0.3
    rows = Rows.from_dense(documents)
    assert name_table(Rows.from_dense(np.eye(2)), rows).scores(rows).max() < 2
