import numpy as np
import pytest

import textbayes as tb
from tests.tickets import topical

QUICK = tb.TextClassifier("multinomial", ngrams=1)


@pytest.mark.parametrize("groups", [None, np.arange(600) // 7])
def test_duplicates_do_not_flatter_the_accuracy(groups):
    labels = ["a", "b"] * 100
    noise = topical(labels, signal=0, words=30)
    texts = noise + [text.upper() for text in noise] + [text + "!" for text in noise]
    found = tb.cross_validate(QUICK, texts, labels * 3, groups=groups)
    assert found.documents == 600 and found.accuracy < 0.6


def test_a_group_column_stops_authors_giving_the_label_away():
    authors = np.arange(400) % 40
    texts, labels = topical(authors, signal=0.6), authors % 2
    assert tb.cross_validate(QUICK, texts, labels).accuracy > 0.95
    assert tb.cross_validate(QUICK, texts, labels, groups=[f"author {a}" for a in authors]).accuracy < 0.65


def test_a_rare_class_is_learned_and_warned_of(caplog):
    texts, labels = ["red"] * 5 + ["blue"] * 5 + ["pink"], ["A"] * 5 + ["Z"] * 5 + ["M"]
    model = tb.TextClassifier().fit(texts, labels)
    probabilities = model.predict_proba(["red", "blue", "pink"])
    assert probabilities.shape == (3, 3) and (probabilities > 0).all()
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert model.predict(["pink"]).tolist() == ["M"]
    assert tb.cross_validate(model, texts, labels, folds=3).documents == 11
    assert "'M'" in caplog.text and "rare" in caplog.text


def test_a_class_that_a_fold_lacks_does_not_shift_the_others():
    texts, labels = [f"red {i}" for i in range(5)] + [f"blue x{i}" for i in range(5)] + ["pink"], [*"AAAAAZZZZZM"]
    found = tb.cross_validate(QUICK, texts, labels, folds=3)
    assert {scores.label: scores.recall for scores in found.classes} == {"A": 1, "M": 0, "Z": 1}


def test_unlabelled_documents_are_learned_from_but_not_tested():
    labels = ["a", "b"] * 40
    found = tb.cross_validate(QUICK, topical(labels, signal=0.6), labels[:60] + [None] * 20, folds=2)
    assert (found.documents, found.unlabelled, len(found.fold_accuracies)) == (60, 20, 2)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("aabb", {"folds": 5}, "no more than the 4 different labelled texts"),
        ("aabb", {"folds": 3, "groups": [1, 2, 1, 2]}, "no more than the 2 groups"),
        ("aabb", {"folds": 2, "groups": [1]}, "1 values in groups"),
        ("aaab", {"folds": 2}, "fewer than two classes are left"),
        ("abcd", {"folds": 2}, "4 of 4 labels occur only once"),
        ("aaaa", {"folds": 2}, "only one class"),
    ],
)
def test_impossible_folds_are_refused(labels, options, message):
    with pytest.raises(tb.TextBayesError, match=message):
        tb.cross_validate(QUICK, ["one", "two", "three", "four"], list(labels), **options)


def test_a_list_of_class_priors_serves_a_fold_that_lacks_a_class():
    texts, labels = topical(["a", "c"] * 10 + ["b"]), ["a", "c"] * 10 + ["b"]
    listed, named = (
        tb.cross_validate(tb.TextClassifier("multinomial", class_prior=prior), texts, labels, folds=3)
        for prior in ([1, 1, 500], {"a": 1, "b": 1, "c": 500})
    )
    assert str(listed) == str(named) and listed.fold_accuracies == named.fold_accuracies
