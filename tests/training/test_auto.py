import csv
from pathlib import Path

import numpy as np
import pytest

import textbayes as tb

with (Path(__file__).parents[2] / "corpora/tickets_train.csv").open(encoding="utf-8") as file:
    TEXTS, LABELS = map(list, zip(*((row["text"], row["label"]) for row in csv.DictReader(file)), strict=True))


def probabilities(*data):
    return tb.TextClassifier().fit(*data).predict_proba(TEXTS)


def test_the_order_of_the_documents_does_not_matter():
    assert probabilities(TEXTS[::-1], LABELS[::-1]) == pytest.approx(probabilities(TEXTS, LABELS), abs=2e-3)


def test_a_weight_is_so_many_copies():
    weights = np.arange(200) % 3 + 1
    copies = probabilities(np.repeat(TEXTS, weights), np.repeat(LABELS, weights))
    assert probabilities(TEXTS, LABELS, weights) == pytest.approx(copies, abs=2e-3)


def test_copies_that_differ_in_a_number_do_not_flatter_the_estimate():
    numbered = [f"Ticket {number}: {text}" for number, text in enumerate(TEXTS * 3)]
    plain, padded = tb.TextClassifier().fit(TEXTS, LABELS), tb.TextClassifier().fit(numbered, LABELS * 3)
    assert padded.estimate_["accuracy"] == pytest.approx(plain.estimate_["accuracy"], abs=0.06)


def test_classes_written_on_a_form_are_not_taken_for_copies():
    forms = {"disk": "Alert {}: the disk on host is nearly full", "login": "Alert {}: a failed login on host"}
    texts, labels = zip(*((form.format(n), label) for label, form in forms.items() for n in range(30)), strict=True)
    assert tb.TextClassifier().fit(texts, labels).estimate_["accuracy"] > 0.98
