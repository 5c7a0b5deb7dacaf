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
    path = save("a.csv", TICKETS)
    with pytest.raises(TextBayesError, match=r"1 'id', 2 'Subject', 3 'Body'.* --text Subject --text Body"):
        read(path)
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


def test_an_identifier_is_never_taken_for_the_label(save):
    with pytest.raises(TextBayesError, match="no column 'label'"):
        read(save("a.csv", "user_id,text\n1,one\n1,two\n1,three\n"), need="label")


def test_a_label_that_says_text_is_no_header(save, pairs):
    rows = [("a cat photo", "image"), ("a long read", "text"), ("a dog photo", "image")]
    assert pairs(save("a.csv", "what,kind\n" + "".join(f"{t},{c}\n" for t, c in rows))) == rows


def test_names_are_made_unique():
    assert unique_names(["a", "", "a", " a_3 "]) == ["a", "column_2", "a_3", "a_3_4"]
