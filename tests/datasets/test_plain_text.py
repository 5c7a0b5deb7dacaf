import pytest

from textbayes.datasets.reading import read
from textbayes.errors import TextBayesError


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_every_line_is_a_document(save, small_blocks, end):
    lines = ["text, please", "", '"a",b\tc', "  ", "x\u2028y\x0cz", "{}"] * 100
    batch = read(save("a.txt", end.join(lines)))
    assert batch.texts.to_pylist() == lines
    assert batch.places.row.tolist() == list(range(1, 601))
    assert batch.labels.null_count == 600


def test_lines_without_labels_cannot_train(save):
    with pytest.raises(TextBayesError, match="a document a line and no labels"):
        read(save("a.txt", "one thing\nanother, too\nand more\n"), need="label")


def test_fasttext_lines(save, pairs):
    path = save("a.train", "__label__a one two\n\n__label__007\tthree\n")
    assert pairs(path) == [("one two", "a"), ("three", "007")]
    assert pairs(path, need="text") == [("one two", "a"), ("", None), ("three", "007")]
    assert read(path, need="label").places[1].row == 3


def test_fasttext_labels_anywhere_and_several(save, pairs, caplog):
    path = save("a.txt", "one __label__a\n__label__b __label__a two\nthree\n__label__c\n")
    assert pairs(path) == [("one", "a"), ("two", "a, b"), ("three", None), ("", "c")]
    assert "line 2 has several labels" in caplog.text


@pytest.mark.parametrize("separator", [",", ", ", ";"])
def test_a_fasttext_label_may_end_at_a_separator(save, pairs, separator):
    path = save("a.txt", f"__label__a{separator}one, two\n__label__b{separator}three four\n")
    assert pairs(path) == [("one, two", "a"), ("three four", "b")]


@pytest.mark.parametrize("name", ["a.arff", "a.txt"])
def test_arff_is_refused(save, name):
    content = "% Queues\n@RELATION q\n\n@attribute text string\n@attribute q {a,b}\n@data\n'one',a\n'two',b\n"
    with pytest.raises(TextBayesError, match=r"(?i)arff.*Save it as CSV"):
        read(save(name, content), need="label")


@pytest.mark.parametrize("line", ['{"code": 5} is all it says', '["urgent"] my card', "[1] my card", "{name} is blank"])
def test_a_line_that_only_starts_like_json_is_a_document(save, line):
    assert read(save("a.txt", f"{line}\ntwo\n")).texts.to_pylist() == [line, "two"]
