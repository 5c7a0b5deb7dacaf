import csv
import io
import json
import signal
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

import textbayes as tb
from tests.tickets import CORPORA, TEXTBOOK, corpus_b, fitted, tickets, write_csv

COMMAND = [sys.executable, "-m", "textbayes"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.fixture
def small(tmp_path):
    corpus_b().save(tmp_path / "b.tbm")
    return tmp_path / "b.tbm"


@pytest.fixture
def model(tmp_path):
    fitted().save(tmp_path / "tickets.tbm")
    return tmp_path / "tickets.tbm"


def objects(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_each_line_gets_an_answer_and_empty_ones_a_flag(run, small):
    result = run("classify", small, "--json", input="red\n\n?!\n")
    assert objects(result) == [
        {"text": "red", "label": "A", "probability": pytest.approx(40 / 47), "flag": None},
        {"text": "", "label": "A", "probability": pytest.approx(2 / 3), "flag": "empty"},
        {"text": "?!", "label": "A", "probability": pytest.approx(2 / 3), "flag": "no known word"},
    ]
    assert "1 empty, 1 no known word" in result.stderr


def test_other_columns_are_kept_and_clashes_renamed(run, model):
    rows = list(csv.DictReader(io.StringIO(run("classify", model, CORPORA / "tickets_test.csv").stdout)))
    assert list(rows[0]) == ["id", "text", "input_label", "hours", "label", "probability", "flag"]
    assert [row["label"] for row in rows] == fitted().predict(tickets("test")[0]).tolist()


@pytest.mark.parametrize("classes", [[3, -1], [True, False], [0.0, 2.0], ["007", "1"]])
def test_labels_keep_their_type(run, tmp_path, classes):
    tb.TextClassifier(**TEXTBOOK).fit(["red", "blue"], classes).save(tmp_path / "model")
    (row,) = objects(run("classify", tmp_path / "model", "--json", "--top", 5, "--explain", input="red"))
    assert [row["label"], row["label_2"], row["rival"]] == [*classes, classes[1]]
    assert type(row["label"]) is type(classes[0]) or isinstance(classes[0], float)
    assert row["probability"] + row["probability_2"] == pytest.approx(1) and "label_3" not in row


def test_explanations_add_up_in_json(run, model):
    for row in objects(run("classify", model, CORPORA / "tickets_test.csv", "--json", "--words", 2)):
        amounts = [term["amount"] for term in row["words_for"] + row["words_against"]]
        assert len(amounts) <= 4 and row["baseline"] + sum(amounts) + row["rest"] == pytest.approx(row["score"])


def test_explanations_are_text_in_csv_and_lists_in_parquet(run, small, tmp_path):
    (row,) = csv.DictReader(io.StringIO(run("classify", small, "--explain", input="red red green").stdout))
    assert (row["words_for"], row["words_against"]) == ("red (+2.10)", "green (-1.03)")
    run("classify", small, "--explain", "-o", tmp_path / "out.parquet", input="red\n\n")
    assert [len(terms) for terms in pq.read_table(tmp_path / "out.parquet")["words_for"].to_pylist()] == [1, 0]


def test_it_abstains_with_a_null_label(run, model):
    texts = [*tickets("test")[0], ""]
    result = run("classify", model, "--json", "--min-precision", 0.8, input="\n".join(texts) + "\n")
    expected = fitted().classify(texts, min_precision=0.8)
    assert [(row["label"], row["flag"], row["best_guess"]) for row in objects(result)] == [
        (one.label, one.flag, one.best_guess) for one in expected
    ]
    answered = sum(one.label is not None for one in expected)
    assert 0 < answered < 60 and f"Answered {answered} of 61" in result.stderr


def test_a_formula_stays_text(run, tmp_path):
    tb.TextClassifier(**TEXTBOOK).fit(["red", "blue"], ["=1+1", "@b"]).save(tmp_path / "model")
    _, row = csv.reader(io.StringIO(run("classify", tmp_path / "model", "--explain", input="=red()").stdout))
    assert not any(cell.startswith(("=", "@")) for cell in row)


def test_output_never_overwrites_an_input(run, small, tmp_path):
    data = write_csv(tmp_path / "new.csv", text=["red"])
    for target in data, small:
        before = target.read_bytes()
        assert run("classify", small, data, "-o", target).exit_code == 2
        assert target.read_bytes() == before


def test_a_regression_model_is_refused(run, tmp_path):
    tb.TextRegressor().fit(["red", "blue", "red blue", "pink"], [1, 3, 2, 5]).save(tmp_path / "model")
    result = run("classify", tmp_path / "model", input="red")
    assert result.exit_code == 2 and "predict" in result.stderr


def test_it_answers_line_by_line_and_stops_quietly_on_ctrl_c(small):
    with subprocess.Popen([*COMMAND, "classify", small, "--json"], **PIPES) as process:
        for word, label in (b"red", "A"), (b"green", "Z"):
            process.stdin.write(word + b"\n")
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["label"] == label
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130 and b"Traceback" not in process.stderr.read()


def test_a_closed_pipe_ends_quietly(small, tmp_path):
    (tmp_path / "many.txt").write_text("red\n" * 100_000)
    with subprocess.Popen([*COMMAND, "classify", small, tmp_path / "many.txt"], **PIPES) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(60) == 141 and b"Error" not in process.stderr.read()


def test_the_commands_import_no_heavy_library(model, tmp_path):
    data = str(CORPORA / "tickets_test.csv")
    commands = [
        ["classify", str(model), data, "--json", "--explain", "--top", "2", "--min-precision", "0.8"],
        ["evaluate", str(model), data, "--report", str(tmp_path / "page.html")],
        ["evaluate", "--folds", "2", "--group", "id", data],
        ["audit", data],
        ["inspect", str(model)],
        ["train", data, "-o", str(tmp_path / "m.tbm"), "--method", "multinomial"],
        ["update", str(tmp_path / "m.tbm"), data],
        ["suggest", str(CORPORA / "tickets_unlabelled.csv"), "-n", "2"],
    ]
    script = (
        "import sys\nfrom textbayes.cli.main import main\n"
        f"assert not any([main(command, standalone_mode=False) for command in {commands}])\n"
        "sys.exit(' '.join({'sklearn', 'pandas', 'nltk'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
