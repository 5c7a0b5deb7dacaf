import math

import pytest

from tests.tickets import corpus_b, fitted
from textbayes.training.methods import METHODS


def test_a_word_that_only_one_class_has_comes_first():
    assert corpus_b().top_words() == {
        "A": [("red", pytest.approx(math.log(20 / 7)))],
        "Z": [("green", pytest.approx(math.log(14 / 5))), ("blue", pytest.approx(math.log(7 / 5)))],
    }


@pytest.mark.parametrize("method", METHODS)
def test_every_method_names_whole_words(method):
    found = {label: [text for text, _ in terms] for label, terms in fitted(method=method).top_words(8).items()}
    assert {"invoice", "charged"} & set(found["billing"]) and "password" in found["account"]
    assert all(len(words) == 8 and "*" not in "".join(words) for words in found.values())


def test_a_phrase_does_not_repeat_a_word_of_the_list():
    words = [text for text, _ in fitted().top_words(30)["billing"]]
    assert [text for text in words if "card" in text.split()] == ["card"]
