"""Texts reduced to what their near-copies share: the words that are no number, and where clauses start."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from textbayes.compiled import in_threads, kernel
from textbayes.sparse import bounds_of
from textbayes.text import strings
from textbayes.text.scanner import PUNCTUATION, Cut
from textbayes.text.tokens import Tokenizer

_ODD = np.uint64(0xD6E8FEB86659FD93)
_SERIAL_DIGITS = 5
"""A word with letters and fewer digits than this is a name, such as `rx580`, and not a reference number."""
_HYPHEN, _LINE_END = b"-\n"
_ENDS_CLAUSE = np.isin(np.arange(256), list(b" '\"`/&#%"), invert=True)


class Wording(NamedTuple):
    """`words` are the hashes of all the texts' words, end to end. The lowest bit is set where a clause starts.

    The other arrays have one entry a text: its number of words, its number of clauses, and a hash of its words.
    """

    words: np.ndarray
    lengths: np.ndarray
    clauses: np.ndarray
    digests: np.ndarray

    @staticmethod
    def of(texts: Any) -> "Wording":
        """The wording of any column of texts."""
        chunks = strings.chunks(strings.as_texts(texts))
        return Wording.concat(in_threads(lambda chunk: Wording.of_cut(Tokenizer().cut(chunk)), chunks))

    @staticmethod
    def of_cut(cut: Cut) -> "Wording":
        """The wording of a chunk that is already cut. It is the same under any tokenizer's settings."""
        return Wording(*_hash_words(cut.folded, cut.starts, cut.ends, cut.kinds, cut.bounds))

    @staticmethod
    def concat(parts: Sequence["Wording"]) -> "Wording":
        return Wording(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def starts(self) -> np.ndarray:
        """Where each text starts among the `words`."""
        return bounds_of(self.lengths)[:-1]


@kernel
def _hash_words(
    folded: np.ndarray, starts: np.ndarray, ends: np.ndarray, kinds: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The arrays of a `Wording`, from those of a `Cut`."""
    texts = len(bounds) - 1
    words, digests = np.empty(len(starts), np.uint32), np.empty(texts, np.uint64)
    lengths, clauses = np.zeros(texts, np.int64), np.zeros(texts, np.int64)
    count = 0
    for d in range(texts):
        digest, opens, last_end = np.uint64(1), True, np.int64(0)
        for i in range(bounds[d], bounds[d + 1]):
            if kinds[i] == PUNCTUATION:
                continue
            opens = opens or _ends_clause(folded, last_end, np.int64(starts[i]))
            last_end = np.int64(ends[i])
            word, digits = np.uint64(0), 0
            for place in range(np.uint64(starts[i]), np.uint64(ends[i])):
                word = word * np.uint64(257) + folded[place]
                digits += 48 <= folded[place] <= 57
            if digits < min(_SERIAL_DIGITS, ends[i] - starts[i]):
                word *= _ODD
                digest = (digest ^ digest >> np.uint64(32) ^ word) * _ODD
                words[count] = word >> np.uint64(33) << np.uint64(1) | np.uint64(opens)
                lengths[d] += 1
                clauses[d] += opens
                count, opens = count + 1, False
        digests[d] = digest
    return words[:count], lengths, clauses, digests


@kernel
def _ends_clause(folded: np.ndarray, first: int, stop: int) -> bool:
    """Whether a clause ends in these bytes between two words. Quotes end none, nor does the mark in 2.5 or e-mail."""
    if stop - first == 1 and (folded[first] == _HYPHEN or (48 <= folded[first - 1] <= 57 and 48 <= folded[stop] <= 57)):
        return folded[first] == _LINE_END
    place = first
    while place < stop:
        is_curly_quote = folded[place] == 0xE2 and folded[place + 1] == 0x80 and 0x98 <= folded[place + 2] <= 0x9F
        if not is_curly_quote and _ENDS_CLAUSE[folded[place]]:
            return True
        place += 3 if is_curly_quote else 1
    return False
