import json
import logging
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import log_loss

import textbayes as tb
from tests.tickets import CORPORA, TEXTBOOK, fitted, tickets, topical, write_csv
from tests.toy_encoder import ToyEncoder
from textbayes.analysis import recalibration

TEST = CORPORA / "tickets_test.csv"


def drawn(count, seed, signal=0.15, shares=(0.25, 0.25, 0.25, 0.25)):
    labels = np.random.default_rng(seed).choice(len(shares), count, p=shares).tolist()
    return topical(labels, seed, signal), labels


@cache
def trained(**settings):
    """A model of documents that are much clearer than those of `drawn`."""
    return tb.TextClassifier(**settings).fit(*drawn(400, 0, signal=0.4))


@pytest.mark.parametrize("settings", [{}, TEXTBOOK], ids=["default", "textbook"])
def test_the_figures_hold_after_drift(settings):
    def drifted(count, seed):
        texts, labels = drawn(count, seed, signal=0.2)
        return texts, [(label + 1) % 4 if row % 5 == 0 else label for row, label in enumerate(labels)]

    old, test = trained(**settings), drifted(4000, 1)
    stated, before = old.estimate_, tb.evaluate(old, *test)
    new = tb.recalibrate(old, *drifted(1500, 2))
    after = tb.evaluate(new, *test, min_precision=0.75, overall=True)
    assert new.estimate_["interval"][0] < after.accuracy < new.estimate_["interval"][1]
    assert after.ece < 0.7 * before.ece
    assert after.abstention["precision"] > 0.75 and after.abstention["coverage"] > 0.1
    assert old.estimate_ == stated and tb.evaluate(old, *test).ece == before.ece


def test_the_biases_follow_new_shares_and_a_missing_class_is_still_answered():
    shares = (0.8, 0.1, 0.1, 0)
    new, (texts, labels) = tb.recalibrate(trained(), *drawn(300, 2, shares=shares)), drawn(2000, 1, shares=shares)
    assert new.score(texts, labels) > trained().score(texts, labels) + 0.03
    losses = [log_loss(labels, model.predict_proba(texts), labels=range(4)) for model in (new, trained())]
    assert losses[0] < 0.8 * losses[1]
    assert new.predict([""]).tolist() == [0]
    assert new.score(*drawn(100, 3, signal=0.8)) > 0.9


def test_no_answer_is_measured_by_a_head_that_was_fitted_to_it(monkeypatch):
    """With loose priors, the biases memorise a sample in which each label occurs once, and means nothing."""
    monkeypatch.setattr(recalibration, "_BIAS_DEVIATIONS", np.array([30.0]))
    labels = list(range(40))
    model = tb.TextClassifier("multinomial").fit(topical(labels * 3, 0, 0.4), labels * 3)
    texts, labels = topical(labels[:12], 1, 0), labels[:12]
    new = tb.recalibrate(model, texts * 3, labels * 3)
    assert new.estimate_["accuracy"] == 0 < new.score(texts, labels)


def test_copies_count_in_the_accuracy_but_do_not_narrow_its_interval():
    texts, labels = drawn(200, 2)
    once, fivefold = (tb.recalibrate(trained(), texts * n, labels * n).estimate_ for n in (1, 5))
    assert fivefold["documents"] == 200 and fivefold["interval"] == pytest.approx(once["interval"], abs=0.011)
    mostly_one_mistake = tb.recalibrate(trained(), texts + topical([0], 5, 1.0) * 200, labels + [1] * 200)
    assert mostly_one_mistake.estimate_["accuracy"] < 0.5


def test_labels_that_the_model_lacks_are_mistakes(caplog, tmp_path):
    texts, labels = drawn(600, 2, signal=0.5)
    labels = [9] * 150 + labels[150:]
    tb.recalibrate(trained(), texts, labels).save(tmp_path / "new.tbm")
    new = tb.load(tmp_path / "new.tbm")
    assert "no class 9 (150 of 600" in caplog.text
    assert new.estimate_["accuracy"] == pytest.approx(0.75, abs=0.01)
    assert tb.inspect(new)["baseline"] == np.bincount(labels[150:]).max() / 600
    assert set(new.thresholds(0.9, overall=True).values()) == {np.inf}


def test_a_large_sample_is_thinned_fairly_whatever_its_order(monkeypatch, tmp_path):
    monkeypatch.setattr(recalibration, "MOST_DOCUMENTS", 1000)
    texts, labels = drawn(4000, 2, signal=0.6)
    right = write_csv(tmp_path / "right.csv", text=texts[:3000], label=labels[:3000])
    wrong = write_csv(tmp_path / "wrong.csv", text=texts[3000:], label=[(c + 1) % 4 for c in labels[3000:]])
    monkeypatch.setattr("textbayes.corpus.documents.BATCH_BYTES", 1)
    for files in [right, wrong], [wrong, right]:
        found = tb.recalibrate_files(trained(), files).to_dict()
        assert found["recalibrated_on"] == 1000 and found["estimate"]["accuracy"] == pytest.approx(0.75, abs=0.04)


def one_label_a_class():
    texts, labels = tickets("train")
    return tb.TextClassifier().fit(texts, [c if labels.index(c) == row else None for row, c in enumerate(labels)])


KINDS = {
    "seeds": lambda: tb.train_files(CORPORA / "tickets_unlabelled.csv", seeds=CORPORA / "tickets_seeds.json").model,
    "one label a class": one_label_a_class,
    "tan": lambda: fitted(method="tan"),
    "raw complement": lambda: fitted(method="complement", calibrate=False),
    "an impossible class": lambda: tb.TextClassifier(class_prior=[0, 1, 1, 1, 1]).fit(*tickets("train")),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_model_gets_an_estimate_and_still_explains_itself(kind, tmp_path):
    texts, labels = tickets("test")
    tb.recalibrate(KINDS[kind](), texts, labels).save(tmp_path / "new.tbm")
    new = tb.load(tmp_path / "new.tbm")
    assert new.estimate_["accuracy"] == pytest.approx(new.score(texts, labels), abs=0.1)
    second, first = np.sort(new.predict_log_proba(texts[:1])[0])[-2:]
    assert new.explain(texts[:1])[0].score == pytest.approx(first - second)
    assert any(answer.label for answer in new.classify(texts, min_precision=0.1, overall=True))


@pytest.mark.parametrize("name", ["auto", "textbook", "nigam", "seeds", "boosted"])
def test_a_file_of_format_1_is_recalibrated(name, tmp_path):
    old = Path(__file__).parents[1] / "saved" / "format-1" / f"{name}.tbm"
    tb.recalibrate_files(old, TEST, output=tmp_path / "new.tbm")
    real = tb.evaluate_files(tmp_path / "new.tbm", TEST).accuracy
    assert tb.load(tmp_path / "new.tbm").estimate_["accuracy"] == pytest.approx(real, abs=0.1)


def test_an_encoder_stays_with_the_model():
    encoder = ToyEncoder()
    new = tb.recalibrate(tb.TextClassifier(encoder=encoder).fit(*tickets("train")), *tickets("test"))
    assert new.encoder is encoder
    assert new.estimate_["accuracy"] == pytest.approx(new.score(*tickets("test")), abs=0.05)


def test_saved_clusters_get_an_estimate(tmp_path):
    tb.cluster(tickets("train")[0]).save(tmp_path / "clusters.tbm")
    texts = tickets("test")[0]
    new = tb.recalibrate(tmp_path / "clusters.tbm", texts, tb.load(tmp_path / "clusters.tbm").predict(texts))
    assert new.estimate_["accuracy"] > 0.85 and "Expected accuracy" in str(tb.inspect(new))


def test_the_command_replaces_the_model_and_update_keeps_what_it_set(run, tmp_path):
    path = tmp_path / "model.tbm"
    fitted(**TEXTBOOK).save(path)
    assert "Recalibrated on a sample of 60 documents" in run("recalibrate", path, TEST).stdout
    assert "Recalibrated on a sample of 60 documents" in run("inspect", path).stdout
    texts, labels = tickets("test")
    expected = tb.recalibrate(fitted(**TEXTBOOK), texts, labels)
    assert np.array_equal(tb.load(path).predict_proba(texts), expected.predict_proba(texts))

    run("update", path, write_csv(tmp_path / "one.csv", text=["refund"], label=["billing"]))
    assert tb.load(path).estimate_ == expected.estimate_
    assert tb.load(path).predict_proba(texts) == pytest.approx(expected.predict_proba(texts), abs=0.05)
    run("update", path, write_csv(tmp_path / "new.csv", text=["my lawyer"], label=["legal"]))
    found = json.loads(run("inspect", path, "--json").stdout)
    assert (found["recalibrated_on"], found["estimate"]) == (0, None)


def test_the_few_labels_of_a_good_model_are_recognised_by_their_counts(caplog):
    training = drawn(40, 0, signal=0.5)
    model = tb.TextClassifier().fit(*training)
    with caplog.at_level(logging.WARNING):
        tb.recalibrate(model, *drawn(40, 1, signal=0.5))
        assert "too good" not in caplog.text
        tb.recalibrate(model, *training)
        assert "just as many documents of each class" in caplog.text


def test_the_training_data_gets_a_warning(caplog):
    training = drawn(400, 0, signal=0.1)
    model = tb.TextClassifier().fit(*training)
    with caplog.at_level(logging.WARNING):
        tb.recalibrate(model, *drawn(400, 1, signal=0.1))
        assert "too good" not in caplog.text
        tb.recalibrate(model, *training)
        assert "too good" in caplog.text


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        ([], [], "No document has a label"),
        (["a", "b"], [None, None], "No document has a label"),
        (["refund"] * 30, ["billing"] * 30, "1 different labelled text, and"),
        (tickets("test")[0], ["x"] * 60, "None of the labels is a class"),
    ],
)
def test_a_useless_sample_is_refused(texts, labels, message):
    with pytest.raises(tb.TextBayesError, match=message):
        tb.recalibrate(fitted(), texts, labels)


def test_only_a_model_is_replaced(tmp_path):
    other = Path(shutil.copy(TEST, tmp_path / "other.csv"))
    with pytest.raises(tb.TextBayesError):
        tb.recalibrate_files(fitted(), TEST, output=other)
    assert other.read_bytes() == TEST.read_bytes()


def test_a_model_is_not_overwritten_with_the_figures_of_its_own_training_data(run, tmp_path):
    model, data = tmp_path / "m.tbm", CORPORA / "tickets_train.csv"
    run("train", data, "-o", model)
    before = model.read_bytes()
    refused = run("recalibrate", model, data)
    assert refused.exit_code == 2 and "its own training data" in refused.stderr and model.read_bytes() == before
    assert run("recalibrate", model, data, "-o", tmp_path / "new.tbm").exit_code == 0
