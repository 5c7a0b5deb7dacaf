"""The exact vocabulary: which words, n-grams and pieces of words are features, and how often a text has each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from textbayes.compiled import in_threads, kernel
from textbayes.sparse import Rows, bounds_of, ranges
from textbayes.text import strings
from textbayes.text.pieces import piece_name, pieces_of
from textbayes.text.scanner import GLUED, UNSPACED
from textbayes.text.tokens import Tokenizer, Tokens
from textbayes.text.words import Keys, Words
from textbayes.validation import require, require_array, require_indices

R = TypeVar("R")

_LAST_WORD = (1 << 32) - 1


class Counted(NamedTuple):
    """What learning a vocabulary gives: itself, and the documents' counts and fingerprints."""

    vocabulary: "Vocabulary"
    counts: Rows
    fingerprints: np.ndarray


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Nodes are numbered through `words`, then `grams`, then `pieces`, each sorted. The `used` ones are the columns.

    An n-gram is `node of its first n - 1 words << 32 | its last word`, so shorter ones sort first, and a node can
    be needed as a part without being a column itself.
    """

    tokenizer: Tokenizer
    words: Words
    grams: np.ndarray
    pieces: Words
    used: np.ndarray

    @staticmethod
    def learn(texts: Any, tokenizer: Tokenizer, *, repeated: bool = False) -> Counted:
        """Every feature of `texts`. With `repeated`, word n-grams that occur only once are passed over."""
        parts = in_threads(tokenizer.scan, strings.chunks(strings.as_texts(texts)))
        return Vocabulary.of_tokens(parts, tokenizer, repeated=repeated)

    @staticmethod
    def of_tokens(parts: list[Tokens], tokenizer: Tokenizer, *, repeated: bool = False, sort: bool = True) -> Counted:
        """`learn` from scanned chunks, emptying `parts`. A vocabulary that is only to be merged needs no `sort`."""
        words, new_ids = Words.union([part.words for part in parts], sort)
        streams = in_threads(lambda i: [new_ids[i].take(parts[i].ids)], range(len(parts)))
        grams = _learn_grams(parts, streams, tokenizer, len(words), repeated)
        pieces, piece_ids, piece_bounds = Words.of([]), np.empty(0, np.int32), np.empty(0, np.int64)
        if tokenizer.char_ngrams:
            found, ids, piece_bounds = pieces_of(words, *tokenizer.char_ngrams)
            pieces, (ranks,) = Words.union([found], sort)
            piece_ids = ranks.take(ids) + np.int32(len(words) + len(grams))
        vocabulary = Vocabulary(tokenizer, words, grams, pieces, np.ones(len(words) + len(grams) + len(pieces), bool))

        def finish(i: int) -> tuple[Rows, np.ndarray]:
            extra = _piece_stream(streams[i][0], parts[i].bounds, piece_ids, piece_bounds) if len(pieces) else None
            return vocabulary._rows(streams[i], parts[i].bounds, extra), parts[i].fingerprints()

        rows, prints = zip(*in_threads(finish, range(len(parts))), strict=True)
        del parts[:], streams[:]
        return Counted(vocabulary, Rows.stack(rows), np.concatenate(prints))

    @staticmethod
    def of_words(words: Words, tokenizer: Tokenizer) -> "Vocabulary":
        """Single words only."""
        no_pieces = replace(tokenizer, char_ngrams=None)
        return Vocabulary(no_pieces, words, np.empty(0, np.int64), Words.of([]), np.ones(len(words), bool))

    @staticmethod
    def union(parts: Sequence["Vocabulary"], sort: bool = True) -> tuple["Vocabulary", list[np.ndarray]]:
        """All the features, under the first part's tokenizer, and for each part the new column of each of its own."""
        words, nodes = Words.union([part.words for part in parts], sort)
        levels = [np.empty(0, np.int64)]
        for level in range(max(len(part._levels) for part in parts)):
            keys = [part._renamed_grams(level, renamed) for part, renamed in zip(parts, nodes, strict=True)]
            first = len(words) + sum(map(len, levels))
            found = np.sort(np.concatenate(keys))
            levels.append(found[np.r_[True, found[1:] != found[:-1]]])
            index = Keys(levels[-1])
            nodes = [np.r_[renamed, index.find(own, first)] for renamed, own in zip(nodes, keys, strict=True)]
        grams = np.concatenate(levels)
        pieces, piece_ids = Words.union([part.pieces for part in parts], sort)
        nodes = [
            np.r_[renamed, ids + (len(words) + len(grams))][part.used]
            for part, renamed, ids in zip(parts, nodes, piece_ids, strict=True)
        ]
        used = np.zeros(len(words) + len(grams) + len(pieces), bool)
        used[np.concatenate(nodes)] = True
        united = Vocabulary(parts[0].tokenizer, words, grams, pieces, used)
        return united, [united._columns.take(own) for own in nodes] if len(united._columns) else nodes

    def __len__(self) -> int:
        return self._width

    def count(self, texts: Any) -> Rows:
        """How often each document has each feature."""
        return Rows.stack(self.map(texts, lambda counts: counts))

    def map(self, texts: Any, function: Callable[[Rows], R]) -> list[R]:
        """`function` of the counts of each chunk of `texts`, on all cores, without ever holding all the counts."""
        chunks = strings.chunks(strings.as_texts(texts))
        return in_threads(lambda chunk: function(self.tally(self.tokenizer.scan(chunk))), chunks)

    def select(self, kept: np.ndarray) -> "Vocabulary":
        """Only the columns `kept` (a mask, or rising numbers). What no column needs is forgotten."""
        used = np.zeros(len(self.used), bool)
        used[np.flatnonzero(self.used)[kept]] = True
        needed, n_words, n_chained = used.copy(), len(self.words), len(self.words) + len(self.grams)
        for first, stop in reversed(self._levels):
            grams = self.grams[first - n_words : stop - n_words][needed[first:stop]]
            needed[grams >> 32] = needed[grams & _LAST_WORD] = True
        places, grams = np.cumsum(needed) - 1, self.grams[needed[n_words:n_chained]]
        return replace(
            self,
            words=self.words.take(np.flatnonzero(needed[:n_words])),
            grams=places[grams >> 32] << 32 | places[grams & _LAST_WORD],
            pieces=self.pieces.take(np.flatnonzero(needed[n_chained:])),
            used=used[needed],
        )

    def lengths(self) -> np.ndarray:
        """The number of words in each column's feature; 0 for a piece of a word."""
        lengths = np.zeros(len(self.used), np.int8)
        for length, (first, stop) in enumerate([(0, len(self.words)), *self._levels], 1):
            lengths[first:stop] = length
        return lengths[self.used]

    def names(self, chosen: np.ndarray | None = None) -> list[str]:
        """The readable name of each column, or of the `chosen` ones."""
        nodes = self._nodes if chosen is None else self._nodes[chosen]
        return self._names(nodes).tolist()

    def validate(self) -> None:
        require_array(self.grams, np.int64, (None,))
        require_array(self.used, np.bool_, (len(self.words) + len(self.grams) + len(self.pieces),))
        require((self.used.view(np.uint8) <= 1).all() and (np.diff(self.grams) > 0).all(), "n-grams are out of order")
        require_indices(self.grams & _LAST_WORD, len(self.words))
        require_indices(self.grams >> 32, len(self.used))
        chained = self._levels[-1][1] if self._levels else len(self.words)
        require(chained == len(self.words) + len(self.grams), "an n-gram has no beginning")

    @cached_property
    def _width(self) -> int:
        return int(np.count_nonzero(self.used))

    @cached_property
    def _nodes(self) -> np.ndarray:
        return np.flatnonzero(self.used)

    @cached_property
    def _columns(self) -> np.ndarray:
        """Each node's column, or -1. Empty where every node is its own column."""
        return (
            np.where(self.used, np.cumsum(self.used) - 1, -1).astype(np.int32) if self._width < len(self.used) else _NO
        )

    @cached_property
    def _levels(self) -> list[tuple[int, int]]:
        """The first and stop node of the pairs, of the triples, and so on."""
        levels, first = [], len(self.words)
        for _ in range(max(self.tokenizer.ngrams - 1, 1)):
            stop = len(self.words) + int(np.searchsorted(self.grams, first << 32))
            if stop > first:
                levels.append((first, stop))
            first = stop
        return levels

    @cached_property
    def _gram_index(self) -> Keys:
        return Keys(self.grams)

    def _renamed_grams(self, level: int, nodes: np.ndarray) -> np.ndarray:
        """The keys of one length of n-gram, were the words and shorter n-grams numbered `nodes`."""
        first, stop = self._levels[level] if level < len(self._levels) else (0, 0)
        grams = self.grams[first - len(self.words) : stop - len(self.words)]
        return nodes.take(grams >> 32).astype(np.int64) << 32 | nodes.take(grams & _LAST_WORD)

    def tally(self, tokens: Tokens) -> Rows:
        """`count` of a chunk that is already scanned."""
        streams = [self.words.find(tokens.words).take(tokens.ids)]
        for _ in self._levels:
            keys = _keys(streams[-1], streams[0], tokens.kinds, tokens.bounds, self.tokenizer.ngrams == 1)
            streams.append(self._gram_index.find(keys, len(self.words)))
        extra = None
        if self.tokenizer.char_ngrams:
            found, ids, bounds = pieces_of(tokens.words, *self.tokenizer.char_ngrams)
            nodes = self.pieces.find(found)
            nodes[nodes >= 0] += len(self.words) + len(self.grams)
            extra = _piece_stream(tokens.ids, tokens.bounds, nodes.take(ids), bounds)
        return self._rows(streams, tokens.bounds, extra)

    def _rows(self, streams: list[np.ndarray], bounds: np.ndarray, extra: tuple[np.ndarray, np.ndarray] | None) -> Rows:
        nodes = streams[0] if len(streams) == 1 else np.concatenate(streams)
        return Rows.from_arrays(
            _tally(nodes, len(streams), bounds, *(extra or (_NO, bounds[:0])), self._columns), self._width
        )

    def _names(self, nodes: np.ndarray) -> np.ndarray:
        n_words, n_chained = len(self.words), len(self.words) + len(self.grams)
        names = np.empty(len(nodes), object)
        is_word, is_piece = nodes < n_words, nodes >= n_chained
        names[is_word] = self.words.take(nodes[is_word]).strings()
        names[is_piece] = [piece_name(piece) for piece in self.pieces.take(nodes[is_piece] - n_chained).strings()]
        if len(grams := self.grams[nodes[~is_word & ~is_piece] - n_words]):
            parts, places = np.unique(np.r_[grams >> 32, grams & _LAST_WORD], return_inverse=True)
            part_names = self._names(parts)
            tokens = Tokenizer(punctuation=True, html=False).scan(part_names.tolist())
            unspaced = np.r_[tokens.kinds & (GLUED - 1) == UNSPACED, False]
            heads, tails = np.split(places, 2)
            gaps = np.where(unspaced[tokens.bounds[heads + 1] - 1] & unspaced[tokens.bounds[tails]], "", " ")
            names[~is_word & ~is_piece] = part_names[heads] + gaps.astype(object) + part_names[tails]
        return names


_NO = np.empty(0, np.int32)


def _learn_grams(
    parts: list[Tokens], streams: list[list[np.ndarray]], tokenizer: Tokenizer, n_words: int, repeated: bool
) -> np.ndarray:
    """The n-grams, a length at a time. Each part's `streams` gains the node of the n-gram ending at each token."""
    levels = [np.empty(0, np.int64)]
    only_glued = tokenizer.ngrams == 1
    if only_glued and not any(part.kinds.max(initial=0) >= GLUED for part in parts):
        return levels[0]

    def keys_of(i: int) -> np.ndarray:
        return _keys(streams[i][-1], streams[i][0], parts[i].kinds, parts[i].bounds, only_glued)

    for _ in range(max(tokenizer.ngrams - 1, 1)):
        keys = np.concatenate(in_threads(keys_of, range(len(parts))))
        keys.sort()
        keys = keys[np.searchsorted(keys, 0) :]
        last = np.r_[keys[1:] != keys[:-1], True][: len(keys)]
        if repeated:
            last &= np.r_[False, ~last[:-1]][: len(last)]
        first_node = n_words + sum(map(len, levels))
        levels.append(keys[last])
        index = Keys(levels[-1])
        in_threads(lambda i: streams[i].append(index.find(keys_of(i), first_node)), range(len(parts)))  # noqa: B023
    return np.concatenate(levels)


def _piece_stream(
    ids: np.ndarray, bounds: np.ndarray, nodes: np.ndarray, word_bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The nodes of all the pieces of a run of words, and the documents' bounds among them."""
    known = nodes >= 0
    word_bounds = bounds_of(known)[word_bounds]
    places, token_bounds = ranges(word_bounds[:-1].take(ids), word_bounds[1:].take(ids))
    return nodes[known].take(places), token_bounds.take(bounds)


@kernel
def _keys(heads: np.ndarray, words: np.ndarray, kinds: np.ndarray, bounds: np.ndarray, only_glued: bool) -> np.ndarray:
    """For each token, the key of the n-gram that it ends, given the (n - 1)-grams `heads`; or -1."""
    keys = np.empty(len(words), np.int64)
    for i in range(1, len(words)):
        whole = (heads[i - 1] >= 0) & (words[i] >= 0) & ((kinds[i] >= GLUED) | (not only_glued))
        keys[i] = np.int64(heads[i - 1]) << 32 | words[i] if whole else -1
    for start in bounds:
        if start < len(keys):
            keys[start] = -1
    return keys


@kernel
def _tally(
    nodes: np.ndarray, streams: int, bounds: np.ndarray, extra: np.ndarray, extra_bounds: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """CSR counts of `streams` equal runs of `nodes`, and of `extra`. A row's own small hash table finds repeats."""
    indptr = np.empty(len(bounds), np.int64)
    indices = np.empty(len(nodes) + len(extra) + 1, np.int32)
    values = np.empty(len(indices))
    slots = np.empty(0, np.int64)
    n = indptr[0] = 0
    for d in range(len(bounds) - 1):
        for stream in range(streams + (len(extra_bounds) > 0)):
            base = stream * bounds[-1]
            run = (
                nodes[base + bounds[d] : base + bounds[d + 1]]
                if stream < streams
                else extra[extra_bounds[d] : extra_bounds[d + 1]]
            )
            bits = 6
            while 1 << bits < (16 if bits < 14 else 2) * len(run):
                bits += 1
            if len(slots) < 1 << bits:
                slots = np.empty(1 << bits, np.int64)
                slots[:] = -1
            first = n  # A slot holds a place in `indices`, so anything below this is free.
            for node in run:
                column = places[node] if len(places) and node >= 0 else node
                if column < 0:
                    continue
                slot = (column * 0x9E3779B1 & 0xFFFFFFFF) >> (32 - bits)
                indices[n], values[n] = column, 0
                place = slots[slot] if slots[slot] >= first else n
                while indices[place] != column:
                    slot = (slot + 1) & ((1 << bits) - 1)
                    place = slots[slot] if slots[slot] >= first else n
                slots[slot] = place
                values[place] += 1
                n += place == n
        indptr[d + 1] = n
    return indptr, indices[:n], values[:n]
