import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textbayes.datasets.reading import read, read_batches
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


@pytest.mark.parametrize(
    "labels", [pa.array([1, None, 2]), pa.array([1.0, float("nan"), 2.0]), pa.array(["1", "", "2"]).dictionary_encode()]
)
def test_labels_of_any_type_become_strings(tmp_path, pairs, labels):
    pq.write_table(pa.table({"Text": ["a", "b", None], "label": labels}), tmp_path / "a.parquet", row_group_size=2)
    assert pairs(tmp_path / "a.parquet") == [("a", "1"), ("b", None), ("", "2")]
    assert read(tmp_path / "a.parquet").places.row.tolist() == [1, 2, 3]


def test_a_small_file_of_much_text_comes_in_small_batches(tmp_path):
    texts = pa.DictionaryArray.from_arrays([0] * 20_000, ["word " * 400])
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet", store_schema=False)
    sizes = [len(batch) for batch in read_batches(tmp_path / "a.parquet")]
    assert sum(sizes) == 20_000
    assert max(sizes) < 4000


def test_a_damaged_file_is_refused(save):
    with pytest.raises(TextBayesError, match=r"a\.parquet: not a readable Parquet file"):
        read(save("a.parquet", "PAR1 and no more"))


@pytest.mark.parametrize("pattern", ["", "**/*.parquet"])
def test_partition_columns_are_columns(tmp_path, pairs, pattern):
    columns = {"text": ["one", "two", "three"], "label": ["a/b c", "d", None], "year": [1, 2, 1], "kind": ["x"] * 3}
    pq.write_to_dataset(pa.table(columns), tmp_path / "parts", partition_cols=["year", "label"])
    assert sorted(pairs(tmp_path / "parts" / pattern)) == [("one", "a/b c"), ("three", None), ("two", "d")]
    assert sorted(read(tmp_path / "parts" / pattern).table["year"].to_pylist()) == ["1", "1", "2"]


def test_sparks_csv_parts_have_partition_columns_and_other_files_do_not(save, pairs, tmp_path):
    save("parts/label=a/part-00000.csv", "text\none\n")
    save("parts/label=b/part-00000.csv", "text\ntwo\n")
    assert pairs(tmp_path / "parts") == [("one", "a"), ("two", "b")]
    assert read(save("seed=1/tickets.csv", "text\none\n")).table.column_names == ["text"]


def test_the_index_that_pandas_saves_is_no_candidate(tmp_path, pairs):
    frame = pd.DataFrame({"review": ["a fine car", "too loud", "a fine bus"], "team": list("aba")}, index=list("xyz"))
    frame.to_parquet(tmp_path / "a.parquet")
    assert pairs(tmp_path / "a.parquet") == list(zip(frame.review, frame.team, strict=True))


def test_a_map_of_scores_gives_labels(tmp_path, pairs):
    scores = pa.array([[("a", 0.2), ("b", 0.8)], None], pa.map_(pa.string(), pa.float32()))
    pq.write_table(pa.table({"text": ["one", "two"], "label": scores}), tmp_path / "a.parquet")
    assert pairs(tmp_path / "a.parquet") == [("one", "b"), ("two", None)]
