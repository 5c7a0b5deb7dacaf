from itertools import pairwise

import numpy as np

from textbayes.text.duplicates import originals
from textbayes.text.tokens import scan


def find(texts):
    return originals(scan(texts, punctuation=True)).tolist()


def jaccard(first, second):
    a, b = (set(pairwise(["", *text.split()])) for text in (first, second))
    return len(a & b) / len(a | b)


def test_case_and_punctuation_make_no_difference_but_order_does():
    assert find(["dog bites man", "Dog bites man!", "man bites dog", "dog"]) == [0, 0, 2, 3]


def test_texts_without_words_are_not_copies():
    assert find(["", "", "?!", "?!"]) == [0, 1, 2, 3]
    assert find([]) == []


def test_agrees_with_exact_resemblance_away_from_the_threshold():
    rng = np.random.default_rng(0)
    words = rng.integers(5000, size=(600, 60))
    edited = np.where(rng.random(words.shape) < np.linspace(0, 0.3, 600)[:, None], 5000 + words, words)
    texts = [" ".join(f"w{word}" for word in row) for row in (*words, *edited)]
    found = np.array(find(texts))
    resemblance = np.array(list(map(jaccard, texts[:600], texts[600:])))
    merged = found[600:] == np.arange(600)
    assert (found[:600] == np.arange(600)).all()
    assert merged[resemblance > 0.82].all()
    assert not merged[resemblance < 0.56].any()


def test_a_chain_of_edits_does_not_join_its_ends():
    texts = [" ".join(f"w{word}" for word in range(start, start + 50)) for start in range(0, 60, 2)]
    found = find(texts)
    assert found[1] == 0
    assert all(jaccard(text, texts[original]) > 0.55 for text, original in zip(texts, found, strict=True))
