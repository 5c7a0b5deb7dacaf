import numpy as np
import pytest

from textbayes import TextBayesError
from textbayes.text.seeds import mentions, seed_lists
from textbayes.text.tokens import scan

TOKENS = scan(["The World Cup, the world", "cup of tea and cups", "", "我喜欢绿茶", "a hockey world"])


def found(*seeds, labelled=()):
    """The documents that hold each class's seeds."""
    return [np.flatnonzero(column).tolist() for column in mentions(TOKENS, seeds, ["a", "b"], labelled).dense().T]


def test_phrases_match_in_any_case_and_never_across_documents():
    assert found(["world cup"], ["绿茶", "WORLD"]) == [[0], [0, 3, 4]]


def test_a_plural_counts_half_and_a_rare_seed_counts_more():
    amounts = mentions(TOKENS, [["cup"], ["tea"]], ["a", "b"], []).dense()
    assert amounts[:2] == pytest.approx(np.log1p([[1, 0], [1.5, 1]]) * np.log([6 / 2, 6 / 1]))


def test_a_seed_that_occurs_nowhere_gets_near_spellings(caplog):
    assert found(["hocky", "tea"], ["world", "?!", "cup world"])[0] == [1]
    assert "'hocky' of 'a' is in no document. Near spellings: hockey." in caplog.text
    assert "'?!'" in caplog.text
    assert "'cup world'" in caplog.text


@pytest.mark.parametrize("seeds", [["hocky"], []])
def test_a_class_without_a_usable_seed_is_an_error_unless_it_has_labels(seeds):
    with pytest.raises(TextBayesError, match="hockey.*'b' has no usable seed" if seeds else "'b' has no usable seed"):
        found(["tea"], seeds)
    assert found(["tea"], seeds, labelled=[1])[1] == []


def test_one_phrase_needs_no_list():
    assert seed_lists({"a": "world cup", 2: ("x", "x")}) == {"a": ["world cup"], 2: ["x"]}


@pytest.mark.parametrize("seeds", [["a", "b"], "a", {"a": 3}, {"a": [["x"]]}, {"a": {"x": 1}}, {"": "x"}, {None: "x"}])
def test_seeds_of_the_wrong_shape_are_refused(seeds):
    with pytest.raises(TextBayesError):
        seed_lists(seeds)
