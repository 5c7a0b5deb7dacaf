import numpy as np
import pytest

import textbayes as tb

EVERYDAY = [f"common{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]


def requests(n_classes, each, seed, own=2):
    """Short texts in everyday words, with `own` words of their class."""
    random = np.random.default_rng(seed)
    labels = list(range(n_classes)) * each
    marks = [[f"k{label}x{word}" for word in random.integers(6, size=own)] for label in labels]
    return [" ".join([*mark, *random.choice(EVERYDAY, 8 - own)]) for mark in marks], labels


def flagged(model, texts):
    return np.mean([answer.flag == "unlike every class" for answer in model.classify(texts)])


@pytest.mark.parametrize("labelled", [60, 720])
def test_among_many_classes_a_text_that_none_claims_is_flagged(labelled, tmp_path):
    texts, labels = requests(12, 60, seed=0)
    labels[labelled:] = [None] * (len(labels) - labelled)
    tb.TextClassifier(char_ngrams=None).fit(texts, labels).save(tmp_path / "m.tbm")
    model = tb.load(tmp_path / "m.tbm")
    assert flagged(model, requests(12, 10, seed=1, own=0)[0]) > 0.9
    assert flagged(model, requests(12, 100, seed=2)[0]) < 0.05


def test_among_few_classes_an_unsure_answer_is_not_strange():
    model = tb.TextClassifier(char_ngrams=None).fit(*requests(2, 200, seed=0))
    assert flagged(model, requests(2, 50, seed=1, own=0)[0]) < 0.05
