import gzip
import io
import subprocess
import sys

import numpy as np
import pytest
import xlsxwriter

from tests.tickets import CORPORA
from textbayes import TextBayesError
from textbayes.datasets.arrays import strings
from textbayes.datasets.class_files import read_seeds
from textbayes.datasets.reading import ReadOptions, count_labels, merged_labels, read, read_batches, read_table
from textbayes.labels import merge_labels


def test_globs_and_formats_mix_in_order(save, pairs, tmp_path):
    save("p2.csv", "label,text,n\nb,two,x\n")
    save("p1.csv", "text,label\none,a\n")
    odd = save("p[3].jsonl", '{"text": "three", "label": "B", "n": 3}\n{"text": "four", "label": "b"}\n')
    data = [tmp_path / "p*.csv", odd]
    assert pairs(data) == [("one", "a"), ("two", "b"), ("three", "b"), ("four", "b")]
    batch = read(data)
    assert list(map(str, batch.places.take(np.array([2, 0])))) == [f"{odd}, line 1", f"{tmp_path / 'p1.csv'}, row 2"]
    assert batch.table["n"].to_pylist() == [None, "x", "3", None]


def test_a_missing_file_is_refused_before_any_is_read(save):
    with pytest.raises(TextBayesError, match=r"gone\.csv: no such file"):
        next(read_batches([save("a.txt", "one"), "gone.csv"]))


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", ""), ("a.csv", "text,label\n\n"), ("a.jsonl", "\n"), ("a.json", "[]"), ("a.txt", ""), ("a.csv.gz", "")],
)
def test_no_documents_are_fine_to_classify_but_not_to_train_on(save, name, content):
    path = save(name, content)
    assert len(read(path)) == 0
    with pytest.raises(TextBayesError, match="It is empty"):
        read(path, need="label")


def test_a_row_without_text_is_kept_and_reported(save, pairs, caplog):
    assert pairs(save("a.csv", "text,label\none,a\n,b\n")) == [("one", "a"), ("", "b")]
    assert "row 3 has no text" in caplog.text


def test_a_cut_gzip_file_is_refused(tmp_path):
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"line\n" * 100)[:-9])
    with pytest.raises(TextBayesError, match="gzip file is damaged"):
        read(tmp_path / "a.txt.gz")


@pytest.mark.parametrize(("name", "way_out"), [("a.xls", "Save it as .xlsx"), ("a.tar.gz", "Unpack it")])
def test_other_formats_get_a_way_out(save, name, way_out):
    with pytest.raises(TextBayesError, match=way_out):
        read(save(name, "x"))


def test_a_plain_table_needs_no_text_and_retypes_nothing(save):
    found, places = read_table(save("a.csv", "Survey\n,a,b\n0,a,01\n1,NA,\n2,a,b\n"))
    assert found.to_pydict() == {"column_1": ["0", "1", "2"], "a": ["a", "NA", "a"], "b": ["01", "", "b"]}
    assert places[0].row == 3


@pytest.mark.parametrize(
    ("content", "need", "expected"),
    [
        ("one\n\ntwo", "text", [("one", None), ("", None), ("two", None)]),
        ("id,text\n1,one\n", "text", [("one", None)]),
        ('{"text": "one"}\n', "text", [("one", None)]),
        ("text;label\none;a\n", "label", [("one", "a")]),
        ("__label__a one\n", "label", [("one", "a")]),
    ],
)
def test_standard_input(monkeypatch, pairs, content, need, expected):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    assert pairs([], need) == expected


def test_a_pipe_is_answered_line_by_line():
    code = """
from textbayes.datasets.reading import read_batches
from textbayes.datasets.writing import write_table
write_table((batch.table for batch in read_batches([])), json_lines=True)
"""
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        for line in (b"a", b"", b"three"):
            child.stdin.write(line + b"\n")
            child.stdin.flush()
            assert child.stdout.readline() == b'{"text": "%s"}\n' % line


def test_no_format_imports_pandas_or_scikit_learn(tmp_path):
    code = f"""
import sys
from textbayes.datasets.reading import *
from textbayes.datasets.writing import *
batch = read({str(CORPORA / "tickets_train.csv")!r}, ReadOptions(target="hours", group="id"), "target")
for kind in "csv tsv jsonl json parquet xlsx".split():
    write_table([append_columns(batch.table, dict(label=["=A", "=a", None, " "] * 50, p=batch.targets))], "a." + kind)
    assert len(read(["a." + kind] * 2, ReadOptions(text=["id", "text"], target="p"), "label")) == 400
    read_table("a." + kind)
open("b.jsonl", "w").write('{{"text": "a", "label": {{"x": 0.50}}, "b": [{{"c": true}}], "d": 1e20}}\\n' * 2)
write_table([read("b.jsonl").table], "b.json")
open("a.txt", "w").write("__label__a one")
read("a.txt")
assert not {{"pandas", "sklearn", "numba", "nltk"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_the_sample_tickets():
    train, test, unlabelled = (read(CORPORA / f"tickets_{part}.csv") for part in ("train", "test", "unlabelled"))
    assert (len(train), len(test), len(unlabelled)) == (200, 60, 300)
    assert len({text for batch in (train, test, unlabelled) for text in batch.texts.to_pylist()}) == 560


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.json", '{"sport": ["match", "world cup"], "money": ["bank"]}'),
        ("s.csv", "sport,match\nmoney,bank\nSport,world cup\n"),
        ("s.csv", 'Label,Seed words\nsport,"match, world cup"\n,\nmoney,bank\n'),
        ("s.csv", "my classes,words\nsport,match;world cup\nmoney,bank\n"),
        ("s.tsv", "word\tclass\nmatch\tsport\nworld cup\tsport\nbank\tmoney\n"),
        ("s.jsonl", '{"word": "match;world cup", "label": "sport"}\n{"word": "bank", "label": "money"}\n'),
    ],
)
def test_each_form(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    assert read_seeds(str(tmp_path / name)) == {"sport": ["match", "world cup"], "money": ["bank"]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.json", "{}", "no seed words"),
        ("s.csv", "label,word\n", "no seed words"),
        ("s.csv", "a,b,c\nd,e,f\n", "two columns"),
        ("s.csv", "sport,match\n,bank\n", "row 2.*no name of a class"),
    ],
)
def test_bad_files(name, content, message, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(TextBayesError, match=message):
        read_seeds(str(tmp_path / name))


def targets(save, *cells):
    path = save("a.csv", "text;Hours\n" + "".join(f"word;{cell}\n" for cell in cells))
    return read(path, ReadOptions(target="hours"), "target").targets


def test_numbers_and_empty_cells(save):
    np.testing.assert_array_equal(targets(save, " 1.5", "", "-2e3", "+7"), [1.5, np.nan, -2000, 7])


def test_numbers_as_other_keyboards_type_them(save):
    np.testing.assert_array_equal(targets(save, "1,5", "−3", "１２", "0,125", ""), [1.5, -3, 12, 0.125, np.nan])


@pytest.mark.parametrize("cell", ["soon", "NA", "nan", "inf", "1e999", "1,234", "3 h", "1_0"])
def test_anything_else_is_refused_with_its_row(save, cell):
    with pytest.raises(TextBayesError, match=f"row 3: '{cell}' in the column 'Hours' is not a plain number"):
        targets(save, "1", cell)


def test_a_point_that_may_mark_thousands_is_reported(save, caplog):
    targets(save, "41", "1.5", "5.260")
    assert not caplog.text
    np.testing.assert_array_equal(targets(save, "41", "", "5.260"), [41, np.nan, 5.26])
    assert "row 4: the point in 5.260 is read as a decimal point" in caplog.text


def test_json_numbers_are_exact(save):
    path = save("a.jsonl", '{"text": "a", "target": 0.30000000000000004}\n{"text": "b"}\n{"text": "c", "target": 3}\n')
    np.testing.assert_array_equal(read(path, need="target").targets, [0.1 + 0.2, np.nan, 3])


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_spreadsheets_errors_are_empty_cells_and_their_rows_are_named(save, tmp_path, caplog, kind):
    rows = [["text", "label", "target"], ["x", "#1", "1"], ["y", "#N/A", "#DIV/0!"], ["z", "#REF!", "3"]]
    save("a.csv", "".join(",".join(row) + "\n" for row in rows))
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for (i, j), cell in np.ndenumerate(rows):
            sheet.write(i, j, "=NA()", None, str(cell)) if len(cell) > 2 and i else sheet.write(i, j, str(cell))
    path = tmp_path / f"a.{kind}"
    assert read(path, need="label").labels.to_pylist() == ["#1", None, None]
    assert "rows 3, 4: #N/A or another error under 'label'" in caplog.text
    np.testing.assert_array_equal(read(path, need="target").targets, [1, np.nan, 3])
    assert "row 3: #DIV/0!" in caplog.text
    assert read_table(path).table["label"].to_pylist() == ["#1", "", ""]


def test_several_labels_are_one_class_in_any_order_and_spelling(save):
    cells = ["a, b", "a, b", "b,a", "b; a", "a|b", "['b', 'a']", "1,5", "5,1"]
    path = save("a.csv", "text,label\n" + "".join(f'x,"{cell}"\n' for cell in cells))
    assert read(path, need="label").labels.to_pylist() == ["a, b"] * 6 + ["1,5", "5,1"]


def test_the_commonest_spelling_across_batches_wins(caplog):
    batches = [strings(["Spam", "spam ", None, "ham"]), strings(["spam", "ＳＰＡＭ", "ham"])]
    names = merge_labels(count_labels(batches[0]) + count_labels(batches[1]))
    assert merged_labels(batches[0], names).to_pylist() == ["spam", "spam", None, "ham"]
    assert names["ＳＰＡＭ"] == "spam"
    assert "'Spam' (1) into 'spam'" in caplog.text


def test_a_spreadsheets_errors_in_other_languages_are_no_labels(save, caplog):
    cells = ["#NV", "#WERT!", "#¡DIV/0!", "#¿NOMBRE?", "#ЗНАЧ!", "#N/D", "#BUG", "#HELP!"]
    path = save("a.csv", "text,label\n" + "".join(f"x,{cell}\n" for cell in cells))
    assert read(path).labels.to_pylist() == [None] * 6 + ["#BUG", "#HELP!"]
    assert "rows 2, 3, 4, 5, 6, 7" in caplog.text
