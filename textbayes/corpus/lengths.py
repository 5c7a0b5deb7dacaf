"""What tf-idf rows of length 1 leave out, and numeric targets often follow: how long a text and its words are."""

from dataclasses import dataclass

import numpy as np

from textbayes.corpus.features import TEXT, Block, Fields
from textbayes.sparse import Rows, bounds_of
from textbayes.text.tokens import Tokenizer

LENGTHS = "lengths"
NAMES = ("(text length)", "(word length)")


@dataclass(frozen=True)
class LengthFeaturizer:
    """For each text, the logarithms of 1 + its number of words and of 1 + their mean length in bytes."""

    html: bool

    def __len__(self) -> int:
        return len(NAMES)

    def transform(self, fields: Fields, spans: bool = False) -> Block:
        tokens = Tokenizer(html=self.html).scan(fields[TEXT])
        words = np.diff(tokens.bounds)
        token_bytes = np.diff(tokens.words.offsets).take(tokens.ids)
        word_bytes = np.diff(bounds_of(token_bytes)[tokens.bounds]) / np.maximum(words, 1)
        return Block(Rows.from_dense(np.log1p(np.column_stack([words, word_bytes]))))

    def names(self, columns: np.ndarray) -> list[str]:
        return [NAMES[column] for column in columns.tolist()]
