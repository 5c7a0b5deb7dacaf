"""Where in a text its features stand."""

from typing import NamedTuple

import numpy as np

from textbayes.sparse import ranges
from textbayes.text.pieces import pieces_of
from textbayes.text.scanner import GLUED
from textbayes.text.tokens import Tokens
from textbayes.text.vocabulary import Vocabulary


class Occurrences(NamedTuple):
    """Each is the feature in `columns`, standing on `lengths` tokens from `firsts`. A piece stands on its word."""

    columns: np.ndarray
    firsts: np.ndarray
    lengths: np.ndarray
    units: np.ndarray
    """Equal for occurrences that stand on the same word or phrase."""


def occurrences(vocabulary: Vocabulary, tokens: Tokens) -> Occurrences:
    """Every occurrence that `Vocabulary.count` counts in these tokens."""
    tokenizer, grams, n_words = vocabulary.tokenizer, vocabulary.grams, len(vocabulary.words)
    places, words = np.arange(len(tokens.ids)), vocabulary.words.find(tokens.words).take(tokens.ids).astype(np.int64)
    found = [(words, places, 1, tokens.ids)]

    follows = (words >= 0) & ((tokens.kinds >= GLUED) | (tokenizer.ngrams > 1))
    follows[tokens.bounds[tokens.bounds < len(words)]] = False
    nodes = words
    for length in range(2, max(tokenizer.ngrams, 2) + 1) if len(grams) else ():
        keys = np.where(follows, np.roll(nodes, 1) << 32 | words, -1)
        slots = np.searchsorted(grams, keys).clip(max=len(grams) - 1)
        nodes = np.where(grams[slots] == keys, n_words + slots, -1)
        found.append((nodes, places - length + 1, length, nodes + len(tokens.words)))

    if tokenizer.char_ngrams:
        pieces, ids, bounds = pieces_of(tokens.words, *tokenizer.char_ngrams)
        slots, token_bounds = ranges(bounds[:-1].take(tokens.ids), bounds[1:].take(tokens.ids))
        nodes, holders = vocabulary.pieces.find(pieces)[ids[slots]], np.repeat(places, np.diff(token_bounds))
        found.append((np.where(nodes < 0, -1, nodes + n_words + len(grams)), holders, 1, tokens.ids[holders]))

    nodes, firsts, lengths, units = map(
        np.concatenate, zip(*(np.broadcast_arrays(*kind) for kind in found), strict=True)
    )
    kept = (nodes >= 0) & vocabulary.used[nodes]
    columns = nodes[kept] - np.searchsorted(np.flatnonzero(~vocabulary.used), nodes[kept])
    return Occurrences(columns, firsts[kept], lengths[kept], units[kept])
