"""Models with an encoder, from training to their files, as a user meets them."""

import copy
import functools
import gzip
import json
import pickle
import shutil
import zipfile

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import normalized_mutual_info_score

import textbayes as tb
from tests.tickets import CORPORA, fitted, tickets, topical, write_csv
from tests.tiny_bert import write_model
from tests.toy_encoder import ToyEncoder
from textbayes.corpus import reservoir
from textbayes.encoders import pretrained
from textbayes.encoders.cache import cache_bytes
from textbayes.models.explanation import highlight

QUERIES = [
    "I want a reimbursement, not the café's excuses!",
    "<p>Where is my shipment?</p>",
    "",
    "今天 👍🏽",
    "tea " * 600,
]
RATED = [
    f"{thing} was {word}"
    for thing in ("food", "the room", "service", "our trip")
    for word in ("good", "great", "bad", "poor")
]
RATINGS = [4, 5, 2, 1] * 4


@pytest.fixture
def model(english):
    return fitted(encoder="english")


@functools.cache
def toy_model():
    return tb.TextClassifier(encoder=ToyEncoder()).fit(*tickets("train"))


def test_words_that_training_never_saw_are_answered(model):
    answers = model.classify(["overbilled", "undelivered", " "])
    assert [answer.label for answer in answers[:2]] == ["billing", "shipping"]
    assert "no known word" not in [answer.flag for answer in answers]
    assert answers[2].flag == "empty"


def test_another_subject_is_flagged(model):
    others = ["Whisk the eggs with the sugar and bake it for an hour.", "Who won the World Cup in 1998?"]
    assert [answer.flag for answer in model.classify(others)] == ["unlike every class"] * 2
    assert np.mean([answer.flag is not None for answer in model.classify(tickets("test")[0])]) < 0.15


def test_an_answer_never_depends_on_its_batch(model):
    texts = tickets("test")[0][:20] + QUERIES
    assert np.array_equal([model.predict_proba([text])[0] for text in texts], model.predict_proba(texts))


@pytest.mark.parametrize("kind", ["english", "object"])
def test_explanations_add_up(kind, request):
    model = toy_model() if kind == "object" else request.getfixturevalue("model")
    logs = np.sort(model.predict_log_proba(QUERIES), axis=1)
    for text, why, odds in zip(QUERIES, model.explain(QUERIES, words=None), logs[:, -1] - logs[:, -2], strict=True):
        terms = why.words_for + why.words_against
        assert why.baseline + sum(term.amount for term in terms) == pytest.approx(odds, abs=1e-9)
        assert len({term.text for term in terms}) == len(terms)
        stretches = highlight(model.model_, text, list(model.classes_).index(why.label), None)
        assert why.baseline + sum(amount for _, amount in stretches) == pytest.approx(odds, abs=1e-9)
    assert ("overall meaning" in str(model.explain(["reimbursement"])[0])) == (kind == "object")


def test_an_unknown_word_gets_its_share(model):
    (why,) = model.explain(["hello, I was overbilled"], label="billing", words=1)
    assert why.words_for[0].text == "overbilled"


def test_the_file_names_the_encoder_and_holds_no_documents_vector(model, english, tmp_path):
    model.save(tmp_path / "m.tbm")
    loaded = tb.load(tmp_path / "m.tbm")
    assert np.array_equal(loaded.predict_proba(QUERIES), model.predict_proba(QUERIES))
    assert tb.inspect(tmp_path / "m.tbm")["encoder"] == english.described()
    with zipfile.ZipFile(tmp_path / "m.tbm") as archive:
        assert english.checksum in archive.read("header.json").decode()
    nearness = loaded.model_.nearness
    kept = np.vstack([nearness.means, nearness.centre, loaded.model_.featurizers["meaning"].centre[0]])
    cosines = english.read(tickets("train")[0])[:, 0] @ kept.T / np.linalg.norm(kept, axis=1)
    assert cosines.max() < 0.9


def test_pickling_copying_and_cloning(model):
    for each in model, toy_model():
        expected = each.predict_proba(QUERIES[:3])
        for other in pickle.loads(pickle.dumps(each)), copy.deepcopy(each), clone(each).fit(*tickets("train")):
            assert np.array_equal(other.predict_proba(QUERIES[:3]), expected)


def test_an_object_is_given_again(tmp_path):
    toy_model().save(path := tmp_path / "m.tbm")
    with pytest.raises(tb.TextBayesError, match=r"Python object \(ToyEncoder\)"):
        tb.load(path)
    with pytest.raises(tb.TextBayesError, match="another model"):
        tb.load(path, encoder=ToyEncoder(seed=1))
    loaded = tb.load(path, encoder=(given := ToyEncoder()))
    assert loaded.encoder is given
    assert np.array_equal(loaded.predict_proba(QUERIES), toy_model().predict_proba(QUERIES))
    assert tb.inspect(path)["encoder"] == {"name": "ToyEncoder"}


def test_the_commands_find_a_folder_that_has_moved(tmp_path, run, monkeypatch):

    data = write_csv(
        tmp_path / "d.csv",
        text=[f"{word} {'tea ' * n}" for word in ("red", "blue") for n in range(6)],
        label=["a"] * 6 + ["b"] * 6,
    )
    folder, path = write_model(tmp_path / "first"), tmp_path / "m.tbm"
    assert f"the encoder {folder}" in " ".join(run("train", data, "-o", path, "--encoder", folder).stdout.split())
    before = run("classify", path, data).stdout
    shutil.move(folder, tmp_path / "second")
    pretrained._opened.cache_clear()
    assert "Give its folder with --encoder" in run("classify", path, data).stderr
    assert run("classify", path, data, "--encoder", tmp_path / "second").stdout == before
    assert json.loads(run("evaluate", path, data, "--encoder", tmp_path / "second", "--json").stdout)["documents"] == 12


def test_predicting_keeps_no_vector(tmp_path, monkeypatch):
    model = toy_model()
    monkeypatch.setenv("TEXTBAYES_CACHE", str(tmp_path))
    model.explain(QUERIES)
    tb.evaluate(model, *tickets("test"))
    assert cache_bytes() == 0


def test_folds_encode_each_text_once(english, tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTBAYES_CACHE", str(tmp_path))
    read, original = [], type(english).read
    monkeypatch.setattr(type(english), "read", lambda self, texts: read.extend(texts) or original(self, texts))
    tb.cross_validate_files(CORPORA / "tickets_test.csv", folds=3, encoder="english")
    texts = set(tickets("test")[0])
    assert sorted(text for text in read if text in texts) == sorted(texts)


def test_it_cannot_be_updated():
    with pytest.raises(tb.TextBayesError, match="encoder"):
        tb.TextClassifier(encoder=ToyEncoder()).partial_fit(*tickets("test"))
    model = tb.TextClassifier("multinomial", encoder=ToyEncoder()).fit(*tickets("test"))
    with pytest.raises(tb.TextBayesError, match="learned from an encoder"):
        tb.update_files(model, CORPORA / "tickets_train.csv")


def test_regression_knows_unseen_words_and_explains_them(english, tmp_path):
    tb.TextRegressor(encoder="english").fit(RATED, RATINGS).save(tmp_path / "r.tbm")
    model, texts = tb.load(tmp_path / "r.tbm"), ["food was superb", "food was dreadful", ""]
    numbers = model.predict(texts)
    assert numbers[0] > numbers[1] + 1
    assert numbers[2] == pytest.approx(3)
    explanations = model.explain(texts, words=None)
    sums = [why.baseline + sum(term.amount for term in why.words_up + why.words_down) for why in explanations]
    assert sums == pytest.approx(numbers, abs=1e-9)
    assert "dreadful" in [term.text for term in explanations[1].words_down]
    assert tb.inspect(model)["words_up"]


def test_suggest_tells_topics_that_share_no_word(english):
    topics = [
        ["puppy", "kitten", "dog", "cat", "hamster"],
        ["violin", "cello", "flute", "piano", "trumpet"],
        ["mortgage", "loan", "debt", "credit", "interest rate"],
    ]
    found = tb.suggest([text for topic in topics for text in topic], n=3, encoder="english")
    assert sorted(each.position // 5 for each in found) == [0, 1, 2]


def test_audit_finds_a_wrong_label_by_meaning(english):
    texts, labels = tickets("train")
    arguments = [*texts, "Courier misplaced consignment, undelivered shipment"], [*labels, "account"]
    words, meaning = (tb.audit(*arguments, encoder=encoder).suspects[0] for encoder in (None, "english"))
    assert (meaning["position"], meaning["likely"]) == (200, "shipping")
    assert meaning["probability"] != words["probability"]


@pytest.mark.parametrize("count", [200, 600])
def test_clusters_gain_from_meaning(english, data, count):

    with gzip.open(data / "corpora/clinc150/train.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines][:: 2000 // count][:count]
    texts, labels = [row["text"] for row in rows], [row["label"] for row in rows]
    words, meaning = (
        normalized_mutual_info_score(
            labels, list(map(str, tb.cluster(texts, clusters=len(set(labels)), encoder=encoder).labels()))
        )
        for encoder in (None, "english")
    )
    assert meaning > words + 0.03


def test_train_mentions_the_encoder_only_for_few_short_english_texts(tmp_path, run):
    texts, labels = tickets("test")
    cases = {"few": texts, "long": [text * 20 for text in texts], "other": [text[::-1] for text in texts]}
    files = [write_csv(tmp_path / f"{name}.csv", text=column, label=labels) for name, column in cases.items()]
    results = [run("train", file, "-o", tmp_path / "m.tbm") for file in [*files, CORPORA / "tickets_train.csv"]]
    assert [result.stderr.count("--encoder english") for result in results] == [1, 0, 0, 0]


def test_of_a_large_corpus_only_the_sample_is_encoded(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTBAYES_CACHE", "off")
    monkeypatch.setattr(reservoir, "SAMPLE_BYTES", 60_000)
    labels = np.arange(3000) % 3
    texts, given = topical(labels), ToyEncoder()
    model = tb.TextClassifier(encoder=given).fit(texts, labels)
    assert model.model_.training.documents == 3000
    assert 200 < len(set(given.read) & set(texts)) < 600
    assert model.score(topical(labels[:200], seed=1), labels[:200]) > 0.95
