import gzip
import io
import subprocess
import sys

import numpy as np
import pytest

from tests.tickets import CORPORA
from textbayes import TextBayesError
from textbayes.datasets.reading import read, read_batches, read_seeds, read_table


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
        ("s.csv", "sport,match\n,bank\n", "row 2.*no class"),
    ],
)
def test_bad_files(name, content, message, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(TextBayesError, match=message):
        read_seeds(str(tmp_path / name))
