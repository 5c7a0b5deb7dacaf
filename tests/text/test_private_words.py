import pickle

import numpy as np

from textbayes.text.private_words import PrivateWords, is_digest, siphash, unsealed
from textbayes.text.words import Words

WORDS = ["apple", "zebra", "пароль", "a-word-of-more-than-sixteen-bytes"]
TABLE = PrivateWords.marked(Words.of(WORDS), np.array([False, True, True, True]))


def test_siphash_gives_the_published_test_vectors():
    key, message = np.arange(16, dtype=np.uint8).view(np.uint64), np.arange(32, dtype=np.uint8)
    found = {size: siphash(message, 0, size, key) for size in (0, 1, 8, 15)}
    assert found == {0: 0x726FDB47DD0E0E31, 1: 0x74F839C593DC67FD, 8: 0x93F5F5799A932462, 15: 0xA129CA6149BE45E5}


def test_a_digest_is_spelled_as_the_manual_says():
    sealed = TABLE.sealed()
    number = int(siphash(Words.of(["zebra"]).data, 0, 5, sealed.salt))
    assert sealed.strings()[1] == "#" + "".join(chr(ord("A") + number // 26**place % 26) for place in range(12))


def test_a_sealed_table_finds_the_same_words_and_shows_only_the_public_ones():
    sealed, sought = TABLE.sealed(), Words.of(["pear", *reversed(WORDS), "zebras"])
    assert sealed.find(sought).tolist() == TABLE.find(sought).tolist() == [-1, 3, 2, 1, 0, -1]
    assert set(sealed.strings()) & set(WORDS) == {"apple"}
    assert is_digest(sealed).tolist() == [False, True, True, True]


def test_another_table_has_other_digests():
    other = PrivateWords.marked(Words.of(["pear", "zebra"]), np.array([False, True]))
    assert other.sealed().strings()[1] != TABLE.sealed().strings()[1]


def test_a_word_that_is_seen_again_is_readable_until_the_table_is_sealed_again():
    sealed = TABLE.sealed()
    opened = unsealed(sealed, Words.of(["pear", "zebra", "apple"]))
    assert opened.strings() == ["apple", "zebra", *sealed.strings()[2:]]
    assert opened.sealed().strings() == sealed.strings()


def test_a_pickle_is_sealed():
    assert b"zebra" not in pickle.dumps(TABLE)
    assert pickle.loads(pickle.dumps(TABLE)).find(Words.of(WORDS)).tolist() == [0, 1, 2, 3]
