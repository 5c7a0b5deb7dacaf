import json
import subprocess
import sys

import pytest

from tests.tickets import CORPORA, write_csv

JAGUAR = CORPORA / "jaguar.json"
LINES = "bass guitar strings\nbass guitar amp\nbass lake fishing\nbass lake boat\ntax refund\nBass guitar amp!\n"


def test_json_from_lines_on_standard_input(run):
    found = json.loads(run("cluster", "--query", "bass", "--json", input=LINES).stdout)
    assert {cluster["label"]: cluster["members"] for cluster in found["clusters"]} == {
        "guitar": [0, 1, 5],
        "lake": [2, 3],
    }
    assert (found["other"], found["copies"]) == ([4], [[1, 5]])


def test_a_response_on_standard_input_brings_its_query(run):
    found = json.loads(run("cluster", "--json", "--clusters", 3, input=JAGUAR.read_text()).stdout)
    assert (found["query"], len(found["clusters"])) == ("jaguar", 3)


def test_the_listing(run):
    listing = run("cluster", JAGUAR).stdout
    assert listing.startswith("42 results in 7 clusters, with 1 near-duplicate merged.\n\ncars (10)")
    assert "    Jaguar: the big cat of the Americas  (+1 copy)\n" in listing
    assert "Other (2)" in listing


def test_control_characters_are_spelled_out(run):
    listing = run("cluster", input=json.dumps([{"title": "red \x1b[31m \ud800"}])).stdout
    assert "red \\x1b[31m ?" in listing


@pytest.mark.parametrize("nothing", ["", "[]", '{"query": "a", "results": []}'])
def test_no_results(run, tmp_path, nothing):
    result = run("cluster", "--json", "--report", tmp_path / "page.html", input=nothing)
    assert json.loads(result.stdout)["clusters"] == []
    assert "no results" in (tmp_path / "page.html").read_text()


def test_saved_clusters_classify(run, tmp_path):
    run("cluster", JAGUAR, "--save", tmp_path / "senses.tbm")
    answer = run("classify", tmp_path / "senses.tbm", "--json", input="The quarterback and the coach\n").stdout
    assert json.loads(answer)["label"] == "Jacksonville"


def test_refusals(run, tmp_path):
    (data := tmp_path / "a.json").write_text("[]")
    for message, arguments in {
        "would overwrite": (data, "--report", data),
        "same file": (data, "--report", tmp_path / "out", "--save", tmp_path / "out"),
        "whole number from 1": (data, "--clusters", 0),
        "no such file": (tmp_path / "absent.json",),
    }.items():
        result = run("cluster", *arguments)
        assert (result.exit_code, message in result.stderr) == (2, True)


def test_english_results_load_no_heavy_library():
    code = (
        "import sys; from textbayes.cli.main import main;"
        "main(sys.argv[1:], standalone_mode=False); sys.exit(str({'nltk', 'pandas', 'sklearn'} & set(sys.modules)))"
    )
    result = subprocess.run([sys.executable, "-c", code, "cluster", JAGUAR], capture_output=True, text=True)
    assert result.stderr.splitlines()[-1] == "set()"


def test_a_table_of_each_row_and_its_cluster(run, tmp_path):
    lines = LINES.splitlines()
    data = write_csv(tmp_path / "in.csv", id=range(6), text=lines)
    assert "guitar (3)" in run("cluster", data, "--query", "bass", "-o", tmp_path / "out.csv").stdout
    names = ["guitar", "guitar", "lake", "lake", "", "guitar"]
    expected = [f"{i},{line},{name}" for i, (line, name) in enumerate(zip(lines, names, strict=True))]
    assert (tmp_path / "out.csv").read_text().splitlines() == ["id,text,cluster", *expected]
    rows = list(map(json.loads, run("cluster", JAGUAR, "-o", "-", "--json").stdout.splitlines()))
    assert list(rows[0]) == ["title", "snippet", "url", "cluster"]
    assert (len(rows), sum(row["cluster"] == "cars" for row in rows)) == (42, 10)
