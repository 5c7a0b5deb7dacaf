import json

import pandas as pd
import pytest

from textbayes.datasets.json_tables import read_json
from textbayes.datasets.reading import read, read_table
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
    "pandas with an index of strings": json.dumps({"text": {"x": "one", "y": "two"}, "label": {"x": "a", "y": "b"}}),
    "pandas table": json.dumps({"schema": {"fields": [{"name": name} for name in "xyz"]}, "data": RECORDS}),
    "splits": json.dumps({"test": [RECORDS[0]] * 3, "train": RECORDS}),
    "splits by column": json.dumps({"train": {"text": ["one", "two"], "label": ["a", "b"]}, "dev": {"text": []}}),
    "hits": json.dumps({"hits": {"hits": [{"_id": 1, "_source": record} for record in RECORDS]}}),
    "pages of hits": lines({"response": {"docs": [record]}} for record in RECORDS),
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
        ([["a"], ["a", "b"], ["b", "a", "b"], []], ["a", "a, b", "a, b", None]),
        (["a", ["b"], "['b', 'a']", "[]", "[bug]"], ["a", "b", "a, b", None, "[bug]"]),
        (
            [{"a": 1.0, "b": 0.0}, {"a": 0.3, "b": 0.7}, {"a": 1, "b": 1}, {"a": 0}, None],
            ["a", "b", "a, b", None, None],
        ),
        ([{"a": True, "b": False}, {"b": True}], ["a", "b"]),
        ([{f"c{k}": int(k == 7) for k in range(150)}], ["c7"]),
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


REVIEWS = [("a fine car", "good"), ("far too loud", "bad"), ("a fine bus", "good"), ("far too slow", "bad")]


@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table", "values"])
@pytest.mark.parametrize("index", [list("wxyz"), [3, 1, 7, 5]])
def test_whatever_pandas_writes(save, pairs, orient, index):
    frame = pd.DataFrame(REVIEWS, index, ["review", "verdict"])
    assert pairs(save("a.json", frame.to_json(orient=orient))) == REVIEWS


def test_the_names_of_splits_and_of_columns_are_no_classes(save, pairs, caplog):
    assert pairs(save("a.json", json.dumps({"val": REVIEWS[:1], "train": REVIEWS}))) == REVIEWS
    assert "reading 'train', and not 'val'" in caplog.text
    texts, labels = zip(*REVIEWS, strict=True)
    assert pairs(save("a.json", json.dumps({"review": texts, "verdict": labels}))) == REVIEWS
    with pytest.raises(TextBayesError, match="no column 'label'"):
        read(save("a.json", json.dumps({"train": texts[:3], "test": texts[3:]})), need="label")
    assert pairs(save("a.json", json.dumps({"train": ["one"], "bus": ["two"]}))) == [("one", "train"), ("two", "bus")]


def test_a_list_that_is_passed_over_is_named(save, pairs, caplog):
    assert pairs(save("a.json", json.dumps({"march": RECORDS, "april": RECORDS[:1]}))) == ROWS
    assert "reading the list 'march', and not 'april'" in caplog.text


@pytest.mark.parametrize("label", ["annotations.result.value.choices", "choices"])
def test_a_path_steps_into_lists(save, pairs, label):
    def task(text, *choices):
        results = [[{"value": {"choices": [choice]}}, {"value": {"rating": 3}}] for choice in choices]
        return {"data": {"text": text}, "annotations": [{"result": result} for result in results]}

    tasks = [task("a fine car", "a"), task("no verdict"), task("all agree", "b", "b"), task("in two minds", "b", "a")]
    expected = [("a fine car", "a"), ("no verdict", None), ("all agree", "b"), ("in two minds", "a, b")]
    assert pairs(save("a.json", json.dumps(tasks)), label=label) == expected


def test_an_object_of_scores_is_offered_as_the_label(save):
    path = save("a.jsonl", lines({"text": "x", "cats": {"a": n % 2, "b": 1 - n % 2}} for n in range(4)))
    with pytest.raises(TextBayesError, match="as in --label cats or"):
        read(path, need="label")


def test_a_list_of_texts_is_several_documents_and_a_list_of_words_is_one(save, pairs):
    intents = [{"tag": "a", "says": ["Hi", "Good day"]}, {"tag": "b", "says": []}, {"tag": "c", "says": ["See you"]}]
    path = save("a.json", json.dumps({"intents": intents}))
    assert pairs(path, text="says", label="tag") == [("Hi", "a"), ("Good day", "a"), ("See you", "c")]
    assert read(path).table.to_pydict() == {"tag": ["a", "a", "c"], "says": ["Hi", "Good day", "See you"]}
    assert read(path).places.row.tolist() == [1, 1, 3]
    assert pairs(save("a.jsonl", lines([{"text": ["my", "card"], "label": "a"}]))) == [("my, card", "a")]


def test_records_are_told_from_responses_and_from_columns(save, pairs):
    searches = [{"query": text, "results": [{"rank": 1}], "label": label} for text, label in REVIEWS]
    assert pairs(save("a.jsonl", lines(searches))) == REVIEWS
    wide = {f"k{n}": {"review": REVIEWS[n][0], "verdict": REVIEWS[n][1], "a_id": 1, "b_id": 2} for n in range(3)}
    assert pairs(save("a.json", json.dumps(wide))) == REVIEWS[:3]


def test_numbers_with_final_zeros_are_scores_and_targets(save):
    path = save("a.jsonl", '{"text": "x", "label": {"a": 0.10, "b": 0.90}, "target": 2.50}\n' * 2)
    assert read(path).labels.to_pylist() == ["b", "b"]
    assert read(path, need="target").targets.tolist() == [2.5, 2.5]
