import random

import numpy as np
import pytest

from tests.tickets import forms, tickets
from textbayes.text.resemblance import family_heads
from textbayes.text.wording import Wording

TEXTS = tickets("train")[0]


def heads(texts):
    return family_heads(Wording.of(texts))


def test_the_forms_of_a_text_are_one_family_and_no_other_text_joins_it():
    found = heads([form for number, text in enumerate(TEXTS) for form in forms(text, number)]).reshape(len(TEXTS), -1)
    assert (found == found[:, :1]).all()
    assert len(set(found[:, 0])) == len(set(heads(TEXTS))) >= 0.98 * len(TEXTS)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Order 48213 has not arrived", "Order 90417 has not arrived", True),
        ("Where is my new card?", "Dear Ms Okafor,\nwhere is my new card?\nRegards, Tomas", True),
        ("我的新卡什么时候能到", "您好，我的新卡什么时候能到？谢谢", True),
        ("What is the capital of Peru?", "What is the capital of Chad?", False),
        ("Hello, what is the capital of Peru? Thanks", "Hello, what is the capital of Chad? Thanks", False),
        ("How do I freeze my card in the app?", "How do I order my card in the app?", False),
        ("sony cyber shot wx350 digital camera", "sony cyber shot wx220 digital camera", False),
        ("error 404", "error 500", False),
        ("", "?", False),
    ],
)
def test_pairs(one, other, same):
    found = heads([one, other, *TEXTS])
    assert (found[0] == found[1]) == same


def test_a_shared_disclaimer_joins_nothing():
    disclaimer = " This message is confidential, and is meant only for the person to whom it is addressed." * 2
    assert len(set(heads([text + disclaimer for text in TEXTS]))) >= 0.98 * len(TEXTS)


def test_a_long_text_may_differ_in_a_few_words_but_not_in_half():
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefgh", k=6)) for _ in range(600)]
    edited = ["edit" if place % 40 == 7 else word for place, word in enumerate(words[:400])]
    found = heads([" ".join(each) for each in (words[:400], edited, words[200:])])
    assert found[0] == found[1] != found[2]


def test_the_order_of_the_texts_does_not_matter():
    texts = np.array([form for number, text in enumerate(TEXTS[:40]) for form in forms(text, number)])
    order = np.random.default_rng(0).permutation(len(texts))
    found, shuffled = heads(texts.tolist())[order], heads(texts[order].tolist())
    assert ((found[:, None] == found) == (shuffled[:, None] == shuffled)).all()
