import os

import numpy as np
import pytest

from tests.toy_encoder import ToyEncoder
from textbayes.encoders import cache
from textbayes.encoders.cache import cached_vectors
from textbayes.encoders.opening import open_encoder

TEXTS = [f"secret number {number}" for number in range(50)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTBAYES_CACHE", str(tmp_path))
    return tmp_path / "vectors"


def encoded(texts, given=None):
    """How many texts the encoder had to read. The vectors must be right either way."""
    given = given or ToyEncoder()
    encoder = open_encoder(given)
    given.read.clear()
    vectors = cached_vectors(encoder, texts)
    count = len(given.read)
    assert np.array_equal(vectors, encoder.read(texts)[:, 0])
    return count


def test_only_new_texts_are_encoded_beside_two_spot_checks():
    assert encoded(TEXTS * 2) == 50
    assert encoded([*TEXTS, "new"]) == 1 + 2
    assert encoded(TEXTS, ToyEncoder(seed=1)) == 50


def test_an_object_that_changed_where_the_probes_do_not_show_is_not_served_old_vectors():
    class Tuned(ToyEncoder):
        word = "secret"

        def encode(self, texts):
            return super().encode([text.replace("secret", self.word) for text in texts])

    assert encoded(TEXTS, Tuned()) == 50
    Tuned.word = "open"
    assert encoded(TEXTS, Tuned()) == 50 + 2


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_it_is_private_and_holds_no_text(folder):
    encoded(TEXTS)
    (file,) = folder.iterdir()
    assert (folder.stat().st_mode & 0o777, file.stat().st_mode & 0o777) == (0o700, 0o600)
    assert b"secret" not in file.read_bytes()


def test_the_least_recently_used_make_room(monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 150_000)
    rounds = [[f"{name} {text}" for text in TEXTS] for name in range(20)]
    for texts in rounds:
        encoded(texts + TEXTS)
    assert cache.cache_bytes() <= 160_000
    assert (encoded(TEXTS), encoded(rounds[0])) == (2, 50)


def test_the_command_shows_it_and_clears_it(folder, run):
    encoded(TEXTS)
    assert str(folder) in run("cache").stdout
    assert run("cache", "--clear").exit_code == 0
    assert not list(folder.iterdir())


def test_it_can_be_turned_off(folder, monkeypatch):
    monkeypatch.setenv("TEXTBAYES_CACHE", "off")
    assert (encoded(TEXTS), encoded(TEXTS), folder.exists()) == (50, 50, False)


def test_training_goes_on_when_it_is_damaged(folder, caplog):
    encoded(TEXTS)
    (folder / "vectors.sqlite").write_bytes(b"not a database" * 99)
    assert encoded(TEXTS) == 50
    assert caplog.text.count("textbayes cache --clear") == 1
