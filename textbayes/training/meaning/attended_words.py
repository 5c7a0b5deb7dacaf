"""The expert that learns which words to attend to. The encoder reads each word by itself, and only in training."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from textbayes.corpus.corpus import Corpus
from textbayes.corpus.features import MEANING
from textbayes.corpus.meaning import MeaningFeaturizer
from textbayes.corpus.targets import Classes
from textbayes.encoders.cache import cached_vectors
from textbayes.encoders.encoder import unit
from textbayes.learners.dense.attention import fit_attention
from textbayes.learners.views import DenseView, fold
from textbayes.text.weighting import Weighting
from textbayes.training.plan import BlockView

_MOST_CLASSES = 30
"""More classes than this are topics or intents, which no single kind of word decides."""
_MOST_WORDS = 5000
_FEWEST_WORDS = 20
_MOST_LABELS = 3000
_NEGLIGIBLE_WEIGHT = 0.005


@dataclass(frozen=True, eq=False)
class AttendedWords:
    """A corpus's commonest words: their `columns`, their vectors, and their presence in the first labelled rows."""

    columns: np.ndarray
    vectors: np.ndarray
    values: csr_array

    @staticmethod
    def of(corpus: Corpus[Classes]) -> "AttendedWords | None":
        """None where there are too many classes or too few words, or where no label can test the expert."""
        holdout, vocabulary = corpus.holdout, corpus.vocabulary
        columns = np.flatnonzero((vocabulary.lengths() == 1) & ~vocabulary.is_private() & corpus.words.stable)
        if holdout.n_classes > _MOST_CLASSES or len(columns) < _FEWEST_WORDS or len(np.unique(holdout.truth)) < 2:
            return None
        columns = np.sort(columns[np.argsort(-corpus.words.frequencies[columns], kind="stable")[:_MOST_WORDS]])
        featurizer = corpus.featurizers[MEANING]
        assert isinstance(featurizer, MeaningFeaturizer)
        vectors = cached_vectors(featurizer.encoder, vocabulary.names(columns), 1)
        counts = corpus.words.counts.take(holdout.learned[:_MOST_LABELS]).select(columns)
        values = csr_array(Weighting("binary").apply(counts).csr())
        return AttendedWords(columns, unit(vectors - vectors.mean(axis=0)), values)

    def view(self, targets: np.ndarray) -> BlockView:
        """The model of these `targets`, whose first rows are the holdout's `learned` ones."""
        scale, weights = fit_attention(self.values, self.vectors, targets[: self.values.shape[0]])
        dense = DenseView(Weighting("binary", scale), weights.astype(np.float32))
        return BlockView(fold([dense], np.ones(1), _NEGLIGIBLE_WEIGHT), self.columns)
