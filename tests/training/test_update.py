import json

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

import textbayes as tb
from tests.large import TEXTBOOK, make_corpus, shrink, write_csv
from textbayes.training import update as updating

TEXTS, LABELS = make_corpus(1500)
QUERIES, TRUTH = make_corpus(600, seed=1)
B = ["red red blue", "red", "blue green"], ["A", "A", "Z"]


def reloaded(model, folder):
    model.save(folder / "m.tbm")
    return tb.load(folder / "m.tbm")


def test_one_row_at_a_time_honours_the_prior():
    model = tb.TextClassifier(**TEXTBOOK, class_prior=[0.1, 0.9])
    for text, label in zip(*B, strict=True):
        model.partial_fit([text], [label])
    assert model.predict_proba(["red"])[0, 0] == pytest.approx(20 / 83)


@pytest.mark.parametrize("classes", [None, ["A", "Z"]])
@pytest.mark.parametrize("settings", [{}, TEXTBOOK, {"method": "complement"}, {"method": "bernoulli"}])
def test_a_model_answers_after_its_first_row(settings, classes):
    model = tb.TextClassifier(**settings)
    for text, label in zip(*B, strict=True):
        probabilities = model.partial_fit([text], [label], classes).predict_proba(["red", ""])
        assert np.allclose(probabilities.sum(axis=1), 1) and probabilities[0].argmax() == 0
    assert model.classes_.tolist() == ["A", "Z"]


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"method": "complement", "weighting": "binary", "ngrams": 2},
        {"method": "bernoulli", "weighting": "auto", "char_ngrams": 2},
        {"class_prior": {0: 0.5, 1: 0.2, 2: 0.3}},
    ],
)
def test_updating_a_saved_textbook_model_equals_fit(change, tmp_path):
    labels = np.unique(LABELS, return_inverse=True)[1]
    order = np.argsort(labels == 0, kind="stable")
    texts, labels, weights = np.array(TEXTS)[order], labels[order], np.random.default_rng(0).random(len(order))
    model = tb.TextClassifier(**TEXTBOOK | change).fit(texts[:500], labels[:500], weights[:500])
    for part in slice(500, 501), slice(501, 1300), slice(1300, None):
        model = reloaded(model, tmp_path).partial_fit(texts[part], labels[part], sample_weight=weights[part])
    whole = tb.TextClassifier(**TEXTBOOK | change).fit(texts, labels, weights)
    assert np.allclose(model.predict_proba(QUERIES), whole.predict_proba(QUERIES), atol=1e-9)
    assert model.model_.training == whole.model_.training and model.classes_.dtype == labels.dtype


def test_a_long_stream_stays_calibrated_and_is_seldom_refitted(monkeypatch):
    shrink(monkeypatch.setattr)
    fitted, train = [], updating.train_on
    monkeypatch.setattr(updating, "train_on", lambda rows, how: fitted.append(len(rows)) or train(rows, how))
    model = tb.TextClassifier()
    for first in range(0, 1500, 20):
        model.partial_fit(TEXTS[first : first + 20], LABELS[first : first + 20]).predict(["w1"])
    assert max(fitted) < 500 and sum(fitted) < 6 * max(fitted)
    assert model.model_.training.documents == 1500 and model.increments_.kept is None
    accuracy = model.score(QUERIES, TRUTH)
    assert accuracy > tb.TextClassifier("multinomial").fit(TEXTS[:500], LABELS[:500]).score(QUERIES, TRUTH)
    assert model.predict_proba(QUERIES).max(axis=1).mean() == pytest.approx(accuracy, abs=0.1)


def test_a_tuned_model_gains_words_and_classes_but_no_ngram_of_one_text(tmp_path, caplog):
    model = reloaded(tb.TextClassifier("multinomial", ngrams=2).fit(TEXTS, LABELS), tmp_path)
    model.partial_fit(["red berry bush", "a red berry", "my pin", "my pin", "none"], [*["yew"] * 4, None])
    model = reloaded(model, tmp_path)
    names = set(model.model_.vocabulary.names())
    assert "red berry" in names and not {"berry bush", "my pin", "pin", "none"} & names
    assert model.predict(["pin"])[0] == "yew"
    assert model.predict(["red berry"])[0] == "yew" and model.estimate_ is None
    assert "without a label" in caplog.text and "calibrated before there was 'yew'" in caplog.text


def test_limits_on_the_vocabulary_hold():
    model = tb.TextClassifier(**TEXTBOOK, max_features=4).fit(*B)
    assert len(model.partial_fit(["pink grey", "pink"], ["A", "Z"]).model_.vocabulary) == 4
    assert model.partial_fit(["teal"], ["A"]).model_.vocabulary.names() == ["blue", "green", "pink", "red"]


@pytest.mark.parametrize("method", ["auto", "tan", "boosted"])
def test_other_methods_need_retraining(method, run, tmp_path):
    model = reloaded(tb.TextClassifier(method).fit(TEXTS[:30], LABELS[:30]), tmp_path)
    before = (tmp_path / "m.tbm").read_bytes()
    with pytest.raises(tb.TextBayesError, match="needs retraining"):
        model.partial_fit(*B)
    result = run("update", tmp_path / "m.tbm", write_csv(tmp_path / "b.csv", *B))
    assert result.exit_code == 2 and "needs retraining" in result.stderr
    assert (tmp_path / "m.tbm").read_bytes() == before


def test_a_model_from_em_needs_retraining():
    model = tb.TextClassifier(**TEXTBOOK).fit([*B[0], "red"], [*B[1], None])
    with pytest.raises(tb.TextBayesError, match="needs retraining"):
        model.partial_fit(*B)


def test_a_refused_or_empty_batch_leaves_the_model_unfitted():
    model = tb.TextClassifier().partial_fit([], [])
    with pytest.raises(tb.TextBayesError, match="labels"):
        model.partial_fit(["red"], ["A", "Z"])
    with pytest.raises(NotFittedError):
        model.predict(["red"])


def test_the_command_adds_a_large_file_to_a_model_with_numbered_classes(run, tmp_path, monkeypatch):
    shrink(monkeypatch.setattr)
    labels = np.unique(LABELS, return_inverse=True)[1].tolist()
    tb.TextClassifier(**TEXTBOOK).fit(TEXTS[:100], labels[:100]).save(tmp_path / "m.tbm")
    result = run("update", tmp_path / "m.tbm", write_csv(tmp_path / "a.csv", TEXTS[100:], labels[100:]), "--json")
    assert json.loads(result.stdout)["added"]["documents"] == 1400
    whole = tb.TextClassifier(**TEXTBOOK).fit(TEXTS, labels)
    assert np.allclose(tb.load(tmp_path / "m.tbm").predict_proba(QUERIES), whole.predict_proba(QUERIES))


def test_the_command_keeps_the_models_spelling_and_names_new_classes(run, tmp_path):
    tb.TextClassifier(**TEXTBOOK).fit(*B).save(tmp_path / "m.tbm")
    data = write_csv(tmp_path / "a.csv", ["red", "pink"], ["a", "M"])
    result = run("update", tmp_path / "m.tbm", data, "-o", tmp_path / "new.tbm")
    assert "Added 2 documents and 1 feature. New classes: M." in result.stdout
    assert tb.load(tmp_path / "new.tbm").classes_.tolist() == ["A", "M", "Z"]
    assert tb.load(tmp_path / "m.tbm").classes_.tolist() == ["A", "Z"]
    assert run("update", tmp_path / "m.tbm", data, "-o", data).exit_code == 2
    assert "nothing to add" in run("update", tmp_path / "m.tbm", write_csv(data, ["red"], [""])).stderr


@pytest.mark.parametrize("start", ["fit", "partial_fit"])
@pytest.mark.parametrize("prior", [{"A": 0.1, "Z": 0.9}, [0.1, 0.9]])
def test_a_class_without_a_prior_is_refused_and_the_model_stays(start, prior, tmp_path):
    model = getattr(tb.TextClassifier(**TEXTBOOK, class_prior=prior), start)(*B)
    with pytest.raises(tb.TextBayesError, match="no value for the class 'M'"):
        model.partial_fit(["red", "pink"], ["A", "M"])
    assert reloaded(model, tmp_path).predict_proba(["red"])[0, 0] == pytest.approx(20 / 83)


def test_a_saved_prior_serves_a_numbered_class_that_comes_later(tmp_path):
    model = tb.TextClassifier(**TEXTBOOK, class_prior={0: 0.2, 1: 0.3, 2: 0.5}).fit(B[0], [0, 0, 1])
    model = reloaded(model, tmp_path).partial_fit(["pink"], [2])
    assert model.predict_proba([""])[0] == pytest.approx([0.2, 0.3, 0.5])


@pytest.mark.parametrize("classes", [None, ["A", "B"]])
def test_a_model_of_one_class_has_nothing_to_explain(classes):
    model = tb.TextClassifier().partial_fit(["a"], ["A"], classes)
    with pytest.raises(tb.TextBayesError, match="only one class, 'A'"):
        model.explain(["a"])
    assert json.loads(json.dumps(tb.inspect(model), allow_nan=False))["classes"][0]["top_words"] == []
