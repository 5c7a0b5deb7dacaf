import numpy as np
import pytest

import textbayes as tb
from tests.topics import first_labels, topic_corpus
from textbayes.analysis.suggest import representatives
from textbayes.learners.svd import unit_rows

TEXTS, LABELS = topic_corpus([90, 60, 30, 20])


def test_before_any_model_every_topic_is_covered():
    found = tb.suggest(TEXTS, n=6)
    assert {LABELS[each.position] for each in found} == set(LABELS)
    assert [(each.text, each.guess) for each in found] == [(TEXTS[each.position], None) for each in found]


def test_a_topic_that_has_no_label_yet_comes_first():
    labels = first_labels(LABELS, [8, 0, 8, 8])
    (fitted,), (given,) = (
        tb.suggest(TEXTS, labels, model=m, n=1) for m in (None, tb.TextClassifier().fit(TEXTS, labels))
    )
    assert fitted == given
    assert LABELS[fitted.position] == "c1"


def test_a_model_alone_steers_to_where_it_is_unsure():
    known = LABELS != "c3"
    model = tb.TextClassifier().fit([text for text, keep in zip(TEXTS, known, strict=True) if keep], LABELS[known])
    assert LABELS[tb.suggest(TEXTS, model=model, n=1)[0].position] == "c3"


def test_copies_labelled_texts_and_empty_ones_never_come_up(caplog):
    found = tb.suggest(["a b", "A b!", "", "?", "c d", "e", "c d"], ["x", *[None] * 6], n=5)
    assert sorted(each.position for each in found) == [4, 5]
    assert "Only 2 different texts" in caplog.text


@pytest.mark.parametrize(
    ("texts", "labels", "n"), [([], None, 1), (["a"], ["x"], 1), (["a"], None, 0), (["a"], None, 1.5)]
)
def test_nothing_to_suggest_or_a_bad_count_is_refused(texts, labels, n):
    with pytest.raises(tb.TextBayesError):
        tb.suggest(texts, labels, n=n)


@pytest.mark.parametrize("taken", [0, 40])
def test_the_lazy_search_makes_the_choices_of_the_full_one(taken):
    random = np.random.default_rng(taken)
    points, needs = unit_rows(random.normal(size=(150 + taken, 8))), random.random(150)
    likeness, expected = np.maximum(points @ points[:150].T, 0) ** 2, list(range(150, 150 + taken))
    for _ in range(12):
        expected.append(max(range(150), key=lambda row: likeness[[*expected, row]].max(axis=0) @ needs))
    assert representatives(points[:150], needs, points[150:], 12).tolist() == expected[taken:]


def test_every_point_is_chosen_once_when_nothing_is_left_to_gain():
    assert sorted(representatives(np.zeros((4, 0)), np.ones(4), np.zeros((0, 0)), 9)) == [0, 1, 2, 3]
