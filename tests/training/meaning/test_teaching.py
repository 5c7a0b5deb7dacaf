"""An encoder beside the words: with a pool, without one, from names, and distilled."""

import gzip
import json
import re
import zlib
from itertools import product

import numpy as np
import pytest

import textbayes as tb
from tests.topics import first_labels, topic_corpus
from textbayes.corpus.features import MEANING
from textbayes.models.options import Options
from textbayes.training.train import train

NAMES = np.array(["apples", "boats", "clouds", "drums"])
WORDS = {"char_ngrams": None}  # Pieces of the made-up words would give their class away.


def random_vector(key):
    return np.random.default_rng(zlib.crc32(key.encode())).normal(size=32)


class TopicEncoder:
    """It knows that the words of a class, and its name, are about one thing, as far as `knowledge` goes."""

    def __init__(self, knowledge=0.7):
        self.knowledge = knowledge

    def encode(self, texts):
        return np.array([sum(map(self._vector, text.split()), np.zeros(32)) for text in texts])

    def _vector(self, word):
        if word in NAMES:
            return random_vector(f"c{NAMES.tolist().index(word)}")
        topic = re.match(r"c\d", word)
        return random_vector(word) + (self.knowledge * random_vector(topic[0]) if topic else 0)


class NoiseEncoder:
    def encode(self, texts):
        return np.array([random_vector(text) for text in texts])


def hard_corpus(size, seed=0):
    """Texts so short that the words alone need many labels."""
    return topic_corpus([size] * 4, seed=seed, length=5, own=0.5)


def named(labels, names=NAMES):
    return np.array([label and str(names[int(label[1])]) for label in labels], object)


def fitted(texts, labels, **settings):
    return tb.TextClassifier(**WORDS, **settings).fit(texts, labels)


def chosen(model):
    return model.model_.training.chosen["meaning"]


TEXTS, LABELS = hard_corpus(100)
TEST = hard_corpus(150, seed=1)
FEW = first_labels(LABELS, 4)


@pytest.mark.parametrize("em", ["auto", "off"])
def test_an_encoder_that_knows_the_classes_adds_to_a_few_labels(em):
    words = fitted(TEXTS, FEW, em=em).score(*TEST)
    assert fitted(TEXTS, FEW, em=em, encoder=TopicEncoder()).score(*TEST) > words + 0.05


@pytest.mark.parametrize("labels", [first_labels(LABELS, 15), LABELS], ids=["a pool", "all labels"])
def test_an_encoder_that_knows_nothing_does_no_harm(labels):
    assert fitted(TEXTS, labels, encoder=NoiseEncoder()).score(*TEST) > fitted(TEXTS, labels).score(*TEST) - 0.03


@pytest.mark.parametrize("settings", [{}, {"em": "off"}, {"distil": True}], ids=str)
def test_held_out_scores_know_nothing_of_labels_that_were_drawn_at_random(settings):
    labels = first_labels(np.random.default_rng(0).permutation(LABELS), 25)
    trained = train(TEXTS, labels, Options(encoder=NoiseEncoder(), **WORDS, **settings))
    right = trained.combination.scores.argmax(axis=1) == trained.corpus.holdout.truth
    assert right.mean() < 0.38  # Three standard errors above chance.


def test_the_estimate_is_near_the_accuracy_on_new_documents():
    model = fitted(TEXTS, first_labels(LABELS, 20), encoder=TopicEncoder(0.4))
    assert model.estimate_["accuracy"] == pytest.approx(model.score(*TEST), abs=0.07)


def test_names_count_as_far_as_the_labels_bear_them_out():
    true = fitted(TEXTS, named(FEW), encoder=TopicEncoder())
    misleading = fitted(TEXTS, named(FEW, np.roll(NAMES, 1)), encoder=TopicEncoder())
    codes = fitted(TEXTS, FEW, encoder=TopicEncoder())
    assert chosen(true)["shares"]["names"] > 0.15
    assert chosen(misleading)["shares"]["names"] < 0.03
    assert chosen(codes)["shares"]["names"] == 0
    assert misleading.score(TEST[0], named(TEST[1], np.roll(NAMES, 1))) > codes.score(*TEST) - 0.03


def test_names_alone_make_a_model_though_no_document_has_them():
    model = fitted(TEXTS, None, classes=NAMES.tolist(), encoder=TopicEncoder())
    assert model.score(TEST[0], named(TEST[1])) > 0.8
    assert model.estimate_ is None
    assert chosen(model)["shares"]["words"] == 0
    # A risk of 0.4 among four classes is a ceiling of 1 - 0.4 * 3/4.
    confidence = model.predict_proba(TEST[0]).max(axis=1)
    assert confidence.max() == pytest.approx(0.7, abs=0.005)
    assert confidence.mean() > 0.6


def test_seeds_for_classes_that_are_codes_are_enough():
    seeds = {f"c{topic}": [f"c{topic}w{number}" for number in range(6)] for topic in range(4)}
    words = fitted(TEXTS, None, seeds=seeds).score(*TEST)
    assert fitted(TEXTS, None, seeds=seeds, encoder=TopicEncoder()).score(*TEST) > words > 0.5
    assert fitted(TEXTS, None, seeds=seeds, encoder=NoiseEncoder()).score(*TEST) > words - 0.03


def test_the_model_has_one_head_which_is_no_documents_vector():
    texts, labels = [TEXTS[0], *TEXTS[100:104], *TEXTS[200:204]], ["c0"] + ["c1"] * 4 + ["c2"] * 4
    model = fitted(texts, labels, encoder=NoiseEncoder()).model_
    (head,) = model.views[MEANING]
    vectors = model.featurizers[MEANING].vectors(texts)
    cosines = vectors @ head.weights / np.maximum(np.linalg.norm(head.weights, axis=0), 1e-9)
    assert 0.3 < np.abs(cosines).max() < 0.8


def test_a_distilled_model_is_words_alone_and_better_for_its_teacher(tmp_path):
    few = first_labels(LABELS, 2)
    fitted(TEXTS, few, encoder=TopicEncoder(), distil=True).save(tmp_path / "pupil.tbm")
    pupil = tb.load(tmp_path / "pupil.tbm")  # A model with an object as its encoder would need it here.
    assert list(pupil.model_.featurizers) == ["words"]
    assert pupil.score(*TEST) > fitted(TEXTS, few).score(*TEST) + 0.05


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        (FEW, {}, "needs an encoder"),
        (FEW, {"encoder": NoiseEncoder(), "em": "off"}, "needs the default EM"),
        (LABELS, {"encoder": NoiseEncoder()}, "needs unlabelled documents"),
    ],
)
def test_distilling_says_what_it_lacks(labels, settings, message):
    with pytest.raises(tb.TextBayesError, match=message):
        fitted(TEXTS, labels, distil=True, **settings)


@pytest.mark.parametrize(
    "settings",
    [{}, {"distil": True}, {"em": "basic"}, {"method": "tan"}, {"calibrate": False}, {"class_prior": "uniform"}],
    ids=str,
)
@pytest.mark.parametrize("labels", [["a", "b", None, None, None], ["a", "b", "a", "b", None]], ids=str)
def test_a_handful_of_documents_is_enough(labels, settings):
    texts = ["c0w1 c0w2", "c1w1 c1w2", "c0w1 c0w3", "c1w1 c1w3", "c1w2 c1w3"]
    model = fitted(texts, labels, encoder=TopicEncoder(), **settings)
    assert model.predict(["c0w1 c0w2 c0w3", "c1w1 c1w2 c1w3"]).tolist() == ["a", "b"]


@pytest.mark.parametrize("guidance", ["labels", "seeds"])
def test_too_many_documents_times_classes_are_refused_before_any_is_encoded(guidance):
    class UnusedEncoder(NoiseEncoder):
        def encode(self, texts):
            assert not any(text.startswith("qq") for text in texts)
            return super().encode(texts)

    words = ["qq" + "".join(letters) for letters in product("bcdfghjklmnpqrt", repeat=4)][:20_001]
    labels = [f"c{row % 5000}" for row in range(len(words))]
    given = {"labels": labels} if guidance == "labels" else {"seeds": dict(zip(labels, words, strict=True))}
    with pytest.raises(tb.TextBayesError, match="is 100,000,000, and there are 20,001 times 5,000"):
        fitted(words, given.get("labels"), seeds=given.get("seeds"), encoder=UnusedEncoder())


def test_classes_with_only_a_name_keep_their_documents_beside_labelled_classes(english, data):
    with gzip.open(data / "corpora/clinc150/train.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    rng = np.random.default_rng(30)
    classes = rng.permutation(sorted({row["label"] for row in rows}))[:30].tolist()
    rows = rng.permutation([row for row in rows if row["label"] in classes])
    texts, labels = [row["text"] for row in rows], np.array([row["label"] for row in rows])
    shown = np.full(1500, None)
    for name in classes[10:]:
        shown[np.flatnonzero(labels[:1500] == name)[:8]] = name

    model = tb.TextClassifier(classes=classes, encoder="english").fit(texts[:1500], shown)
    is_right = model.predict(texts[1500:1800]) == labels[1500:1800]
    assert is_right[np.isin(labels[1500:1800], classes[:10])].mean() > 0.9
