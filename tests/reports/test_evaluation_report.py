import numpy as np
import pytest

import textbayes as tb
from tests.tickets import TEXTBOOK, corpus_b, topical
from textbayes.reports.evaluation_report import MOST_DRAWN


def opened(browser, tmp_path, result, **size):
    result.save_report(tmp_path / "page.html")
    browser.open(tmp_path / "page.html", **size)
    assert browser.problems() == []


@pytest.mark.parametrize(("classes", "width"), [(2, 1280), (77, 1280), (77, 400), (150, 1280)])
def test_the_page_shows_everything_and_fits(browser, tmp_path, classes, width):
    labels = [f"a_rather_long_name_for_the_class_number_{i % classes}" for i in range(1500)]
    model = tb.TextClassifier(**TEXTBOOK).fit(topical(labels, 0, 0.2), labels)
    result = tb.evaluate(model, topical(labels, 1, 0.2), labels)
    opened(browser, tmp_path, result, width=width)
    assert browser.texts("#accuracy") == [f"{result.accuracy:.1%}"]
    assert len(browser.texts("#matrix svg > text")) == 2 * min(classes, MOST_DRAWN)
    assert classes > MOST_DRAWN or len(browser.texts(".cell")) == len(result.cells)
    assert len(browser.texts("#reliability circle")) == len(result.reliability)
    assert len(browser.texts("#classes tr")) == classes + 1
    assert browser.texts(".document") == [mistake.text for mistake in result.mistakes]
    assert browser.evaluate("document.querySelector('#coverage polyline').points.length") > 10
    assert browser.evaluate("document.documentElement.scrollWidth") <= width


def test_words_are_coloured_by_the_side_they_take(browser, tmp_path):
    opened(browser, tmp_path, tb.evaluate(corpus_b(), ["Red, red and green", "red blue"], ["Z", "new"]))
    assert browser.texts(".document mark.misled") == ["Red", "red", "red"]
    assert browser.texts(".document mark.true") == ["green", "blue"]


def test_a_long_document_is_cut_to_its_weightiest_part(browser, tmp_path):
    opened(browser, tmp_path, tb.evaluate(corpus_b(), ["filler " * 900 + "red " + "filler " * 900], ["Z"]))
    (shown,) = browser.texts(".document")
    assert len(shown) < 1000 and browser.texts(".document mark") == ["red"]
    assert "filler filler red filler filler" in shown


def test_a_perfect_result_has_a_page(browser, tmp_path):
    opened(browser, tmp_path, tb.evaluate(corpus_b(), ["red " * 99], ["A"]))
    assert "There were none." in browser.texts("#mistakes p")


def test_markup_stays_text(browser, tmp_path):
    names = ["<img src=x onerror=\"document.title='ran'\">", "</title></svg><script>document.title='ran'</script>"]
    model = tb.TextClassifier(html=False, **TEXTBOOK).fit(["red", "blue"], names)
    texts = [f"red {names[1]}", f"blue {names[0]} \x1b\u202e"]
    opened(browser, tmp_path, tb.evaluate(model, texts, np.array(names[::-1])))
    assert browser.evaluate("document.querySelectorAll('img, script').length") == 0
    assert set(browser.texts("article b")) == set(names)
    assert set(browser.texts(".document")) == {texts[0], f"blue {names[0]} \\x1b\\u202e"}
