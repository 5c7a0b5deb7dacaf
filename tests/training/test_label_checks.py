import pytest

from textbayes.training.label_checks import combinations_of_labels, look_alikes


@pytest.mark.parametrize(
    "pair",
    [
        ("billing", "biling"), ("billing", "billign"), ("billing", "bylling"), ("Refund", "refunds"), ("spam", "spma"),
        ("tech support", "tech_support"), ("e-mail", "email"), ("café", "cafe"), ("pos", "positive"), ("ok", "OK."),
    ],
)  # fmt: skip
def test_slips_look_alike(pair):
    assert look_alikes([*pair, "other"]) == [(0, 1)]


@pytest.mark.parametrize(
    "labels",
    [
        ["1", "-1", "11"], ["1.5", "15"], ["C", "C++", "C#"], ["cpi", "ipi", "wpi"], ["plan a", "plan b"],
        ["male", "female"], ["level 1", "level 2", "level 12"], ["card", "card_arrival"], ["spam", "not spam"],
        ["体育新闻", "教育新闻"], ["A-", "A"],
    ],
)  # fmt: skip
def test_distinct_names_do_not(labels):
    assert look_alikes(labels) == []


@pytest.mark.parametrize("cell", ["a, bb", "bb;a", "a|new", "a/bb", "a and bb", "a bb", "['a', 'bb']"])
def test_a_list_of_labels_is_found(cell):
    assert combinations_of_labels(["a", "bb", cell]) == [2]


def test_lists_are_found_where_no_part_is_a_class():
    assert combinations_of_labels(["drama, war", "drama, crime", "comedy"]) == [0, 1]


def test_names_with_separators_are_not_lists():
    assert combinations_of_labels(["Food, drink", "Sci/Tech", "comp/mac", "comp/pc", "R&D", "spam", "not spam"]) == []


def test_paths_with_commas_are_not_lists():
    assert combinations_of_labels(["Home > Arts, Crafts > Glue", "Home > Arts, Crafts > Paint"]) == []
