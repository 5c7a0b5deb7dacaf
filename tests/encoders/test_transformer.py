import numpy as np
import pytest

from tests.tickets import tickets
from tests.tiny_bert import layers, write_model
from textbayes.encoders.opening import open_encoder


def direction(vector):
    return pytest.approx(vector / np.linalg.norm(vector), abs=1e-5)


def test_the_readings_are_those_of_a_plain_forward_pass(tmp_path):
    encoder = open_encoder(write_model(tmp_path))
    *_, inner, last = layers("red tea ##pot ! [UNK]")
    assert encoder.readings == ("mean", "opening", "inner")
    mean, opening, second_last = encoder.read(["red teapot! mauve"])[0]
    assert mean == direction(last.mean(axis=0))
    assert opening == direction(last[1] + last[2])
    assert second_last == direction(inner.mean(axis=0))


@pytest.mark.parametrize(
    ("pooling", "weights"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, [1, 0, 0, 0, 0, 0]),
        ({"pooling_mode": "lasttoken"}, [0, 0, 0, 0, 0, 1]),
        ({"pooling_mode_weightedmean_tokens": True}, [1, 2, 3, 4, 5, 6]),
        ({"pooling_mode_mean_tokens": True}, [1, 1, 1, 1, 1, 1]),
        ({"pooling_mode_mean_tokens": True, "include_prompt": False}, [0, 0, 0, 1, 1, 1]),
    ],
)
def test_the_models_own_pooling_and_prefix_are_followed(tmp_path, pooling, weights):
    prompts = {"prompts": {"q": "query: ", "other": "red "}, "default_prompt_name": "q"}
    mean, opening, _ = open_encoder(write_model(tmp_path, pooling=pooling, prompts=prompts)).read(["blue tea"])[0]
    last = layers("query : blue tea")[-1]
    assert mean == direction(weights @ last)
    assert opening == direction(last[3] + last[4])


def test_a_family_gives_what_its_files_leave_out(tmp_path):
    assert open_encoder(write_model(tmp_path / "e5-small-v2")).recipe.prefix == "query: "
    assert open_encoder(write_model(tmp_path / "bge-small-en")).recipe.pooling == "cls"


def test_a_long_text_is_read_in_equal_pieces_up_to_the_budget(tmp_path):
    encoder = open_encoder(write_model(tmp_path))
    halves = [layers(word * 7)[-1].mean(axis=0) for word in ("red ", "blue ")]
    assert encoder.read(["red " * 7 + "blue " * 7])[0, 0] == direction(sum(halves))
    within, beyond, plain = encoder.read(["red " * 400 + "tea " * 99, "red " * 512 + "tea " * 99, "red " * 9**6])
    assert np.array_equal(beyond, plain)
    assert not np.array_equal(within, plain)


def test_odd_texts(english):
    blank, invisible, surrogate, question = english.read([" \n", "\u200b", "a \ud800", "a ?"])
    assert not blank.any()
    assert not invisible.any()
    assert np.array_equal(surrogate, question)
    assert english.read([]).shape == (0, 3, 384)


def test_english_gives_the_cosines_in_the_manual_of_sentence_transformers(english):
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    first, second, third = english.read(texts)[:, 0]
    assert [first @ second, first @ third, second @ third] == pytest.approx([0.6660, 0.1046, 0.1411], abs=0.04)


def test_a_text_has_the_same_bits_in_any_batch(english):
    texts = tickets("test")[0]
    together = english.read(texts)
    assert np.array_equal(english.read(texts[::-1])[::-1], together)
    assert np.array_equal([english.read([text])[0] for text in texts[:20]], together[:20])


def test_tokens_stand_on_their_own_characters(english):
    text = "  Héllo, [SEP] 今天 don't"
    places = english.tokens(text).places
    assert "".join(text[place] for place in places[1:-1]) == "l,[E]今天o't"
    assert places[0] == places[-1] == -1
