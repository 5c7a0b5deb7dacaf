import gzip
import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from textbayes.clustering.search_results import Results, read_results
from textbayes.datasets.records import ReadOptions
from textbayes.errors import TextBayesError

URL = "https://example.com/a"
RECORD = {"title": "Big cat", "snippet": "Hunts deer", "url": URL}
EXPECTED = ["Big cat"], ["Hunts deer"], [URL]


def columns(results):
    return results.titles, results.snippets, results.urls


class ClientResponse:
    """As Elasticsearch's client returns it: it can be indexed and iterated, but is no `Mapping`."""

    def __init__(self, body, attribute="body"):
        setattr(self, attribute, body)
        self._keys = list(body)

    def __iter__(self):
        return iter(self._keys)


HITS = {"took": 1, "timed_out": False, "hits": {"hits": [{"_source": RECORD}]}}


@pytest.mark.parametrize(
    "values",
    [
        ClientResponse(HITS),
        [ClientResponse(HITS)],
        ClientResponse({"response": {"docs": [RECORD]}}, "raw_response"),
        SimpleNamespace(to_dict=lambda: HITS),
        [RECORD],
        RECORD,
        iter([RECORD]),
        pd.DataFrame([RECORD]),
        pl.DataFrame([RECORD]),
        pa.Table.from_pylist([RECORD]),
        [{"Name": "Big cat", "Description": "Hunts deer", "Link": URL, "author_name": "Ann", "content_type": "html"}],
        [{"name": "Big cat", "snippet": "", "body": "Hunts deer", "displayUrl": "example.com", "href": URL}],
        [{"meta": {"title": "Big cat"}, "content_txt_en": ["Hunts deer"], "url_s": URL}],
        {"kind": "search", "items": [RECORD]},
        {"hits": {"total": {"value": 1}, "hits": [{"_index": "pages", "_id": "1", "_source": RECORD}]}},
        {
            "hits": {
                "hits": [
                    {"fields": {"title": ["Big cat"], "url": [URL]}, "highlight": {"body": ["<em>Hunts</em> deer"]}}
                ]
            }
        },
        {"hits": {"hits": [{"highlight": {"snippet": ["<em>deer</em>"]}, "_source": RECORD}]}},
        {
            "response": {"numFound": 1, "docs": [{"id": "7", "title": ["Big cat"], "url": URL}]},
            "highlighting": {"7": {"text": ["Hunts <em>deer</em>"]}},
        },
        {
            "results": [{"title": "Big cat", "content": "Hunts deer", "url": URL}],
            "infoboxes": [{"content": "a"}, {"content": "b"}],
        },
    ],
)
def test_the_usual_shapes(values):
    assert columns(Results.of(values)) == EXPECTED


@pytest.mark.parametrize(
    "values", [[], {"hits": {"hits": []}}, {"response": {"docs": []}}, {"query": "a", "results": []}]
)
def test_no_results(values):
    assert len(Results.of(values)) == 0


@pytest.mark.parametrize("kind", [list, tuple, pd.Series, pl.Series, pa.array, np.array])
def test_a_column_of_strings_with_a_gap(kind):
    assert Results.of(kind(["x < y", None])).texts() == ["x < y", ""]


def test_pages_of_a_response_are_joined_and_give_their_query():
    page = {"query": "jaguar", "results": [RECORD]}
    results = Results.of([page, page])
    assert (len(results), results.query) == (2, "jaguar")


@pytest.mark.parametrize(
    ("typed", "query"), [("title:jaguar", "jaguar"), ("{!edismax}big cat*", "big cat"), ("*:*", None)]
)
def test_solrs_query_loses_its_syntax(typed, query):
    assert Results.of({"responseHeader": {"params": {"q": typed}}, "response": {"docs": []}}).query == query


def test_highlighting_and_double_escapes_go_but_plain_text_stays():
    results = Results.of([{"title": "Cain &amp;amp; <b>Abel</b>", "snippet": "mail <a@b.c> if x < y"}])
    assert results.texts() == ["Cain & Abel\nmail <a@b.c> if x < y"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ("one text", "not one str"),
        (ClientResponse(HITS, "payload"), "not one ClientResponse"),
        (["a", 3], "result 1 is of type int"),
        ([{"colour": "red"}], "Their fields are: colour"),
        ({"error": {"reason": "no such index"}, "status": 404}, "error, not results: no such index"),
    ],
)
def test_refusals(values, message):
    with pytest.raises(TextBayesError, match=message):
        Results.of(values)


def read(tmp_path, name, content, **options):
    (tmp_path / name).write_bytes(gzip.compress(content.encode()) if name.endswith(".gz") else content.encode())
    return read_results([tmp_path / name], ReadOptions(**options))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps([RECORD])),
        ("a.jsonl", json.dumps(RECORD) + "\n"),
        ("a.jsonl.gz", json.dumps({"_id": 1, "_source": RECORD})),
        ("response", json.dumps({"hits": {"hits": [{"_source": RECORD}]}}, indent=2)),
        ("a.csv", "Title,Description,Link\nBig cat,Hunts deer,https://example.com/a\n"),
    ],
)
def test_formats(tmp_path, name, content):
    results = read(tmp_path, name, content)
    assert (results.texts(), results.urls) == (["Big cat\nHunts deer"], [RECORD["url"]])


@pytest.mark.parametrize("name", ["a.txt", "lines"])
def test_lines_of_text(tmp_path, name):
    assert read(tmp_path, name, "[big] cat\nred, fox\n").texts() == ["[big] cat", "red, fox"]


def test_a_folder_of_pages(tmp_path):
    (tmp_path / "a.html").write_text("<title>Big cat</title><nav>Menu</nav><p>Hunts deer")
    results = read_results([tmp_path], ReadOptions())
    assert (results.titles, results.snippets, results.urls) == (["Big cat"], ["Hunts deer"], [str(tmp_path / "a.html")])


def test_chosen_columns_are_the_only_ones_read(tmp_path):
    table = "title,text,notes\nBig cat,Hunts deer,Seen twice\n"
    assert read(tmp_path, "a.csv", table, text=["notes"]).texts() == ["Seen twice"]
    assert read(tmp_path, "a.csv", table, text=[1, 3]).titles == ["Big cat"]


def test_unusual_columns_are_guessed_or_asked_for(tmp_path):
    assert read(tmp_path, "a.json", '[{"n": 1, "review": "A fine car"}]').texts() == ["A fine car"]
    with pytest.raises(TextBayesError, match="--text pros --text cons"):
        read(tmp_path, "a.json", '[{"pros": "A fine car", "cons": "Too loud"}]')
