import numpy as np
import pytest

import textbayes as tb
from tests.tickets import topical
from textbayes.learners import holdout


def clean(documents=300):
    labels = ["billing", "shipping", "returns"] * (documents // 3)
    return topical(labels, signal=0.6), labels


def serious(found):
    return [finding.kind for finding in found.findings if finding.serious]


def test_clean_data_has_no_findings():
    assert "Nothing to report." in str(tb.audit(*clean()))


def test_flipped_labels_are_the_top_suspects():
    texts, labels = clean()
    labels[0] = None
    for row in 6, 30, 150:
        labels[row] = "returns"
    found = tb.audit([*texts, texts[30]], [*labels, "returns"])
    assert {suspect["position"] for suspect in found.suspects[:4]} == {6, 30, 150, 300}
    assert {(suspect["label"], suspect["likely"]) for suspect in found.suspects[:4]} == {("returns", "billing")}


def test_every_label_is_checked_when_training_holds_out_only_a_sample(monkeypatch):
    monkeypatch.setattr(holdout, "MOST_HELD_OUT_SCORES", 1)
    texts, labels = clean(3000)
    flipped = range(0, 3000, 150)
    for row in flipped:
        labels[row] = "returns"
    assert {suspect["position"] for suspect in tb.audit(texts, labels).suspects[:20]} == set(flipped)


def test_copies_and_their_conflicts():
    texts, labels = clean()
    found = tb.audit([*texts, texts[4].upper() + "!", texts[3], "", "?!"], [*labels, labels[4], "returns", *labels[:2]])
    assert found["duplicates"] == [[3, 301], [4, 300]]
    assert found["conflicts"] == [{"positions": [3, 301], "labels": ["billing", "returns"]}]
    assert found["wordless"] == [302, 303]
    assert "conflicts" in serious(found) and "duplicates" not in serious(found)


def test_overlap_with_test_texts():
    texts, labels = clean()
    found = tb.audit(texts, labels, test=["new", texts[7], ""])
    assert found["overlap"] == [{"position": 7, "test_position": 1}]


def test_slips_in_labels(caplog):
    texts, labels = clean()
    labels[3], labels[6], labels[9] = "biling", "billing, returns", "Billing"
    found = tb.audit(texts, labels)
    assert {"labels": ["biling", "billing"], "position": 3} in found["look_alike_labels"]
    assert "'Billing' (1) into 'billing'" in caplog.text
    assert found["several_labels"] == [{"label": "billing, returns", "position": 6}]
    assert {item["position"] for item in found["tiny_classes"]} == {3, 6}
    assert {"tiny_classes", "look_alike_labels", "several_labels"} <= set(serious(found))


def test_a_few_labels_for_every_class_are_no_alarm():
    found = tb.audit(*clean(9))
    assert len(found["tiny_classes"]) == 3 and "tiny_classes" not in serious(found)


def test_a_tag_that_leaks_the_label():
    texts, labels = clean()
    tagged = [
        f"Queue: {'fin' if label == 'billing' else 'ops'} {text}" for text, label in zip(texts, labels, strict=True)
    ]
    found = tb.audit(tagged, labels)
    assert found["leaks"] == [{"word": "fin", "label": "billing", "coverage": 1, "precision": 1}]
    assert serious(found) == ["leaks"]


def test_a_word_in_every_text_is_no_leak_at_100_to_1():
    labels = ["ham"] * 500 + ["spam"] * 5
    assert tb.audit([f"hello {text}" for text in topical(labels)], labels)["leaks"] == []


@pytest.mark.parametrize("labels", [["a", "a", "a"], ["a", "b", "c"], np.array([1, 1, 2])])
def test_data_too_poor_to_train_on_is_still_audited(labels):
    assert tb.audit(["one", "one", "two"], labels)["duplicates"] == [[0, 1]]
