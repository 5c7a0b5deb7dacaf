import json

import pytest

import textbayes as tb
from tests.tickets import CORPORA, TEXTBOOK, fitted, tickets, write_csv

TEST = CORPORA / "tickets_test.csv"


@pytest.fixture
def model(tmp_path):
    fitted().save(tmp_path / "tickets.tbm")
    return tmp_path / "tickets.tbm"


def test_batches_add_up_to_the_whole(run, model, tmp_path):
    texts, labels = tickets("test")
    first = write_csv(tmp_path / "first.csv", text=["no label", *texts[:25]], label=["", *labels[:25]])
    second = write_csv(tmp_path / "second.csv", text=texts[25:], label=[f" {label.upper()}" for label in labels[25:]])
    found, whole = (
        json.loads(run("evaluate", model, first, second, "--json").stdout),
        tb.evaluate(fitted(), texts, labels),
    )
    assert (found["documents"], found["unlabelled"]) == (60, 1)
    assert [found[name] for name in ("accuracy", "macro_f1", "ece")] == pytest.approx(
        [whole.accuracy, whole.macro_f1, whole.ece]
    )
    assert [mistake["position"] - 1 for mistake in found["mistakes"]] == [
        mistake.position for mistake in whole.mistakes
    ]
    for mistake in found["mistakes"]:
        place = mistake["position"]
        assert mistake["place"] == (f"{first}, row {place + 2}" if place < 26 else f"{second}, row {place - 24}")


def test_the_summary_and_the_page(run, model, tmp_path):
    printed = run("evaluate", model, TEST, "--min-precision", 0.8, "--report", tmp_path / "page.html").stdout
    assert f"Accuracy {fitted().score(*tickets('test')):.1%} (95% interval" in printed
    assert all(part in printed for part in ("Calibration error", "recall", "taken for", "Asked for a precision of 0.8"))
    assert "Confusion matrix" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_folds_take_a_group_column_and_the_options_of_train(run, tmp_path):
    texts, labels = tickets("train")
    groups = [str(i % 9) for i in range(200)]
    data = write_csv(tmp_path / "data.csv", text=texts, label=labels, shop=groups)
    result = run(
        "evaluate",
        "--folds",
        3,
        "--group",
        "shop",
        "--method",
        "complement",
        data,
        "--json",
        "--report",
        tmp_path / "page.html",
    )
    expected = tb.cross_validate(tb.TextClassifier("complement"), texts, labels, folds=3, groups=groups)
    assert json.loads(result.stdout)["fold_accuracies"] == expected.fold_accuracies


def test_misuse_is_explained(run, model, tmp_path):
    data = write_csv(tmp_path / "data.csv", text=["red", "blue"], label=["x", "y"])
    before = data.read_bytes()
    for arguments, message in [
        ((), "Give a MODEL"),
        ((model, TEST, "--group", "id"), "need --folds"),
        ((TEST,), "not a textbayes model"),
        ((model, data), "None of the labels is a class"),
        ((model, data, "--report", data), "would overwrite"),
        ((model, data, "--report", model), "would overwrite"),
        (("--folds", 2, data, "--report", data), "would overwrite"),
    ]:
        result = run("evaluate", *arguments)
        assert result.exit_code == 2 and message in result.stderr, arguments
    assert data.read_bytes() == before


def test_control_characters_do_not_reach_the_terminal(run, tmp_path):
    texts, labels = ["red \x1b[2J", "blue \x07"] * 2 + ["red \x9b"], ["a\x1b[31m", "b\r\u202e\x07"] * 2 + ["c\x9b"]
    tb.TextClassifier(**TEXTBOOK).fit(texts[:2], labels[:2]).save(tmp_path / "model")
    data = write_csv(tmp_path / "data.csv", text=texts, label=labels)
    for command in ("evaluate", tmp_path / "model", data), ("inspect", tmp_path / "model"), ("audit", data):
        for flags in (), ("--json",):
            result = run(*command, *flags)
            assert result.exit_code == 0 and "[31m" in result.stdout
            assert result.output.replace("\n", "").isprintable()


def test_a_score_on_the_training_file_is_called_too_good(run, model):
    assert (
        f"far above the {fitted().estimate_['accuracy']:.1%}"
        in run("evaluate", model, CORPORA / "tickets_train.csv").stdout
    )
    assert json.loads(run("evaluate", model, TEST, "--json").stdout)["too_good"] is False
    texts, labels = tickets("train")
    few = tb.evaluate(fitted(), texts[:5], labels[:5])
    assert few.accuracy == 1 and not few.too_good


@pytest.mark.parametrize(
    ("flags", "rule", "asked"),
    [
        (["--min-precision", 0.9, "--overall"], {"min_precision": 0.9, "overall": True}, "a precision of 0.9 overall"),
        (["--min-probability", 0.7], {"min_probability": 0.7}, "a probability of 0.7"),
    ],
)
def test_answers_to_unseen_classes_count_against_the_precision(run, model, tmp_path, flags, rule, asked):
    texts, labels = tickets("test")
    labels = ["new"] * 20 + list(labels[20:])
    data = write_csv(tmp_path / "data.csv", text=texts, label=labels)
    given = [answer.label for answer in fitted().classify(texts, **rule)]
    assert [
        json.loads(line)["label"] for line in run("classify", model, TEST, "--json", *flags).stdout.splitlines()
    ] == given
    answered, unseen = 60 - given.count(None), 20 - given[:20].count(None)
    assert 0 < unseen < 20
    kept = json.loads(run("evaluate", model, data, "--json", *flags).stdout)["abstention"]
    assert (kept["answered"], kept["unseen_answered"]) == (answered, unseen)
    assert kept["precision"] == sum(a == b for a, b in zip(given, labels, strict=True)) / answered
    printed = run("evaluate", model, data, "--report", tmp_path / "page.html", *flags).stdout
    for shown in " ".join(printed.split()), (tmp_path / "page.html").read_text(encoding="utf-8"):
        assert f"Asked for {asked}" in shown and f"never seen their label: {unseen} of 20" in shown
    folded = json.loads(run("evaluate", "--folds", 2, TEST, "--json", *flags).stdout)["abstention"]
    assert rule.items() <= folded.items()
