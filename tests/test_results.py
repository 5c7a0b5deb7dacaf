import copy
import json
import pickle
import subprocess
import sys
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pytest
from selectolax.lexbor import LexborHTMLParser

from textbayes import TextBayesError
from textbayes.results import Result, ResultList, TableResult, index_of


class Pair(NamedTuple):
    label: Any
    amount: float


class Pairs(ResultList[Pair]):
    _key = "pairs"
    _item_type = Pair


@dataclass(repr=False)
class Box(Result):
    value: Any
    _hidden: int = 0


@dataclass(repr=False)
class Grid(TableResult):
    values: np.ndarray

    def _columns(self):
        return dict(enumerate(self.values.T))


def pairs(count, index=None):
    return Pairs((Pair(f"c{i}", i / 2) for i in range(count)), index)


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        (np.int8(3), 3),
        (np.bool_(True), True),
        (np.str_("a"), "a"),
        (np.float32(0.5), 0.5),
        (np.array([[1.0, np.nan], [np.inf, 2.0]]), [[1.0, None], [None, 2.0]]),
        ({("a", 1): date(2020, 1, 2), np.int64(4): Decimal("1.5")}, {"('a', 1)": "2020-01-02", "4": "1.5"}),
        (pairs(1), [{"label": "c0", "amount": 0.0}]),
        (Box((1, None)), {"value": [1, None]}),
    ],
)
def test_to_dict_is_strict_json(value, plain):
    found = Box(value).to_dict()
    assert found == json.loads(json.dumps(found, allow_nan=False)) == {"value": plain}


def test_a_result_list_behaves_as_a_list():
    found, plain = pairs(4, pd.Index(list("wxyz"))), list(pairs(4))
    assert isinstance(found, list) and found == plain and plain == found
    assert (len(found), found[-1], found[1:3], found + plain) == (4, plain[-1], plain[1:3], plain * 2)
    assert found.to_dict()["pairs"][1] == {"label": "c1", "amount": 0.5}
    for again in pickle.loads(pickle.dumps(found)), copy.deepcopy(found), copy.copy(found):
        assert again == plain and list(again.to_frame().index) == list("wxyz")


def test_rows_keep_their_index_labels_through_slicing_and_sorting():
    found = pairs(4, index_of(pd.Series(range(4), index=list("wxyz"))))
    assert found[1::2].to_frame().label.to_dict() == {"x": "c1", "z": "c3"}
    found.sort(reverse=True)
    assert list(found.to_frame().label.items()) == [("z", "c3"), ("y", "c2"), ("x", "c1"), ("w", "c0")]
    assert index_of(["a"]) is None and index_of(np.arange(2)) is None


def test_frames_keep_their_columns_and_whole_numbers():
    assert list(Pairs().to_frame().columns) == ["label", "amount"]
    assert Pairs([Pair(2**60 + 1, 0), Pair(None, 0)]).to_frame().label[0] == 2**60 + 1


def test_a_frame_without_pandas_is_a_clear_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(TextBayesError, match="pip install pandas"):
        pairs(1).to_frame()


@pytest.mark.parametrize("result", [pairs(10_000), Box("x" * 10**6), Box([0] * 10**5), Grid(np.ones((500, 500)))])
def test_large_results_show_briefly(result):
    assert len(repr(result)) < 400
    assert len(result._repr_html_()) < 10_000


def test_users_text_stays_text_in_html():
    text = "<script>alert(1)</script> & <b>"
    for result in Pairs([Pair(text, 1)], pd.Index([text])), Box(text):
        page = LexborHTMLParser(result._repr_html_())
        assert not page.css("script, b") and text in [cell.text() for cell in page.css("td")]


def test_importing_results_loads_no_library():
    code = "import sys, textbayes.results; sys.exit(bool({'numpy', 'pandas', 'pyarrow'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
