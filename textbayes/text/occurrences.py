"""Where in a text its features stand."""

from typing import NamedTuple

import numpy as np

from textbayes.text.tokens import Tokens
from textbayes.text.vocabulary import Vocabulary


class Occurrences(NamedTuple):
    """Occurrence i is the feature `columns[i]`, on `lengths[i]` tokens from `firsts[i]`. A piece is on its word."""

    columns: np.ndarray
    firsts: np.ndarray
    lengths: np.ndarray
    units: np.ndarray
    """Occurrences that stand on the same word or phrase have the same number here."""


def occurrences(vocabulary: Vocabulary, tokens: Tokens) -> Occurrences:
    """List every occurrence that `Vocabulary.tally` counts in these tokens."""
    matches = vocabulary.match(tokens)
    places = np.arange(len(tokens.ids))
    kinds = []
    for length, nodes in enumerate(matches.streams, 1):
        units = tokens.ids if length == 1 else nodes.astype(np.int64) + len(tokens.words)
        kinds.append((nodes, places - length + 1, np.full(len(nodes), length), units))
    if matches.pieces is not None:
        nodes, token_bounds = matches.pieces
        holders = np.repeat(places, np.diff(token_bounds))
        kinds.append((nodes, holders, np.full(len(nodes), 1), tokens.ids[holders]))

    nodes, firsts, lengths, units = map(np.concatenate, zip(*kinds, strict=True))
    columns = np.full(len(nodes), -1)
    columns[nodes >= 0] = vocabulary.columns_of(nodes[nodes >= 0])
    kept = columns >= 0
    return Occurrences(columns[kept], firsts[kept], lengths[kept], units[kept])
