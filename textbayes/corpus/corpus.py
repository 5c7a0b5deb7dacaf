"""Texts to the matrix that training recipes learn from."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.learners.sample import Sample, texts_with
from textbayes.models.options import Options
from textbayes.sparse import ranks_within
from textbayes.text.pruning import frequent
from textbayes.text.strings import Texts
from textbayes.text.tokens import Tokenizer
from textbayes.text.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Corpus(Sample):
    """A `Sample` that knows the names of its features and classes."""

    vocabulary: Vocabulary
    classes: np.ndarray
    texts: Texts | None = field(default=None, kw_only=True, repr=False)
    """Those of the rows, kept only while seed words have to be found in them."""

    @staticmethod
    def of(
        texts: Texts,
        labels: np.ndarray,
        classes: np.ndarray,
        weights: np.ndarray,
        tokenizer: Tokenizer,
        options: Options,
    ) -> "Corpus":
        vocabulary, counts, fingerprints = Vocabulary.learn(texts, tokenizer, repeated=not options.textbook)
        different = texts_with(counts, fingerprints)
        frequencies = counts.column_sums(presence=True) if options.prunes else different
        kept, lasting = features_to_keep(vocabulary, different, frequencies, len(counts), options)
        corpus = Corpus(counts, labels, weights, fingerprints, len(classes), lasting, vocabulary, classes)
        corpus = replace(corpus, texts=texts) if options.seeds else corpus
        return corpus if kept.all() else corpus.select(np.flatnonzero(kept))

    def first_of_each_class(self, count: int) -> np.ndarray:
        """Up to `count` of the `distinct` rows of each class, which is a random choice of them."""
        rows = self.distinct[np.argsort(self.labels[self.distinct], kind="stable")]
        return rows[ranks_within(self.labels[rows]) < count]

    def select(self, columns: np.ndarray) -> Self:
        return replace(super().select(columns), vocabulary=self.vocabulary.select(columns))


def fewest_texts(vocabulary: Vocabulary, options: Options) -> np.ndarray:
    """How many different texts each feature must be in.

    Except in the textbook model, an n-gram needs two: those of a single text would chain back into it, and so put a
    training document in the model file.
    """
    return np.where((vocabulary.lengths() == 1) | options.textbook, 0, 2)


def features_to_keep(
    vocabulary: Vocabulary, different: np.ndarray, frequencies: np.ndarray, documents: int, options: Options
) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the features kept, and of the `Sample.lasting` ones. Each is in `different` texts, and in `frequencies`
    of the `documents`.
    """
    floor = fewest_texts(vocabulary, options)
    most = None if options.method.startswith("tan") else options.max_features  # TAN picks its own, by information.
    kept = frequent(frequencies * (different >= floor), documents, options.min_df, most)
    if not kept.any():
        cause = "min_df leaves none of the words" if len(vocabulary) else "The documents have no words"
        raise TextBayesError(f"{cause} to learn from.")
    return kept, (different > np.maximum(floor, 1)) & frequent(frequencies - 1, documents, options.min_df, None)
