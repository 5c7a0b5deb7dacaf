import json

import pytest

from textbayes.datasets.reading import ReadOptions, read
from textbayes.datasets.roles import unique_names
from textbayes.errors import TextBayesError

TICKETS = """id,Subject,Body,Queue,Customer
1,Late parcel,It has not come,shipping,c1
2,,Charged twice for it,billing,c2
3,Lost box,Where is my box,shipping,
4,Wrong price,The bill is too high,billing,c1
"""


def test_text_columns_are_joined_and_others_kept(save):
    options = ReadOptions(text=("subject", 3), label="QUEUE", group="customer")
    batch = read(save("a.csv", TICKETS), options, "label")
    assert batch.texts.to_pylist()[:2] == ["Late parcel\nIt has not come", "Charged twice for it"]
    assert batch.labels.to_pylist() == ["shipping", "billing"] * 2
    assert batch.groups.to_pylist() == ["c1", "c2", None, "c1"]
    assert batch.table.column_names == ["id", "Subject", "Body", "Queue", "Customer"]


def test_ambiguous_columns_are_listed_with_the_option_to_type(save):
    with pytest.raises(TextBayesError, match=r"1 'id', 2 'Pros', 3 'Cons'.* --text Pros --text Cons"):
        read(save("a.csv", TICKETS.replace("Subject,Body", "Pros,Cons")))
    path = save("a.csv", TICKETS)
    with pytest.raises(TextBayesError, match=r"no column 'label'.* --label Queue"):
        read(path, ReadOptions(text="body"), "label")


@pytest.mark.parametrize("column", ["topic", 0, "6"])
def test_a_missing_column_is_named(save, column):
    with pytest.raises(TextBayesError, match=rf"no column {column!r}\. Its columns are: .*--label COLUMN"):
        read(save("a.csv", TICKETS), ReadOptions(text="body", label=column), "label")


@pytest.mark.parametrize("texts", [["good stay", "bad room", "fine view"], ["房间很干净", "服务太差了", "位置很方便"]])
def test_the_only_columns_that_fit_are_used_and_reported(save, pairs, caplog, texts):
    rows = list(zip(texts, "101", strict=True))
    content = "id,stars,review\n" + "".join(f"{i},{label},{text}\n" for i, (text, label) in enumerate(rows))
    assert pairs(save("a.csv", content)) == rows
    assert "using --text review --label stars" in caplog.text


def test_dates_are_never_taken_for_the_text(save):
    with pytest.raises(TextBayesError, match="no column 'text'"):
        read(save("a.csv", "day,label\n2024-03-01,a\n2024-03-02,b\n"), need="label")


@pytest.mark.parametrize("name", ["user_id", "ResponseId", "User ID"])
def test_an_identifier_is_never_taken_for_the_label(save, name):
    with pytest.raises(TextBayesError, match="no column 'label'"):
        read(save("a.csv", f"{name},text\n1,one\n1,two\n1,three\n"), need="label")


def test_a_label_that_says_text_is_no_header(save, pairs):
    rows = [("a cat photo", "image"), ("a long read", "text"), ("a dog photo", "image")]
    assert pairs(save("a.csv", "what,kind\n" + "".join(f"{t},{c}\n" for t, c in rows))) == rows


def test_names_are_made_unique():
    assert unique_names(["a", "", "a", " a (3) ", "a"]) == ["a", "column_2", "a (2)", "a (3)", "a (4)"]


def test_later_files_with_the_same_columns_get_no_further_note(save, caplog):
    read([save(f"{n}.csv", "review,team\na fine car,x\na fine bus,x\n") for n in range(3)], need="label")
    assert caplog.text.count("using --text review --label team") == 1


def test_a_title_and_a_body_are_read_together(save):
    assert read(save("a.csv", TICKETS)).roles.text == ("Subject", "Body")
    assert read(save("a.csv", "name,message\nAnn Lee,my card was lost\n")).roles.text == ("message",)


def test_columns_of_one_name_are_joined(save, pairs):
    path = save("a.csv", "Note,Tag,Note,Note,Tag\none,b,two,three,a\nfour,a,,,\n")
    assert pairs(path, text="note", label="tag") == [("one\ntwo\nthree", "a, b"), ("four", "a")]
    assert pairs(path, text=1, label=5) == [("one", "a"), ("four", None)]
    assert read(path, ReadOptions(text="note")).roles.remembered()["columns"]["text"] == ["Note"]


@pytest.mark.parametrize(
    "moment",
    ["2024-03-01 10:00:00", "2024-03-01T10:00:00Z", "3/1/2024 9:15 AM", "01.03.24", "1 Mar 2024", "1709287200"],
)
def test_a_timestamp_is_neither_taken_nor_offered_as_the_label(save, pairs, moment):
    with pytest.raises(TextBayesError, match="as in --label COLUMN"):
        read(save("a.csv", "created,text\n" + f"{moment},a b\n" * 4), need="label")
    assert pairs(save("a.csv", "created,text,team\n" + f"{moment},a b,x\n" * 4)) == [("a b", "x")] * 4


def verdicts(*rows):
    return "".join(json.dumps({"text": "x", "label": label, "answer": answer}) + "\n" for label, answer in rows)


@pytest.mark.parametrize("options", [{}, {"label": "label"}])
def test_only_accepted_labels_count(save, caplog, options):
    path = save("a.jsonl", verdicts(("a", "accept"), ("b", "reject"), ("b", "ignore"), ("b", "accept")))
    assert read(path, ReadOptions(**options), "label").labels.to_pylist() == ["a", None, None, "b"]
    assert "unless its 'answer' is accept" in caplog.text


def test_verdicts_on_one_label_are_the_labels_to_ask_for(save, pairs):
    path = save("a.jsonl", verdicts(("a", "accept"), ("a", "reject")))
    with pytest.raises(TextBayesError, match="--label answer"):
        read(path, need="label")
    assert pairs(path, label="answer") == [("x", "accept"), ("x", "reject")]


def test_other_answers_are_no_verdicts(save, pairs):
    assert pairs(save("a.jsonl", verdicts(("a", "reject"), ("b", "Paris")))) == [("x", "a"), ("x", "b")]


@pytest.mark.parametrize("option", ["group", "date"])
def test_a_label_column_taken_for_another_role_is_not_called_missing(save, option):
    path = save("a.csv", "text,label\nmy card,billing\nmy parcel,shipping\n")
    with pytest.raises(TextBayesError, match=f"'label' can't be both --{option} and --label"):
        read(path, ReadOptions(**{option: "label"}), "label")
