import json

import pytest

from textbayes.datasets.reading import read, read_json, read_table
from textbayes.errors import TextBayesError

ROWS = [("one", "a"), ("two", "b")]
RECORDS = [{"text": text, "label": label} for text, label in ROWS]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


LAYOUTS = {
    "lines": lines(RECORDS),
    "untidy lines": "\ufeff\n" + lines(RECORDS).replace("\n", "\r\n \r\n"),
    "array": json.dumps(RECORDS, indent=1),
    "objects in a row": "".join(json.dumps(record, indent=1) for record in RECORDS),
    "wrapped": json.dumps({"meta": {"tags": [{"x": 1}]}, "result": {"items": RECORDS}}),
    "by id": json.dumps({"k1": RECORDS[0], "k2": RECORDS[1]}),
    "by class": json.dumps({"a": ["one"], "b": ["two"]}),
    "by column": json.dumps({"text": ["one", "two"], "label": ["a", "b"]}),
    "pandas default": json.dumps({"text": {"0": "one", "1": "two"}, "label": {"0": "a", "1": "b"}}),
    "pandas split": json.dumps({"columns": ["text", "label"], "index": [0, 1], "data": ROWS}),
    "keys in other cases": lines([RECORDS[0], {"Text": "two", "LABEL": "b"}]),
}


@pytest.mark.parametrize("name", ["a.json", "a.jsonl.gz", "a.txt"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(save, pairs, layout, name):
    assert pairs(save(name, LAYOUTS[layout])) == ROWS


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([1, 0, -1, None], ["1", "0", "-1", None]),
        ([1.0, 2.5, float("nan")], ["1", "2.5", None]),
        ([1, "1", "007", "NA", "", True], ["1", "1", "007", "NA", None, "true"]),
        (["2024-01-01", "2024-01-02"], ["2024-01-01", "2024-01-02"]),
        ([2**70, 2**70 + 1], [str(2**70), str(2**70 + 1)]),
        ([["a"], ["a", "b"], []], ["a", "a, b", None]),
        ([0.5, float("inf")], ["0.5", "Infinity"]),
    ],
)
def test_labels_are_strings(save, values, labels):
    path = save("a.jsonl", lines({"text": "x", "label": value} for value in values))
    assert read(path).labels.to_pylist() == labels


def test_fields_may_appear_or_change_type_late_in_a_file(save, small_blocks):
    records = [{"id": i, "text": "x"} for i in range(200)] + [{"id": "last", "text": "y", "label": 7}]
    batch = read(save("a.jsonl", lines(records)), need="label")
    assert batch.labels.to_pylist() == [None] * 200 + ["7"]
    assert batch.table["id"].to_pylist()[-2:] == ["199", "last"]
    assert batch.places[200].row == 201
    with pytest.raises(TextBayesError, match="no column 'label'"):
        read(save("b.jsonl", lines(records[:200])), need="label")


def test_nested_fields_are_kept_and_can_be_chosen(save, pairs):
    records = [{"post": {"body": text, "tags": [1]}, "label": label} for text, label in ROWS]
    path = save("a.jsonl", lines(records))
    assert pairs(path, text="post.body") == ROWS
    assert read(path).table.to_pylist() == records
    assert json.loads(read_table(path).table["post"][0].as_py()) == records[0]["post"]


def test_half_a_surrogate_pair_does_not_stop_a_file(save):
    path = save("a.jsonl", '{"text": "cut \\ud83d"}\n{"text": "\\ude00 cut"}\n{"text": "\\ud83d\\ude00"}\n')
    assert read(path).texts.to_pylist() == ["cut ?", "? cut", "😀"]


def test_strings_alone_are_texts(save):
    batch = read(save("a.json", '["one", "two"]'))
    assert batch.texts.to_pylist() == ["one", "two"]
    assert batch.places[1][1:] == ("record", 2)


@pytest.mark.parametrize("good", [0, 2, 50])
def test_bad_json_is_refused_with_its_line(save, good):
    with pytest.raises(TextBayesError, match=rf"a\.jsonl, line {good + 1}: not valid JSON"):
        read(save("a.jsonl", lines([RECORDS[0]] * good) + '{"text": oops}\n' + lines(RECORDS)))


def test_read_json_gives_the_value_itself(save):
    response = {"hits": {"hits": [{"_source": {"title": "x"}}]}}
    assert read_json(save("a.json.gz", json.dumps(response))) == response
    assert read_json(save("a.jsonl", lines(RECORDS))) == RECORDS
