"""Running a transformer on a text: tokens, pieces, and the pooling of token vectors into readings."""

import functools
import re
from pathlib import Path

import numpy as np

from textbayes.encoders.encoder import MEAN, TokenVectors, needing_the_extra, unit, well_formed
from textbayes.encoders.graphs import Graph
from textbayes.encoders.recipe import TOKEN_BUDGET, TOKENIZER, Recipe

with needing_the_extra():
    from tokenizers import CompiledTokenizer, Tokenizer

_OPENING_TOKENS = 2
_MOST_CHARACTERS = 32 * TOKEN_BUDGET
"""More than the budget's tokens take up, so that a huge text is not tokenized in vain."""
_WORD = re.compile(r"\s*(\S+)")
_PIECE_MARKS = re.compile("^(##|▁|Ġ)")


class Transformer:
    """The readings are the model's own pooling, the opening tokens of the last layer, and the layer before's mean.

    A text that is too long for one pass is cut into pieces of equal length, whose readings are averaged.
    """

    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self._recipe = recipe
        self._tokenizer: CompiledTokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()
        self._graph = Graph(folder, recipe.weights)
        self.readings = (MEAN, "opening", "inner") if self._graph.has_inner_layer else (MEAN, "opening")

        bare, framed = self._ids("a"), self._ids("a", special=True)
        start = next(place for place in range(len(framed)) if framed[place : place + len(bare)] == bare)
        self._prefix_length = len(self._ids(recipe.prefix.rstrip()))
        self._before, self._after = framed[:start], framed[start + len(bare) :]
        self._room = recipe.piece - len(self._before) - self._prefix_length - len(self._after)
        self._layout = functools.lru_cache(TOKEN_BUDGET)(self._new_layout)
        _, self.dimensions = self._graph.run(framed)[0].shape

    def read(self, text: str) -> np.ndarray:
        """Readings by dimensions."""
        pooled = np.zeros((len(self.readings), self.dimensions), np.float32)
        for vectors, weights, _ in self._passes(text):
            pooled += np.matmul(weights[:, None, :], vectors)[:, 0]
        return unit(pooled)

    def tokens(self, text: str) -> TokenVectors | None:
        passes = self._passes(text)
        if not passes:
            return None
        vectors = np.concatenate([each.vectors for each in passes], axis=1)
        weights = np.concatenate([each.weights for each in passes], axis=1)
        numbers = np.concatenate([each.places for each in passes])
        return TokenVectors(vectors, weights, np.where(numbers < 0, -1, self._places(text).take(numbers, mode="clip")))

    def _ids(self, text: str, special: bool = False) -> list[int]:
        """A `[SEP]` that the user wrote is read as text."""
        return self._tokenizer.encode(
            text, add_special_tokens=special, encode_special_tokens=True, padding=None, truncation=None
        ).ids

    def _passes(self, text: str) -> list[TokenVectors]:
        """One for each piece of the text. In place of characters, their `places` number the text's tokens."""
        text = well_formed(text.strip()[:_MOST_CHARACTERS])
        ids = self._ids(self._recipe.prefix + text) if text else []
        lead = self._before + ids[: self._prefix_length]
        ids = ids[self._prefix_length :][: self._room * (TOKEN_BUDGET // self._recipe.piece)]
        count = -(-len(ids) // self._room)
        passes = []
        for piece in range(count):
            first, stop = len(ids) * piece // count, len(ids) * (piece + 1) // count
            last, *inner = self._graph.run(lead + ids[first:stop] + self._after)
            weights, numbers = self._layout(first, stop, count)
            passes.append(TokenVectors(np.array([last, last, *inner], np.float32), weights, numbers))
        return passes

    def _new_layout(self, first: int, stop: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The weights and the token numbers of a pass over a text's tokens from `first` to `stop`, one of `count`."""
        lead = len(self._before) + self._prefix_length
        numbers = np.r_[np.full(lead, -1), first:stop, np.full(len(self._after), -1)]
        weights = np.empty((len(self.readings), len(numbers)), np.float32)
        weights[0] = self._pooling(len(numbers), lead) / count
        weights[1] = ((numbers >= 0) & (numbers < _OPENING_TOKENS)) / min(stop, _OPENING_TOKENS)
        weights[2:] = 1 / (len(numbers) * count)
        return weights, numbers

    def _pooling(self, count: int, lead: int) -> np.ndarray:
        """The model's own weights for the `count` tokens of a pass, of which `lead` come before the text."""
        positions = np.arange(count)
        match self._recipe.pooling:
            case "cls":
                return positions == 0
            case "lasttoken":
                return positions == count - 1
            case "weightedmean":
                weights = positions + 1.0
            case _:
                weights = np.ones(count)
        if self._prefix_length and not self._recipe.pools_prefix:
            weights[:lead] = 0
        return weights / weights.sum()

    def _places(self, text: str) -> np.ndarray:
        """The character in the middle of each token.

        The tokenizer gives no offsets, so each word is tokenized alone and divided by the lengths of its tokens.
        """
        start = len(text) - len(text.lstrip())
        places: list[int] = []
        for word in _WORD.finditer(well_formed(text[: start + _MOST_CHARACTERS]).rstrip(), start):
            tokens = self._tokenizer.decode_tokens(self._ids(word[0]))
            sizes = np.array(
                [1 if token in ("[UNK]", "<unk>") else len(_PIECE_MARKS.sub("", token)) for token in tokens]
            )
            middles = (np.cumsum(sizes) - sizes / 2) / max(sizes.sum(), 1)
            places += (word.start(1) + np.minimum(middles * len(word[1]), len(word[1]) - 1)).astype(int).tolist()
            if len(places) >= TOKEN_BUDGET:
                break
        return np.array(places or [start])
