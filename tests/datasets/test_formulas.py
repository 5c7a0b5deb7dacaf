import pyarrow as pa
import pytest

from textbayes.datasets.formulas import disarm
from textbayes.datasets.reading import read

NUMBERS = [
    *("-4,20", "+12,50", "-1.060,00", "-1,060.00", "-1 060,00", "-1\u202f060", "-1'060.5", "-12,34,567", "+1", "-.5"),
    *("-1e-7", "-1,5E+03", "-5%", "-4,20 €", "-$4.20", "-R$ 4,20", "-4.20 USD", "-EUR 4,20", "- 4,20", " -3 "),
    "-4,-",
]
FORMULAS = [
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


@pytest.mark.parametrize("cell", NUMBERS + FORMULAS)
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
