"""Each function on files gives what its command gives."""

import json
import shutil

import pytest

import textbayes as tb
from tests.ratings import ratings, write_ratings
from tests.tickets import CORPORA, tickets, write_csv

TRAIN, TEST, POOL = (CORPORA / f"tickets_{split}.csv" for split in ("train", "test", "unlabelled"))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "m.tbm"
    tb.train_files(TRAIN, output=path, method="multinomial")
    return path


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_training(run, tmp_path):
    path, seeds = tmp_path / "m.tbm", CORPORA / "tickets_seeds.json"
    arguments = "train", TEST, "--unlabeled", POOL, "--seeds", seeds, "--ngrams", 1, "-o", path
    result = tb.train_files([TEST], unlabelled=POOL, seeds=seeds, ngrams=1, output=path)
    assert result.to_dict() == lines(run(*arguments, "--json"))[0]
    assert f"{result}\n" == run(*arguments).stdout
    assert result.model.classify(tickets("train")[0]) == tb.load(path).classify(tickets("train")[0])


def test_training_checks_the_data_and_writes_nothing_unasked(tmp_path, caplog):
    texts, labels = tickets("test")
    path = write_csv(tmp_path / "d.csv", body=[*texts, texts[0]], queue=[*labels, "other"])
    model = tb.train_files(path, text="body", label="queue").model
    assert "Same text under different labels" in caplog.text and "rows 2, 62" in caplog.text
    assert isinstance(model, tb.TextClassifier) and list(tmp_path.iterdir()) == [path]
    assert tb.evaluate_files(model, path).documents == 61


def test_updating_leaves_the_model_as_it_is(run, saved, tmp_path):
    model, content = tb.load(saved), saved.read_bytes()
    result = tb.update_files(model, TEST)
    assert result.to_dict() == tb.update_files(saved, TEST).to_dict()
    assert result.to_dict() == lines(run("update", shutil.copy(saved, tmp_path), TEST, "--json"))[0]
    assert (tb.inspect(model)["documents"], tb.inspect(result.model)["documents"]) == (200, 260)
    assert saved.read_bytes() == content


def test_classifying(run, saved, tmp_path):
    table = tb.classify_files(tb.load(saved), TEST, top=2, words=2, min_precision=0.8)
    printed = run("classify", saved, TEST, "--top", 2, "--words", 2, "--min-precision", 0.8, "--json")
    assert table.to_dict()["rows"] == lines(printed)
    assert table.to_frame()["best_guess"].tolist() == tb.load(saved).predict(tickets("test")[0]).tolist()
    assert tb.classify_files(saved, TEST, output=tmp_path / "out.csv") is None
    assert (tmp_path / "out.csv").read_text(encoding="utf-8-sig") == run("classify", saved, TEST).stdout


def test_numbers(run, tmp_path):
    data, path = write_ratings(tmp_path / "r.csv", *ratings(60)), tmp_path / "m.tbm"
    model = tb.train_files(data, target="stars", output=path).model
    table = tb.predict_files(model, data, interval=0.8, explain=True)
    assert table.to_dict()["rows"] == lines(run("predict", path, data, "--interval", 0.8, "--explain", "--json"))
    assert tb.evaluate_files(model, data).to_dict() == lines(run("evaluate", path, data, "--json"))[0]
    with pytest.raises(tb.TextBayesError, match="Expected a fitted TextClassifier"):
        tb.classify_files(model, data)


def test_questions_about_models_and_data(run, saved):
    for result, arguments in [
        (tb.evaluate_files(saved, TEST), ("evaluate", saved, TEST)),
        (tb.cross_validate_files(TEST, folds=2, alpha=1), ("evaluate", TEST, "--folds", 2, "--alpha", 1)),
        (tb.audit_files(TRAIN, test=TEST), ("audit", TRAIN, "--test", TEST)),
        (tb.inspect(saved), ("inspect", saved)),
    ]:
        assert result.to_dict() == lines(run(*arguments, "--json"))[0]
        assert f"{result}\n" == run(*arguments).stdout
    printed = run("suggest", POOL, "--model", saved, "-n", 4, "--json")
    assert tb.suggest_files(POOL, model=saved, n=4).to_dict()["rows"] == lines(printed)


def test_a_note_on_thin_evidence_comes_once_for_all_folds(run):
    assert run("evaluate", TRAIN, "--folds", 4, "--min-precision", 0.95).stderr.count("too thin") == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda saved: tb.train_files([]), "No file was given"),
        (lambda saved: tb.train_files(None), "names of files"),
        (lambda saved: tb.train_files(TRAIN, methd="tan"), "Unknown setting 'methd'"),
        (lambda saved: tb.classify_files(saved, TEST, top=0), "top must be"),
        (lambda saved: tb.classify_files(saved, TEST, output=saved), "would overwrite the input"),
        (lambda saved: tb.predict_files(tb.load(saved), TEST), "Expected a fitted TextRegressor"),
        (lambda saved: tb.evaluate_files(tb.TextClassifier(), TEST), "TextClassifier, but this one is not fitted"),
    ],
)
def test_bad_arguments_are_named(saved, call, message):
    with pytest.raises(tb.TextBayesError, match=message):
        call(saved)
