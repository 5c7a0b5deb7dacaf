import gzip
import json

import pytest

from textbayes.datasets.records import ReadOptions
from textbayes.datasets.search import read_results
from textbayes.errors import TextBayesError

RECORD = {"title": "Big cat", "snippet": "Hunts deer", "url": "https://example.com/a"}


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
