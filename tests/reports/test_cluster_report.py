import json

import numpy as np
import pytest

import textbayes as tb
from tests.tickets import CORPORA
from textbayes.reports.cluster_report import _names

JAGUAR = json.loads((CORPORA / "jaguar.json").read_text())


@pytest.fixture
def show(browser, tmp_path):
    def open_page(found):
        found.save_report(tmp_path / "page.html")
        browser.open(tmp_path / "page.html")
        return browser

    return open_page


def type_filter(page, text):
    page.evaluate(f"filter.value = {json.dumps(text)}; filter.dispatchEvent(new Event('input'))")


def test_shows_every_group_entry_and_dot(show):
    found = tb.cluster(JAGUAR)
    page = show(found)
    assert page.texts(".label") == [*(cluster.label for cluster in found.clusters), "Other"]
    assert len(page.texts(".result")) == len(page.texts("circle")) == 41
    assert page.texts(".copies summary") == ["1 near-duplicate"]
    assert page.problems() == []


def test_the_filter_narrows_results_groups_and_map_and_can_be_cleared(show):
    page = show(tb.cluster(JAGUAR))
    counts = page.texts("nav button")
    type_filter(page, "OFFSET scale")
    assert sorted(page.texts(".title")) == ["Fender Jaguar electric guitar", "Jaguar or Jazzmaster?"]
    assert page.texts("nav button") == ["Fender 2"]
    assert len(page.texts("circle:not(.dim)")) == 2
    type_filter(page, "zzz")
    assert page.texts("#nothing") == ["No result matches the filter."]
    type_filter(page, "")
    assert page.texts("nav button") == counts
    assert page.problems() == []


def test_a_dot_leads_to_its_result(show):
    page = show(tb.cluster(JAGUAR))
    page.evaluate("document.querySelector('circle[data-result=\"5\"]').dispatchEvent(new Event('click'))")
    assert page.texts(".chosen > .title") == [JAGUAR["results"][5]["title"]]


def test_text_stays_text_and_only_web_addresses_are_links(show):
    title, query = '<video src=x onerror="window.ran = 1"> "quoted"', "</title><script>window.ran = 1</script>"
    links = ['https://example.com/?a=1&b="2"', "HTTP://example.com/"]
    others = [
        "javascript:window.ran = 1",
        " javascript:1//https://example.com",
        "data:text/html,x",
        "//example.com",
        "a.html",
    ]
    results = [
        {"title": title, "snippet": f"a{i} b{i} c{i} d{i} e{i} < f", "url": url} for i, url in enumerate(links + others)
    ]
    page = show(tb.cluster(results, query))
    assert page.texts(".title") == [title] * 7
    assert query in page.texts("h1")[0]
    assert sorted(page.evaluate("[...document.links].map(a => a.getAttribute('href'))")) == sorted(links)
    assert page.evaluate("[window.ran, document.querySelector('video')]") == [None, None]
    assert page.problems() == []


def test_a_large_directory_starts_folded_and_lists_each_result_once(show):
    texts = [f"t{i % 3} u{i % 3} s{i % 9} v{i % 9} n{i} x{i % 3}y{i % 7} m{i}" for i in range(700)]
    page = show(tb.cluster(texts, clusters=3, depth=2))
    assert (len(page.texts(".label")), page.texts(".result"), len(page.texts("circle"))) == (3, [], 600)
    assert page.evaluate("document.querySelectorAll('.result').length") == 700
    type_filter(page, "n699")
    assert page.texts(".title") == [texts[699]]
    assert len(page.texts(".label")) == 2


def test_names_keep_off_the_dots_of_small_groups_that_lie_together():
    places = np.array([[80, 200], [90, 201], [100, 192], [110, 190], [95, 215], [104, 216]], float)
    names = _names(["Mayan Jungle", "tactical support aircraft", "cat"], places, np.repeat([0, 1, 2], 2))
    assert len(names) == 3
    for name in names:
        assert not any(abs(x - name["x"]) < name["half"] + 4 and -13 < y - name["y"] < 6 for x, y in places)
