import numpy as np
import pandas as pd
import pytest

from textbayes import TextBayesError
from textbayes.text.class_names import class_texts, declared_classes


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("card_arrival", "card arrival"),
        ("CardArrival", "card arrival"),
        ("CARD-ARRIVAL", "card arrival"),
        ("comp.sys.mac", "comp sys mac"),
        ("ATMSupport", "atm support"),
        ("iPhone ATMs", "iphone atms"),
        ("rollover_401k", "rollover 401k"),
        ("Billing > Refunds", "billing refunds"),
        ("ÜberweisungÄndern", "überweisung ändern"),
        ("体育", "体育"),
    ],
)
def test_a_name_is_split_into_words(name, text):
    assert class_texts([name, "other"], {}) == [text, "other"]


@pytest.mark.parametrize(
    "codes",
    [[0, 1], [True, False], ["1", "2.5"], ["A", "I"], ["c07", "x9f"], ["LABEL_0", "LABEL_1"], ["class A", "class B"]],
)
def test_codes_say_nothing(codes):
    assert class_texts(codes, {}) == ["", ""]


def test_a_short_name_is_a_word_among_other_words():
    assert class_texts(["yes", "no"], {}) == ["", ""]
    assert class_texts(["yes", "w2", "tax", "pay day", "bill"], {})[:2] == ["yes", "w2"]


def test_a_description_follows_the_name_or_stands_for_a_code():
    assert class_texts(["late_fee", 3], {"late_fee": "Fines", 3: "Parcels"}) == ["late fee: Fines", "Parcels"]


@pytest.mark.parametrize("given", [["a", "b", "A"], np.array(["a", "b"]), pd.Series(["a", "b"]), {"a": None, "b": " "}])
def test_names_come_in_any_column(given):
    assert declared_classes(given) == {"a": "", "b": ""}


@pytest.mark.parametrize("given", ["billing", 3, ["a", None], ["a", ["b"]], {"a": ["word"]}, {"a": 1}])
def test_bad_classes_are_refused_with_an_example(given):
    with pytest.raises(TextBayesError, match="as in"):
        declared_classes(given)
