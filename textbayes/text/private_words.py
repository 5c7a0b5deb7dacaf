"""A table of words, some of which are saved only as keyed digests. They can be looked up, but not read."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from textbayes.compiled import kernel
from textbayes.text.words import Words, find_words, load_eight
from textbayes.validation import require_array

_MARK = ord("#")
_DIGEST_SIZE = 13
"""A digest is spelled as `#` and twelve capitals, which is no token, since tokens are case-folded."""


@dataclass(frozen=True, eq=False)
class PrivateWords(Words):
    """The words where `private` is true are replaced by their digests whenever the table is saved or pickled.

    A digest is the word's SipHash-2-4 (Aumasson and Bernstein 2012) under the key `salt`. A table gets its salt when it
    is first sealed, and from then on may hold digests.
    """

    private: np.ndarray
    salt: np.ndarray | None = None

    @staticmethod
    def marked(words: Words, private: np.ndarray, salt: np.ndarray | None = None) -> Words:
        """Return `words` with these ones private. The table is a plain one if none is."""
        if not private.any():
            return Words(words.data, words.offsets)
        return PrivateWords(words.data, words.offsets, private, salt)

    def take(self, ids: np.ndarray) -> Words:
        return PrivateWords.marked(super().take(ids), self.private.take(ids), self.salt)

    def find(self, words: Words) -> np.ndarray:
        if self.salt is None:
            return super().find(words)
        return _find_or_digests(self.data, self.offsets, *self._index, words.data, words.offsets, self.salt)

    def sealed(self) -> "PrivateWords":
        """Return the table with a digest in place of every private word."""
        readable = np.flatnonzero(self.private & ~self.is_digest)
        if not len(readable):
            return self
        salt = key_of(self) if self.salt is None else self.salt
        digests = Words(*_digests(self.data, self.offsets, readable, salt))
        return replace(self.respelled(readable, digests), salt=salt)

    @cached_property
    def is_digest(self) -> np.ndarray:
        """Whether each word is held only as its digest."""
        starts = self.offsets[:-1]
        second = self.data.take(starts + 1)
        looks_sealed = (self.data.take(starts) == _MARK) & (second >= ord("A")) & (second <= ord("Z"))
        return looks_sealed & (np.diff(self.offsets) == _DIGEST_SIZE)

    def validate(self) -> None:
        super().validate()
        require_array(self.private, np.bool_, (len(self),))
        require_array(self.salt, np.uint64, (2,))

    def __reduce__(self) -> tuple[Any, ...]:
        sealed = self.sealed()
        return PrivateWords, (sealed.data, sealed.offsets, sealed.private, sealed.salt)

    def respelled(self, ids: np.ndarray, spellings: Words) -> "PrivateWords":
        """Return the table with these `spellings` in place of the words `ids`."""
        places = np.arange(len(self))
        places[ids] = len(self) + np.arange(len(ids))
        words = Words.end_to_end([self, spellings]).take(places)
        return replace(self, data=words.data, offsets=words.offsets)


def is_private(words: Words) -> np.ndarray:
    """Return whether each word of any table is private."""
    return words.private if isinstance(words, PrivateWords) else np.zeros(len(words), bool)


def is_digest(words: Words) -> np.ndarray:
    """Return whether each word of any table is held only as its digest."""
    return words.is_digest if isinstance(words, PrivateWords) else np.zeros(len(words), bool)


def unsealed(table: Words, words: Words) -> Words:
    """Return any `table` with each of `words` in place of its digest. Such a word is still private."""
    if not isinstance(table, PrivateWords) or table.salt is None:
        return table
    ids = table.find(words)
    found = np.flatnonzero(ids >= 0)
    return table.respelled(ids[found], words.take(found))


def key_of(words: Words) -> np.ndarray:
    """Return 128 bits that only someone who knows every word of the table could work out.

    They stand in for random bits, so that the same documents give the same file. They depend on nothing but these
    words, and so can't confirm a guess at anything that a model has left out.
    """
    digest = hashlib.blake2b(words.data.tobytes(), digest_size=16)
    return np.frombuffer(digest.digest(), "<u8").astype(np.uint64)


@kernel
def _rotated(value: np.uint64, bits: int) -> np.uint64:
    return value << np.uint64(bits) | value >> np.uint64(64 - bits)


@kernel
def _sip_round(a: np.uint64, b: np.uint64, c: np.uint64, d: np.uint64) -> tuple[np.uint64, ...]:
    a += b
    c += d
    b = _rotated(b, 13) ^ a
    d = _rotated(d, 16) ^ c
    a = _rotated(a, 32) + d
    c += b
    b = _rotated(b, 17) ^ c
    d = _rotated(d, 21) ^ a
    return a, b, _rotated(c, 32), d


@kernel
def siphash(data: np.ndarray, start: int, size: int, key: np.ndarray) -> np.uint64:
    """Return SipHash-2-4 of the `size` bytes from `data[start]`. Eight spare bytes must end `data`."""
    a, b = key[0] ^ np.uint64(0x736F6D6570736575), key[1] ^ np.uint64(0x646F72616E646F6D)
    c, d = key[0] ^ np.uint64(0x6C7967656E657261), key[1] ^ np.uint64(0x7465646279746573)
    for done in range(0, size + 1, 8):
        block = load_eight(data, start + done)
        if size - done < 8:  # The last block has the bytes that are left, and the size in its top byte.
            block &= (np.uint64(1) << np.uint64(8 * (size - done))) - np.uint64(1)
            block |= np.uint64(size) << np.uint64(56)
        d ^= block
        for _ in range(2):
            a, b, c, d = _sip_round(a, b, c, d)
        a ^= block
    c ^= np.uint64(0xFF)
    for _ in range(4):
        a, b, c, d = _sip_round(a, b, c, d)
    return a ^ b ^ c ^ d


@kernel
def _digests(data: np.ndarray, offsets: np.ndarray, ids: np.ndarray, salt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two arrays of a `Words` that has the digests of the words `ids`."""
    out = np.empty(len(ids) * _DIGEST_SIZE + 8, np.uint8)
    bounds = np.empty(len(ids) + 1, np.uint32)
    bounds[0] = 0
    for i in range(len(ids)):
        start, first = np.int64(offsets[ids[i]]), i * _DIGEST_SIZE
        digest = siphash(data, start, offsets[ids[i] + 1] - start, salt)
        out[first] = _MARK
        for place in range(1, _DIGEST_SIZE):
            out[first + place] = np.uint64(65) + digest % np.uint64(26)
            digest //= np.uint64(26)
        bounds[i + 1] = first + _DIGEST_SIZE
    out[len(ids) * _DIGEST_SIZE :] = 0
    return out, bounds


@kernel
def _find_or_digests(
    data: np.ndarray, offsets: np.ndarray, hashes: np.ndarray, slots: np.ndarray,
    sought: np.ndarray, bounds: np.ndarray, salt: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Look up each word, and then the digests of those that were not found."""
    ids = find_words(data, offsets, hashes, slots, sought, bounds)
    missing = np.empty(len(ids), np.int64)
    count = 0
    for i in range(len(ids)):
        missing[count] = i
        count += ids[i] < 0
    digests, digest_bounds = _digests(sought, bounds, missing[:count], salt)
    found = find_words(data, offsets, hashes, slots, digests, digest_bounds)
    for i in range(count):
        ids[missing[i]] = found[i]
    return ids
