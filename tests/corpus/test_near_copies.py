import re

import numpy as np
import pandas as pd
import pytest

import textbayes as tb
from tests.tickets import forms, tickets
from textbayes.corpus import reservoir
from textbayes.corpus.near_copies import families_of
from textbayes.text.tokens import fingerprints
from textbayes.text.wording import Wording

TEXTS, LABELS = tickets("train")
COPIES = [form for number, text in enumerate(TEXTS) for form in forms(text, number)]
COPY_LABELS = np.repeat(LABELS, 5).tolist()
NOISE = np.random.default_rng(0).permutation(np.arange(len(TEXTS)) % 2).repeat(5).tolist()
"""Labels that a model can only get right by having seen a near-copy."""


def families(texts, labels):
    return len(set(families_of(Wording.of(texts), fingerprints(texts), np.array(labels))))


@pytest.mark.parametrize("method", ["auto", "multinomial", "complement", "bernoulli", "tan", "boosted"])
def test_near_copies_do_not_vouch_for_each_other(method):
    assert tb.TextClassifier(method).fit(COPIES, NOISE).estimate_["accuracy"] < 0.62


@pytest.mark.parametrize("em", ["guarded", "basic"])
def test_nor_do_they_in_a_pool(em):
    pool = [f"Fwd: {text}" for text in [*TEXTS, *tickets("test")[0]]]
    model = tb.TextClassifier(em=em).fit(COPIES + pool, NOISE + [None] * len(pool))
    assert model.estimate_["accuracy"] < 0.62


def test_nor_in_folds():
    assert tb.cross_validate(tb.TextClassifier("multinomial"), COPIES, NOISE).accuracy < 0.62


@pytest.mark.parametrize("method", ["auto", "multinomial"])
def test_nor_from_outside_the_sample(method, monkeypatch):
    monkeypatch.setattr(reservoir, "SAMPLE_BYTES", 70_000)
    assert tb.TextClassifier(method).fit(COPIES, NOISE).estimate_["accuracy"] < 0.62


def test_a_regressions_intervals_cover_new_texts():
    rng = np.random.default_rng(0)
    model = tb.TextRegressor().fit(COPIES, rng.normal(size=len(TEXTS)).repeat(5))
    new = tickets("test")[0] * 10
    mean, deviation = model.predict(new, return_std=True)
    assert np.mean(np.abs(rng.normal(size=len(new)) - mean) < 1.645 * deviation) > 0.85


def test_a_few_texts_a_class_are_no_form():
    assert families(COPIES[:20], [0] * 10 + [1] * 10) == 4


def test_texts_whose_numbers_decide_their_class_are_no_copies():
    ratings = [f"Visit {visit}: I give this shop {visit % 5 + 1} stars" for visit in range(30)]
    assert families(ratings + TEXTS, [visit % 5 for visit in range(30)] + [0] * len(TEXTS)) > 25 + len(TEXTS)
    sizes = [f"{text} in size {size}" for text in TEXTS[:20] for size in (8, 10)]
    assert families(sizes, list(range(40))) == 40


def test_audit_lists_near_copies():
    found = tb.audit([*TEXTS, f"Re: {TEXTS[7]}"], [*LABELS, LABELS[7]])
    assert [7, len(TEXTS)] in found["near_copies"] and not found["duplicates"]


def test_train_checks_the_sample_of_large_data(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(reservoir, "SAMPLE_BYTES", 150_000)
    pd.DataFrame({"text": COPIES * 2, "label": COPY_LABELS * 2}).to_csv(tmp_path / "data.csv", index=False)
    tb.train_files(tmp_path / "data.csv", method="complement")
    assert "Near-copies: " in caplog.text and "in a sample of" in caplog.text
    repeats, documents = map(int, re.search(r"Duplicates: ([\d,]+) of ([\d,]+)", caplog.text.replace(",", "")).groups())
    assert documents == 2 * repeats
