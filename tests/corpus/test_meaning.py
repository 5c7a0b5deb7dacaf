import numpy as np
import pytest
from sklearn.preprocessing import normalize

from tests.tickets import tickets
from tests.tiny_bert import layers, write_model
from textbayes.corpus import meaning
from textbayes.corpus.documents import Documents
from textbayes.corpus.meaning import MeaningFeaturizer
from textbayes.encoders.opening import open_encoder

TEXTS = ["red", "blue tea", "green tea !", "red red", "teapot", "blue"]


def fitted(encoder, texts):
    return MeaningFeaturizer.fit(encoder, True, Documents.of(texts, None))


def test_readings_are_centred_and_can_be_uncentred(english):
    texts = tickets("test")[0]
    featurizer, block = fitted(english, [*texts, ""])
    raw = english.read(texts)
    for place, columns in enumerate(featurizer.readings.values()):
        assert block[:-1, columns] == pytest.approx(normalize(raw[:, place] - raw[:, place].mean(axis=0)), abs=1e-5)
    assert not block[-1].any()
    assert np.array_equal(featurizer.vectors([*texts, ""]), block)
    assert featurizer.uncentred(block)[:-1] == pytest.approx(raw[:, 0], abs=1e-5)


def test_a_page_is_read_as_its_text(english):
    featurizer, _ = fitted(english, TEXTS)
    page, text = featurizer.vectors(["<html><body><p>Lost parcel</p></body></html>", "Lost parcel"])
    assert np.array_equal(page, text)


def test_the_centre_of_a_few_texts_is_not_kept(tmp_path):
    assert not fitted(open_encoder(write_model(tmp_path)), TEXTS[:2] * 9)[0].centre.any()


def test_a_large_corpus_gets_one_reading(tmp_path, monkeypatch):
    encoder = open_encoder(write_model(tmp_path))
    _, whole = fitted(encoder, TEXTS)
    monkeypatch.setattr(meaning, "_MOST_NUMBERS", 100)
    featurizer, block = fitted(encoder, TEXTS)
    assert np.array_equal(block, whole[:, :8])
    assert np.array_equal(featurizer.vectors(TEXTS), block)


def test_shares_are_the_tokens_own_vectors_under_the_weights(tmp_path):
    featurizer, _ = fitted(open_encoder(write_model(tmp_path)), TEXTS)
    weights = np.random.default_rng(0).normal(size=24)
    for text in "red blue", "green teapot ! " * 9:
        total = featurizer.vectors([text])[0] @ weights
        assert featurizer.shares(text, weights).amounts.sum() == pytest.approx(total, abs=1e-4)

    weights[8:] = 0
    tokens = layers("red blue")[-1]
    length = np.linalg.norm(tokens.mean(axis=0))
    length *= np.linalg.norm(tokens.mean(axis=0) / length - featurizer.centre[0])
    red, blue = featurizer.shares("red blue", weights).amounts
    assert red - blue == pytest.approx((tokens[1] - tokens[2]) @ weights[:8] / 4 / length, abs=1e-4)
