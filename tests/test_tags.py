import pytest

from textbayes.tags import held_labels, split_labels


@pytest.mark.parametrize(
    "cell",
    [
        "a,b",
        "a, b",
        "a;b",
        "a | b",
        "a#b",
        "a，b",
        "a, b, a,",
        '["a", "b"]',
        "['a', 'b']",
        ["a", ["b"]],
        {"a": 1, "b": 1},
    ],
)
def test_the_usual_ways_to_give_several_labels(cell):
    assert split_labels(cell) == ["a", "b"]


@pytest.mark.parametrize(
    "label", ["Home > Arts, Crafts > Glue", "Tools (hand, power)", "1,5", "C#", "#1", "[bug]", "Sci/Tech", "['open"]
)
def test_one_label_stays_whole(label):
    assert split_labels(label) == [label]


def test_commas_belong_to_labels_that_another_separator_parts():
    assert split_labels("Arts, Crafts; Toys") == split_labels(["Arts, Crafts", "Toys"]) == ["Arts, Crafts", "Toys"]


@pytest.mark.parametrize(
    ("cell", "labels"), [("a, b", ["a, b"]), ({"a": 0.3, "b": 0.6}, ["b"]), ({"a": 0}, []), ("[]", []), (None, [])]
)
def test_what_a_collection_holds(cell, labels):
    assert held_labels(cell) == labels
