import json

import numpy as np
import pytest
from sklearn import metrics

import textbayes as tb
from tests.tickets import TEXTBOOK, corpus_b, fitted, tickets
from textbayes.reports.terminal import table


def test_the_figures_are_those_of_scikit_learn():
    model, (texts, labels) = fitted(), tickets("test")
    labels = ["gifts" if i % 20 == 0 else label for i, label in enumerate(labels)]
    predicted, found = model.predict(texts), tb.evaluate(model, texts, labels)
    assert found.accuracy == pytest.approx(metrics.accuracy_score(labels, predicted))
    assert found.macro_f1 == pytest.approx(metrics.f1_score(labels, predicted, average="macro"))
    expected = metrics.precision_recall_fscore_support(labels, predicted, labels=found.labels, zero_division=0)
    assert np.array([scores[1:5] for scores in found.classes]) == pytest.approx(np.transpose(expected))
    matrix = metrics.confusion_matrix(labels, predicted, labels=found.labels)
    assert found.cells == {(t, p): matrix[t, p] for t, p in zip(*matrix.nonzero(), strict=True)}
    assert found.unseen == ["gifts"] and "never seen ('gifts'): 3." in str(found)


def test_calibration_and_coverage_follow_their_definitions():
    model, (texts, labels) = fitted(), tickets("test")
    confidence, right = model.predict_proba(texts).max(axis=1), model.predict(texts) == labels
    found, bins = tb.evaluate(model, texts, labels), (confidence * 10).astype(int)
    assert found.ece == pytest.approx(sum(abs((right - confidence)[bins == b].sum()) for b in range(10)) / 60)
    for least, coverage, precision in found.coverage_curve:
        assert (coverage, precision) == pytest.approx(((confidence >= least).mean(), right[confidence >= least].mean()))
    assert [mistake.position for mistake in found.mistakes] == [i for i in np.argsort(-confidence) if not right[i]]
    assert json.loads(json.dumps(found.to_dict()))["documents"] == 60


def test_by_hand():
    found = tb.evaluate(corpus_b(), ["red", "red", "green", "red"], ["A", "Z", "Z", None])
    assert (found.documents, found.unlabelled, found.accuracy, found.baseline) == (3, 1, 2 / 3, 2 / 3)
    assert found.ece == pytest.approx((2 * (40 / 47 - 1 / 2) + (1 - 7 / 12)) / 3)
    assert found.confusions == [("Z", "A", 1)]


@pytest.mark.parametrize(
    ("classes", "labels"),
    [
        (["Spam", "Ham"], [" spam", "HAM "]), ([1, 0], ["1", "0.0"]), ([2.0, 0.5], ["2", ".5"]), (["1", "0"], [1, 0]),
        ([True, False], ["TRUE", "0"]), (["1.0", "0.0"], [1, 0]),
        (["é", "e"], ["e\u0301", "E"]),
    ],
)  # fmt: skip
def test_labels_match_classes_whatever_their_type(classes, labels):
    model = tb.TextClassifier(**TEXTBOOK).fit(["red", "blue"] * 3, classes * 3)
    found = tb.evaluate(model, ["red", "blue"], labels)
    assert (found.accuracy, found.unseen) == (1, [])


def test_text_labels_are_not_read_as_numbers():
    model = tb.TextClassifier(**TEXTBOOK).fit(["red", "blue"], ["007", "1.10"])
    assert tb.evaluate(model, ["red", "red", "blue"], ["007", "7", "1.1"]).unseen == ["1.1", "7"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [(["x"], "None of the labels"), ([None], "No document has a label"), (["A", "Z"], "2 labels")],
)
def test_nothing_to_test_is_refused(labels, message):
    with pytest.raises(tb.TextBayesError, match=message):
        tb.evaluate(corpus_b(), ["red"], labels)


def test_an_unfitted_model_is_refused():
    with pytest.raises(tb.TextBayesError, match="fitted TextClassifier"):
        tb.evaluate(tb.TextClassifier(), ["red"], ["A"])


def test_tables_line_up_wide_characters():
    assert table(("class", "n"), [("体育", 10), ("e\u0301\x1b", 2)], "<>") == [
        "class   n",
        "体育   10",
        "e\u0301\\x1b   2",
    ]
