from types import SimpleNamespace

import numpy as np
import pytest

import textbayes as tb
from tests.toy_encoder import ToyEncoder
from textbayes.encoders.opening import in_place_of, open_encoder


class Swayed(ToyEncoder):
    def encode(self, texts):
        vectors = super().encode(texts)
        return vectors + 0.01 * vectors.mean(axis=0)


def test_an_object_that_its_batch_sways_gets_one_text_at_a_time():
    encoder = open_encoder(Swayed())
    assert np.array_equal(encoder.read(["red tea", "blue", " "])[:1], encoder.read(["red tea"]))


def test_an_object_is_known_by_its_vectors():
    saved = open_encoder(ToyEncoder())
    assert np.array_equal(in_place_of(saved, ToyEncoder()).read(["tea"]), saved.read(["tea"]))
    for other in ToyEncoder(seed=1), "english":
        with pytest.raises(tb.TextBayesError, match="another model"):
            in_place_of(saved, other)


@pytest.mark.parametrize(
    "encode",
    [
        lambda texts: np.ones(4),
        lambda texts: np.ones((2, 4)),
        lambda texts: [[1.0] * len(text) for text in texts],
        lambda texts: np.full((len(texts), 4), np.nan),
        lambda texts: None,
    ],
)
def test_an_object_that_gives_no_vectors_is_refused(encode):
    with pytest.raises(tb.TextBayesError, match=r"SimpleNamespace\.encode"):
        open_encoder(SimpleNamespace(encode=encode))
