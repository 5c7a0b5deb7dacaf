"""No command's output replaces a file of another kind."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import textbayes as tb

TEXTS = {"billing": "my card was charged twice", "shipping": "the parcel has not arrived"}
TABLE = "text,label\n" + "".join(f"{text} {i},{label}\n" for i in range(6) for label, text in TEXTS.items())
FILES = {
    "a.csv": TABLE,
    "a.jsonl": '{"text": "late again", "label": "shipping"}\n',
    "a.txt": "the parcel is late\n",
    "a.mbox": "From a@example.org Mon Mar  2 10:00:00 2026\nSubject: late\n\nthe parcel\n",
    "a": "From a@example.org Mon Mar  2 10:00:00 2026\nSubject: late\n\nthe parcel\n",
    "a.html": "<!DOCTYPE html>\n<title>Parcels</title><p>late",
    "a.xml": "<feed>late</feed>",
}
COMMANDS = {
    "train b.csv -o": "new",
    "update m.tbm b.csv -o": "new.bin",
    "evaluate m.tbm b.csv --report": "new.html",
    "cluster b.csv --report": "new.html",
    "cluster b.csv -o": "new.xlsx",
    "classify m.tbm b.csv -o": "new.txt",
    "classify m.tbm b.csv --explain -o": "new.json",
    "suggest pool.txt -o": "new.csv",
    "network learn b.csv -o": "new.xml.gz",
    "network sample n.bif -o": "new",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)
    for name, content in {**FILES, "b.csv": TABLE, "pool.txt": "\n".join(TEXTS.values())}.items():
        Path(name).write_text(content)
    assert run("train", "b.csv", "-o", "m.tbm", "--method", "multinomial").exit_code == 0
    assert run("network", "learn", "b.csv", "-o", "n.bif").exit_code == 0


@pytest.mark.parametrize("command", [*(c for c in COMMANDS if "b.csv" in c or "pool" in c), "cluster b.csv --save"])
def test_data_is_never_replaced(run, command):
    for name, content in FILES.items():
        result = run(*command.split(), name)
        assert result.exit_code == 2 and name in result.stderr
        assert Path(name).read_text() == content


@pytest.mark.parametrize(("command", "name"), COMMANDS.items())
def test_an_earlier_output_and_an_empty_file_are_replaced(run, command, name):
    Path(name).touch()
    assert run(*command.split(), name).exit_code == 0
    first = os.stat(name)
    assert run(*command.split(), name).exit_code == 0
    assert not os.path.samestat(first, os.stat(name))


@pytest.mark.parametrize("command", ["classify m.tbm b.csv -o", "evaluate m.tbm b.csv --report"])
def test_a_model_is_not_replaced_by_anything_else(run, command):
    shutil.copy("m.tbm", "model")
    assert run(*command.split(), "model").exit_code == 2
    assert Path("model").read_bytes() == Path("m.tbm").read_bytes()


def test_python_does_not_save_a_model_over_data():
    with pytest.raises(tb.TextBayesError, match=r"a\.mbox exists and is not a model"):
        tb.load("m.tbm").save("a.mbox")


@pytest.mark.skipif(os.name != "posix", reason="elsewhere the second update is refused")
def test_two_updates_at_once_both_count():
    os.mkfifo("slow.csv")
    Path("quick.csv").write_text("text,label\nforgot my password,login\n")
    update = [sys.executable, "-m", "textbayes", "update", "m.tbm"]
    environment = {**os.environ, "PYTHONPATH": str(Path(tb.__file__).parents[1])}
    slow = subprocess.Popen([*update, "slow.csv"], env=environment)
    with open("slow.csv", "w") as pipe:  # This returns when the first update has read the model and wants its data.
        quick = subprocess.Popen([*update, "quick.csv"], env=environment)
        with pytest.raises(subprocess.TimeoutExpired):
            quick.wait(3)
        pipe.write("text,label\nsend it back,returns\n")
    assert slow.wait() == quick.wait() == 0
    assert sorted(tb.load("m.tbm").classes_) == ["billing", "login", "returns", "shipping"]
