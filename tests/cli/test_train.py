import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import textbayes as tb
from textbayes.training.methods import METHODS

ROOT = Path(__file__).parents[2]
TRAIN, TEST = ROOT / "corpora/tickets_train.csv", ROOT / "corpora/tickets_test.csv"
TEXTBOOK = ["--method", "multinomial", "--alpha", "1", "--weighting", "counts", "--ngrams", "1", "--no-calibrate"]
ROWS = [("red red blue", "A"), ("red", "A"), ("blue green", "Z")]


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def imported(*arguments):
    lines = python("-X", "importtime", "-m", "textbayes", *arguments).stderr.splitlines()
    return {line.rpartition("|")[2].strip().split(".")[0] for line in lines}


def test_it_says_what_it_read_chose_and_expects(run, tmp_path):
    printed = run("train", TRAIN, "-o", tmp_path / "m.tbm", "--method", "complement").stdout
    assert "Read 200 documents: 5 classes" in printed and "alpha" in printed and "95% interval" in printed
    summary = json.loads(run("train", TRAIN, "-o", tmp_path / "m.tbm", "--json").stdout)
    low, high = summary["estimate"]["interval"]
    assert summary["classes"]["billing"] == 40 and 0.5 < low < summary["estimate"]["accuracy"] < high < 1


def test_the_command_and_python_give_the_same_model(run, tmp_path):
    run("train", TRAIN, "-o", tmp_path / "m.tbm")
    with TRAIN.open(encoding="utf-8") as file:
        texts, labels = zip(*((row["text"], row["label"]) for row in csv.DictReader(file)), strict=True)
    expected = tb.TextClassifier().fit(texts, labels).predict_proba(texts)
    assert tb.load(tmp_path / "m.tbm").predict_proba(texts) == pytest.approx(expected)


@pytest.mark.parametrize("form", ["b.csv", "b.tsv", "b.jsonl", "folder"])
def test_the_worked_example_from_files_to_a_fresh_process(run, tmp_path, form):
    path = tmp_path / form
    if form == "folder":
        for number, (text, label) in enumerate(ROWS):
            (path / label).mkdir(parents=True, exist_ok=True)
            (path / label / f"{number}.txt").write_text(text)
    elif form == "b.jsonl":
        path.write_text("\n".join(json.dumps({"text": text, "label": label}) for text, label in ROWS))
    else:
        path.write_text("\n".join(map(("," if form == "b.csv" else "\t").join, [("text", "label"), *ROWS])))
    assert run("train", path, "-o", tmp_path / "b.tbm", *TEXTBOOK).exit_code == 0
    answer = json.loads(
        python("-m", "textbayes", "classify", "b.tbm", "--json", input="zzz red\r\n", cwd=tmp_path).stdout
    )
    assert (answer["label"], answer["probability"]) == ("A", pytest.approx(40 / 47))


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (None, [], "data.csv"),
        ("", [], "empty"),
        ("text,label\n", [], "data.csv"),
        ("text,label\nred,A\nblue,A\n", [], "only one class"),
        ("text,label\nred,A\nblue,Z\n", ["--label", "team"], "team"),
        ("text,label\n,A\n,Z\n", [], "no words"),
        ("text,label\nred,A\nblue,Z\n", ["--method", "svm"], "multinomial"),
        ("text,label\nred,A\nblue,Z\n", ["--alpha", "much"], "jeffreys"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_old_model(run, tmp_path, content, options, cause):
    data, model = tmp_path / "data.csv", tmp_path / "m.tbm"
    model.write_bytes(b"earlier")
    if content is not None:
        data.write_text(content)
    result = run("train", data, "-o", model, *options)
    assert result.exit_code == 2 and cause in result.stderr and result.stderr.count("Error") == 1
    assert model.read_bytes() == b"earlier" and not result.stdout


def test_the_scripts_are_the_commands(tmp_path):
    python(ROOT / "scripts/train.py", TRAIN, "-o", tmp_path / "m.tbm")
    assert json.loads(python(ROOT / "scripts/evaluate.py", tmp_path / "m.tbm", TEST, "--json").stdout)["accuracy"] > 0.7


def test_commands_import_only_what_they_use(tmp_path):
    model, heavy = tmp_path / "m.tbm", {"sklearn", "nltk", "pandas"}
    assert not imported("--help") & {*heavy, "numpy", "numba", "pyarrow", "scipy"}
    assert not imported("train", TRAIN, "-o", model) & heavy
    assert not imported("evaluate", model, TEST) & heavy
    assert not imported("classify", model, TEST, "--explain") & heavy


def test_loading_compiled_code_imports_no_linear_algebra(tmp_path):
    """A NumPy function inside a kernel would bring it in, and add a quarter of a second to every command."""
    seeded = TRAIN.parents[1] / "tests/saved/format-2/seeds.tbm"
    for command in ("train", TRAIN, "-o", tmp_path / "m.tbm"), ("classify", seeded, TEST):
        python("-m", "textbayes", *command)  # Compiling does import it.
        assert "scipy.linalg" not in python("-X", "importtime", "-m", "textbayes", *command).stderr


def test_the_number_of_threads_does_not_change_the_model(tmp_path):
    with TRAIN.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    lines = (json.dumps({"text": f"{a['text']} {b['text']}", "label": a["label"]}) for a in rows for b in rows[:15])
    (tmp_path / "many.jsonl").write_text("\n".join(lines))
    for threads in "13":
        environment = os.environ | {"NUMBA_NUM_THREADS": threads}
        python("-m", "textbayes", "train", "many.jsonl", "-o", threads, cwd=tmp_path, env=environment)
    texts = [row["text"] for row in rows]
    assert tb.load(tmp_path / "1").predict_proba(texts) == pytest.approx(tb.load(tmp_path / "3").predict_proba(texts))


def test_an_install_with_nowhere_to_write_compiles_and_says_so(tmp_path):
    """A file where each cache folder would be stops even root from writing there."""
    shutil.copytree(ROOT / "textbayes", tmp_path / "textbayes", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [path.parent for path in tmp_path.rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    code = "from textbayes.sparse import Rows; import numpy; print(Rows.from_dense(numpy.eye(2)).column_sums())"
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    for cache, compiles in (tmp_path / "textbayes/py.typed", 1), (tmp_path / "cache", 1), (tmp_path / "cache", 0):
        done = python("-c", code, cwd=tmp_path, env=environment | {"XDG_CACHE_HOME": str(cache)})
        assert done.stdout == "[1. 1.]\n" and done.stderr.count("Compiling") == compiles


def test_twenty_newsgroups(run, data, tmp_path):
    folder = data / "corpora/20newsgroups"
    run("train", folder / "train.jsonl.gz", "-o", tmp_path / "m.tbm")
    result = json.loads(run("evaluate", tmp_path / "m.tbm", folder / "test.jsonl.gz", "--json").stdout)
    assert result["accuracy"] > 0.87 and result["ece"] < 0.035 and (tmp_path / "m.tbm").stat().st_size < 30e6


def test_a_useless_model_is_saved_with_a_warning(run, tmp_path):
    result = run(
        "train", "-o", tmp_path / "m.tbm", input="text,label\n" + "".join(f"w{i},{i % 2}\n" for i in range(40))
    )
    assert result.exit_code == 0 and "not clearly more accurate" in result.stderr


def test_a_tables_name_is_refused_before_any_reading(run, tmp_path):
    result = run("train", tmp_path / "absent.csv", "-o", tmp_path / "victim.xlsx")
    assert result.exit_code == 2 and "victim.xlsx is the name of a table" in result.stderr


def test_the_help_names_every_method(run):
    text = run("train", "--help").stdout.partition("--method NAME")[2].partition("--ngrams")[0]
    assert set(METHODS) <= set(re.findall(r"[\w-]+", re.sub(r"-\n +", "-", text)))
