import csv
import datetime
import decimal
import io
import json
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from textbayes.datasets.reading import read, read_table
from textbayes.datasets.writing import append_columns, disarm, make_table, write_table
from textbayes.errors import TextBayesError

FORMULAS = ["=1+1", "+A1", "-x", "@SUM(A1)", "\t=1", "a;=1", "-2+3", "{=1}"]
AWKWARD = [
    *FORMULAS,
    "'=1",
    "''-",
    "'tis",
    "-1.5",
    'a "b", c',
    "x\r\ny",
    " pad ",
    "\x1b[2J",
    "<r>&</r>",
    "_x0041_",
    "猫",
]
NUMBERS = [
    *("-4,20", "+12,50", "-1.060,00", "-1,060.00", "-1 060,00", "-1\u202f060", "-1'060.5", "-12,34,567", "+1", "-.5"),
    *("-1e-7", "-1,5E+03", "-5%", "-4,20 €", "-$4.20", "-R$ 4,20", "-4.20 USD", "-EUR 4,20", "- 4,20", " -3 "),
    "-4,-",
]
NO_NUMBERS = [
    "=1",
    "-2+3",
    "-1-1",
    "+A1",
    "-ABC1",
    "-1,2+SUM(A1)",
    "-1 cmd|' /c calc'!A0",
    "@1",
    "-1\n=1",
    "+44 20 7946 0958",
]


@pytest.mark.parametrize("kind", ["csv", "tsv", "jsonl", "json", "parquet", "xlsx", "csv.gz"])
def test_a_table_comes_back_unchanged(tmp_path, kind):
    columns = {"text": AWKWARD, "=name": AWKWARD[::-1], "cluster": AWKWARD}
    write_table([make_table(columns)] * 2, tmp_path / f"a.{kind}")
    assert read_table(tmp_path / f"a.{kind}").table.to_pydict() == {name: cells * 2 for name, cells in columns.items()}


@given(st.lists(st.text("ab=-' \",;\t\n\r\\\x01é", max_size=8), min_size=1), st.sampled_from(["csv", "tsv", "jsonl"]))
def test_any_text_comes_back_unchanged(tmp_path_factory, texts, kind):
    path = tmp_path_factory.getbasetemp() / f"any.{kind}"
    write_table([make_table({"cluster": ["x"] * len(texts), "text": texts})], path)
    assert read(path).texts.to_pylist() == texts


def test_no_formula_in_csv_and_numbers_stay_numbers(capsys):
    write_table([make_table({"@text": FORMULAS, "n": np.full(8, -1e-7), "kept": ["-3"] * 8})])
    header, *rows = csv.reader(io.StringIO(capsys.readouterr().out))
    assert header[0] == "'@text"
    assert [row[0] for row in rows] == ["'=1+1", "'+A1", "'-x", "'@SUM(A1)", "'\t=1", "a;=1", "'-2+3", "{=1}"]
    assert {(float(row[1]), row[2]) for row in rows} == {(-1e-7, "-3")}


def test_no_formula_in_xlsx_and_numbers_stay_numbers(tmp_path):
    write_table(
        [make_table({"text": FORMULAS, "n": np.full(8, -0.5), "id": np.full(8, 10**17 + 1)})], tmp_path / "a.xlsx"
    )
    with zipfile.ZipFile(tmp_path / "a.xlsx") as archive:
        assert b"<f" not in archive.read("xl/worksheets/sheet1.xml")
    rows = (
        CalamineWorkbook.from_path(str(tmp_path / "a.xlsx")).get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    assert rows[1] == ["=1+1", -0.5, "100000000000000001"]


def test_a_text_too_long_for_a_cell_goes_on_in_further_columns(tmp_path, caplog):
    text = "abc" * 25_000
    write_table([make_table({"text": ["x", text], "label": ["a", "b"]})], tmp_path / "a.xlsx")
    first, second = read(tmp_path / "a.xlsx").table.to_pylist()
    assert first == {"text": "x", "label": "a", "text_part_2": "", "text_part_3": ""}
    assert second["text"] + second["text_part_2"] + second["text_part_3"] == text
    assert "go on in text_part_2" in caplog.text


@pytest.mark.parametrize("text", ["😀" * 50 + "x" * 32_950, "x" * 32_766 + "😀" * 40_000], ids=["few", "astride"])
def test_a_cell_is_measured_in_utf16(tmp_path, text):
    write_table([make_table({"text": [text]})], tmp_path / "a.xlsx")
    parts = read_table(tmp_path / "a.xlsx").table.to_pylist()[0].values()
    assert "".join(parts) == text
    assert max(len(part.encode("utf-16-le")) // 2 for part in parts) <= 32_767


@pytest.mark.parametrize("kind", ["csv", "jsonl", "json", "parquet", "xlsx"])
def test_numbers_keep_their_digits(tmp_path, kind):
    numbers = {"decimal": decimal.Decimal("12345678901234.56789"), "id": 12345678901234567, "float": 0.1 + 0.2}
    path = tmp_path / f"a.{kind}"
    write_table([pa.Table.from_pylist([numbers])], path)
    written = path.read_text() if "json" in kind else str(read_table(path).table.to_pylist())
    assert all(str(number) in written for number in numbers.values())


def test_json_keeps_types_and_has_no_nan(capsys):
    table = pa.table(
        {
            "s": ["a\n", None],
            "f": [float("nan"), float("inf")],
            "b": [True, None],
            "d": [datetime.date(2024, 3, 1), None],
            "nested": [{"x": [1.5, float("nan")]}, None],
            "coded": pa.array(["u", None]).dictionary_encode(),
        }
    )
    write_table([table.slice(0, 1), table.slice(1, 0), table.slice(1)], json_lines=True)
    assert list(map(json.loads, capsys.readouterr().out.splitlines())) == [
        {"s": "a\n", "f": None, "b": True, "d": "2024-03-01", "nested": {"x": [1.5, None]}, "coded": "u"},
        dict.fromkeys(table.column_names),
    ]


@pytest.mark.parametrize("json_lines", [False, True])
def test_control_characters_do_not_reach_a_terminal(monkeypatch, json_lines):
    class Terminal(io.BytesIO):
        def isatty(self):
            return True

    text = "a\x1b[2J\x9b\u202e\r\x07é"
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(Terminal()))
    write_table([make_table({text: [text]})], json_lines=json_lines)
    shown = sys.stdout.buffer.getvalue().decode()
    assert shown.replace("\n", "").isprintable()
    assert json.loads(shown) == {text: text} if json_lines else "\\x1b[2J" in shown


def test_clashing_input_columns_are_renamed():
    table = make_table({"Label": ["a"], "input_label": ["b"], "probability": ["c"], "text": ["d"]})
    assert append_columns(table, {"label": [None], "probability": np.array([0.5])}).to_pylist() == [
        {
            "input_input_Label": "a",
            "input_label": "b",
            "input_probability": "c",
            "text": "d",
            "label": None,
            "probability": 0.5,
        }
    ]


def test_later_batches_follow_the_first_ones_columns(tmp_path, caplog):
    batches = [pa.table({"id": ["a"], "n": [1]}), pa.table({"late": [0], "ID": [7]})]
    write_table(batches, tmp_path / "a.parquet")
    assert pq.read_table(tmp_path / "a.parquet").to_pydict() == {"id": ["a", "7"], "n": [1, None]}
    assert "lack them: late." in caplog.text


@pytest.mark.parametrize("kind", ["csv", "json", "jsonl", "parquet", "xlsx"])
def test_no_rows_make_a_file_with_no_documents(tmp_path, kind):
    write_table([], tmp_path / f"a.{kind}")
    assert len(read(tmp_path / f"a.{kind}")) == 0


def test_an_error_half_way_leaves_the_old_file(save):
    def batches():
        yield make_table({"text": ["new"]})
        raise TextBayesError("bad row")

    path = save("a.csv", "old")
    with pytest.raises(TextBayesError, match="bad row"):
        write_table(batches(), path)
    assert path.read_text() == "old"


def test_an_unknown_extension_lists_the_known_ones(tmp_path):
    with pytest.raises(TextBayesError, match=r"\.csv, \.tsv"):
        write_table([], tmp_path / "a.doc")


@pytest.mark.parametrize(
    ("terminal", "shown"), [(True, "x" * 300 + "... (1,700 more characters)"), (False, "x" * 2000)]
)
def test_a_long_text_is_shortened_on_a_terminal_only(monkeypatch, terminal, shown):
    screen = type("Screen", (io.BytesIO,), {"isatty": lambda _: terminal})()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(screen))
    write_table([make_table({"text": ["x" * 2000]})])
    assert list(csv.reader(screen.getvalue().decode().splitlines())) == [["text"], [shown]]


LONG_NUMBERS = ["12345678901234.56789", "12345678901234567", "1.10", "123456789012345678901234", "12345678901.25"]


@pytest.mark.parametrize("source", ["in.jsonl", "in.json"])
@pytest.mark.parametrize("kind", ["csv", "jsonl", "json", "parquet", "xlsx"])
@pytest.mark.parametrize("number", LONG_NUMBERS)
def test_numbers_in_json_keep_their_digits(save, tmp_path, source, kind, number):
    values = ["0.5"] * 30 + [number]
    lines = [f'{{"text": "a b", "n": {value}, "deep": {{"list": [{value}]}}}}' for value in values]
    table = read(save(source, "\n".join([*lines, ""]) if source == "in.jsonl" else f"[{','.join(lines)}]")).table
    write_table([table], path := tmp_path / f"a.{kind}")
    if "json" in kind:
        assert lines[-1] in path.read_text()
    elif kind == "xlsx" and number == "1.10":
        assert b'"0.00"' in zipfile.ZipFile(path).read("xl/styles.xml")
    else:
        last = read_table(path).table.to_pylist()[-1]
        assert last["n"] == number and number in last["deep"]


def test_digits_in_a_later_batch_reach_parquet(save, tmp_path):
    batches = [read(save("a.jsonl", f'{{"text": "x", "n": {n}}}')).table for n in ("2.5", "1.10")]
    write_table(batches, tmp_path / "a.parquet")
    assert pq.read_table(tmp_path / "a.parquet")["n"].to_pylist() == ["2.5", "1.10"]


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a"\\é\n') | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: (
        st.builds(lambda item, n: [item, None] * n, inner, st.integers(0, 2))
        | st.dictionaries(st.text('k"\n'), inner, min_size=1)
    ),
)


@given(json_values)
def test_a_json_value_comes_back_unchanged(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "value.json"
    records = [{"text": "a b", "value": value}, {"text": "c d", "value": None}]
    path.write_text(json.dumps(records))
    write_table([read(path).table], path)
    assert json.loads(path.read_text()) == records


def test_a_map_is_written_as_an_object(capsys):
    scores = pa.array([[("a", 1.0), ("b", 0.5)], None, []], pa.map_(pa.string(), pa.float64()))
    write_table([pa.table({"m": scores}), pa.table({"m": scores[1:]})], json_lines=True)
    found = [json.loads(line)["m"] for line in capsys.readouterr().out.splitlines()]
    assert found == [{"a": 1.0, "b": 0.5}, None, {}, None, {}]


@pytest.mark.parametrize("cell", NUMBERS + NO_NUMBERS)
def test_only_formulas_are_defused(cell):
    assert disarm(pa.array([cell], pa.large_string())).to_pylist() == [cell if cell in NUMBERS else f"'{cell}"]


def test_a_users_apostrophes_stay(save, pairs):
    path = save("a.csv", "text,label\n'@bob' is my handle,'-1\n'=' is broken,'+1\n")
    assert pairs(path) == [("'@bob' is my handle", "'-1"), ("'=' is broken", "'+1")]


@pytest.mark.parametrize("command", ["suggest", "cluster"])
def test_texts_come_back_from_a_commands_table(run, save, tmp_path, command):
    texts = ["@bob the parcel is late", "'@bob' is my handle", "- my card was charged"]
    assert run(command, save("a.txt", "\n".join(texts)), "-o", tmp_path / "out.csv").exit_code == 0
    assert "'@bob the parcel" in (tmp_path / "out.csv").read_text()
    assert sorted(read(tmp_path / "out.csv").texts.to_pylist()) == sorted(texts)


@pytest.mark.parametrize("name", ["probability", "prediction"])
def test_a_users_column_may_have_the_name_of_an_answer(run, save, name):
    path = save("deals.csv", f"text,{name}\n'@bob' will sign,high\n")
    assert read(path).texts.to_pylist() == ["'@bob' will sign"]
    assert "is not replaced" in run("cluster", "-o", path, save("b.txt", "one two\nthree four\n")).output
