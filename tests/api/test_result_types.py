"""Every public result has the same face, whatever its labels and texts."""

import functools
import json
import pickle
from datetime import date

import numpy as np
import pandas as pd
import pytest
from selectolax.lexbor import LexborHTMLParser

import textbayes as tb
from tests.tickets import topical, write_csv
from textbayes.results import Result, TableResult

MARKUP = "<script>x</script>"
LABELS = {"markup": (MARKUP, "<b>"), "numpy": (np.int64(3), np.int64(4)), "dates": (date(2020, 1, 1), date(2021, 1, 1))}


@functools.cache
def data(kind):
    """Texts under an index that isn't their position, their labels with two that are wrong, and a model of them."""
    labels = list(LABELS[kind] * 100)
    texts = pd.Series([f"{text} & <b" for text in topical([0, 1] * 100, signal=0.6)], [f"r{i}" for i in range(200)])
    labels[10], labels[11] = labels[11], labels[10]
    return texts, labels, tb.TextClassifier("multinomial").fit(texts, labels)


def results(kind, folder):
    texts, labels, model = data(kind)
    numbers = np.arange(200) % 2
    regressor = tb.TextRegressor().fit(texts, numbers)
    path = write_csv(folder / "d.csv", text=texts, label=labels)
    lists = [
        model.classify(texts, top=2),
        model.explain(texts),
        regressor.explain(texts),
        tb.suggest(texts, model=model),
    ]
    return [
        *lists,
        *(found[0] for found in lists),
        tb.evaluate(model, texts, labels),
        tb.evaluate(regressor, texts, numbers),
        tb.audit(texts, labels),
        tb.inspect(model),
        tb.inspect(regressor),
        tb.train_files(path, method="multinomial"),
        tb.classify_files(model, path, explain=True),
    ]


@pytest.mark.parametrize("kind", LABELS)
def test_every_result_is_exported_brief_and_plain(kind, tmp_path):
    for result in results(kind, tmp_path):
        name = type(result).__name__
        assert isinstance(result, Result) and getattr(tb, name) is type(result)
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict() != {}, name
        assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict(), name
        assert len(repr(result)) < 900, name
        page = result._repr_html_()
        assert len(page) < 30_000 and LexborHTMLParser(page).css("td") and "<script" not in page and "<b" not in page
        if isinstance(result, TableResult):
            assert len(result.to_frame()) > 0, name


def test_frames_have_the_index_of_the_input():
    texts, labels, model = data("markup")
    assert model.classify(texts).to_frame()["label"].equals(pd.Series(model.predict(texts).tolist(), texts.index))
    assert model.explain(texts)[5:7].to_frame().index.tolist() == ["r5", "r6"]
    assert tb.TextRegressor().fit(texts, range(200)).explain(texts).to_frame().index.equals(texts.index)
    assert set(tb.audit(texts, labels).to_frame().index[:2]) == {"r10", "r11"}
    suggested = tb.suggest(texts, n=5).to_frame()
    assert suggested["text"].tolist() == texts[suggested.index].tolist()
    assert model.classify(texts.tolist()).to_frame().index.tolist() == list(range(200))
    assert model.classify([]).to_frame().columns.tolist() == ["label", "probability", "flag", "best_guess"]
