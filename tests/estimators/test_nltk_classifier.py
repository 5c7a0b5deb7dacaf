import nltk
import numpy as np
import pytest

import textbayes as tb
from tests.tickets import TEXTBOOK, corpus_b, fitted, tickets


def test_nltk_measures_a_fitted_model():
    texts, labels = tickets("test")
    classifier = tb.NLTKClassifier(fitted())
    assert isinstance(classifier, nltk.classify.ClassifierI)
    assert nltk.classify.accuracy(classifier, list(zip(texts, labels, strict=True))) == fitted().score(texts, labels)


@pytest.mark.parametrize(
    "document", ["red", ["Red"], {"red": True, "green": False, "blue": None}, nltk.FreqDist(["red"])]
)
def test_every_form_of_document_gives_the_same_answer(document):
    classifier = tb.NLTKClassifier(corpus_b())
    assert (classifier.labels(), classifier.classify(document)) == (["A", "Z"], "A")
    assert classifier.prob_classify(document).prob("A") == pytest.approx(40 / 47)


def test_counts_in_feature_dictionaries():
    pairs = [({"has(red)": 2, "has(blue)": 1}, "A"), ({"has(red)": 1}, "A"), ({"has(blue)": 1, "has(green)": 1}, "Z")]
    classifier = tb.NLTKClassifier.train(pairs, **TEXTBOOK)
    assert classifier.prob_classify({"has(red)": True}).prob("A") == pytest.approx(40 / 47)


def test_a_value_belongs_to_its_feature():
    pairs = [({"first": "a", "last": "k"}, "m"), ({"first": "k", "last": "a"}, "f")]
    classifier = tb.NLTKClassifier.train(pairs)
    assert classifier.classify_many([{"last": "a"}, {"first": "a"}]) == ["f", "m"]


def test_a_measurement_is_refused():
    with pytest.raises(tb.TextBayesError, match="no count"):
        tb.NLTKClassifier(corpus_b()).classify({"ratio": 0.4})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"shape": "Xxx"}, {"shape": "xxx"}),
        ({"Word": True}, {"word": True}),
        ({"first": "北", "last": "京"}, {"first": "京", "last": "北"}),
        ({"w": "北京"}, {"w": "京北"}),
        ({"w": "ß"}, {"w": "ss"}),
        ({"w": "²"}, {"w": "2"}),
        ({"w": "!"}, {"w": "?"}),
        ({"w": "x" * 300 + "a"}, {"w": "x" * 300 + "b"}),
        ({"a=b": True}, {"a": "b"}),
        ({"n": "2"}, {"n": 2}),
        ({("a", "b"): True}, {("b", "a"): True}),
        ({"seen": np.True_}, {"seen": np.False_}),
        ({"length": 3}, {"length": 7}),
    ],
)
def test_features_that_nltk_tells_apart_are_told_apart(first, second):
    pairs = [(first, "one"), (second, "two")] * 5
    assert nltk.classify.accuracy(nltk.NaiveBayesClassifier.train(pairs), pairs) == 1
    assert nltk.classify.accuracy(tb.NLTKClassifier.train(pairs), pairs) == 1


def test_numpy_values_equal_pythons_and_survive_saving(tmp_path):
    pairs = [({"A": np.True_, "w": np.str_("X")}, "one"), ({"a": np.True_, "w": np.str_("x")}, "two")] * 5
    tb.NLTKClassifier.train(pairs, stem="english").model.save(tmp_path / "m.tbm")
    loaded = tb.NLTKClassifier(tb.load(tmp_path / "m.tbm"))
    assert loaded.classify_many([{"A": True}, {"a": True}, {"w": "X"}, {"w": "x"}]) == ["one", "two"] * 2
