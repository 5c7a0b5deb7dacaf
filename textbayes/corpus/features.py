"""Featurizers: from the fields of documents to blocks of numbers. A model has one for each of its named blocks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.sparse import Rows
from textbayes.text.pruning import frequent
from textbayes.text.strings import Texts
from textbayes.text.tokens import Tokenizer, Tokens
from textbayes.text.vocabulary import Vocabulary

Fields = Mapping[str, Texts]
"""The columns of some documents, by name."""

TEXT = "text"
"""The field that every document has."""
WORDS = "words"
"""The block that every model has."""

_SHORT_TEXT = 300  # Bytes.


class Block(NamedTuple):
    """One row of feature values for each document, and for a block of words the tokens that were counted."""

    values: Rows
    tokens: Tokens | None = None


class Featurizer(Protocol):
    """A fitted featurizer. It is saved with the model."""

    def __len__(self) -> int:
        """The number of features."""

    def transform(self, fields: Fields, spans: bool = False) -> Block:
        """The block of one chunk of documents, on this thread. `spans` asks where in the texts the tokens stand."""

    def names(self, columns: np.ndarray) -> list[str]:
        """What explanations call these features."""


@dataclass(frozen=True, eq=False)
class WordFeaturizer:
    """Counts of words, n-grams and pieces of words."""

    vocabulary: Vocabulary

    def __len__(self) -> int:
        return len(self.vocabulary)

    def transform(self, fields: Fields, spans: bool = False) -> Block:
        tokens = self.vocabulary.tokenizer.scan(fields[TEXT], spans)
        return Block(self.vocabulary.tally(tokens), tokens)

    def names(self, columns: np.ndarray) -> list[str]:
        return self.vocabulary.names(columns)


def vocabulary_of(featurizers: Mapping[str, Featurizer]) -> Vocabulary:
    words = featurizers[WORDS]
    assert isinstance(words, WordFeaturizer)
    return words.vocabulary


class NoFeatures(TextBayesError):
    """The documents so far have nothing to learn from."""


@dataclass(frozen=True)
class WordRules:
    """How the words of a corpus are cut, and which of them become features."""

    tokenizer: Tokenizer
    short_tokenizer: Tokenizer
    """For a corpus of short texts, which have few words to go on."""
    min_df: Any = 1
    max_features: int | None = None
    keeps_all: bool = False
    """Whether the vocabulary is the textbook one: every n-gram can stay, and each copy of a text counts."""
    counted_as: str | None = None
    """If class sums under this weighting are all that training needs, a corpus is counted in one pass."""

    def tokenizer_for(self, mean_bytes: float) -> Tokenizer:
        return self.short_tokenizer if mean_bytes < _SHORT_TEXT else self.tokenizer

    def fewest_texts(self, vocabulary: Vocabulary) -> np.ndarray:
        """How many different texts each feature must be in.

        An n-gram needs two: those of a single text would chain back into it, and so put a training document in the
        model file.
        """
        return np.where((vocabulary.lengths() == 1) | self.keeps_all, 0, 2)

    def kept(self, vocabulary: Vocabulary, frequencies: np.ndarray, texts: float) -> np.ndarray:
        """A mask of the features to keep, given that each is in `frequencies` of the `texts`."""
        allowed = frequencies * (frequencies >= self.fewest_texts(vocabulary))
        return frequent(allowed, texts, self.min_df, self.max_features)

    def stable(self, vocabulary: Vocabulary, frequencies: np.ndarray, texts: float) -> np.ndarray:
        """A mask of the features that would be kept even with one text fewer."""
        enough = frequencies > np.maximum(self.fewest_texts(vocabulary), 1)
        return enough & frequent(frequencies - 1, texts, self.min_df, None)
