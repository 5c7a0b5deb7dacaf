"""What the first pass over a corpus finds. The surveys of its batches merge into that of the whole."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from textbayes.corpus.documents import Documents, unite
from textbayes.corpus.reservoir import Reservoir, is_large
from textbayes.learners.totals import add_rows
from textbayes.sparse import Rows
from textbayes.text.tokens import Tokenizer, Tokens
from textbayes.text.vocabulary import Vocabulary
from textbayes.text.weighting import Weighting

MOST_FEATURES = 2_000_000
"""When a large corpus's vocabulary grows past this, at least its rarer half is forgotten."""


class Scanned(NamedTuple):
    """A batch as later passes need it: `Documents` with tokens in place of texts."""

    tokens: Tokens
    fingerprints: np.ndarray
    classes: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    @staticmethod
    def of(tokenizer: Tokenizer, documents: Documents) -> "Scanned":
        tokens = tokenizer.scan(documents.texts)
        return Scanned(tokens, tokens.fingerprints(), documents.classes, documents.labels, documents.weights)


@dataclass(frozen=True, eq=False)
class Survey:
    """`census` has a row for each of `classes` and a last one for the unlabelled: their documents, and their weight.

    With a `sample`, the two rows of `sums` are the number and the weight of the documents with each feature. Without
    one, it has a row of weighted counts for each class. `seen` is the bytes read. `floor` is the largest total
    that a feature had when it was pruned, or 0 if none was.
    """

    vocabulary: Vocabulary
    classes: np.ndarray
    census: np.ndarray
    sums: Rows
    sample: Reservoir | None
    seen: int
    floor: float = 0.0

    @staticmethod
    def of_counts(tokenizer: Tokenizer, weighting: str, documents: Documents) -> "Survey":
        """All that a model needs if it has nothing to choose, and its weighting is "counts" or "binary"."""
        vocabulary, counts, _ = Vocabulary.of_tokens([tokenizer.scan(documents.texts)], tokenizer, sort=False)
        sums = add_rows(Weighting(weighting).apply(counts), documents.labels, len(documents.classes), documents.weights)
        return Survey(vocabulary, documents.classes, _census(documents), sums, None, int(documents.sizes.sum()))

    @staticmethod
    def of_frequencies(tokenizer: Tokenizer, only_words: bool, documents: Documents, scanned: Scanned) -> "Survey":
        if only_words:
            vocabulary = Vocabulary.of_words(scanned.tokens.words, tokenizer)
            counts = vocabulary.tally(scanned.tokens)
        else:
            vocabulary, counts, _ = Vocabulary.of_tokens([scanned.tokens], tokenizer, sort=False)
        plain = counts.column_sums(presence=True)
        weighted = plain if (documents.weights == 1).all() else counts.column_sums(documents.weights, presence=True)
        sums, sample = Rows.from_dense(np.stack([plain, weighted])), Reservoir.of(documents, scanned.fingerprints)
        return Survey(vocabulary, documents.classes, _census(documents), sums, sample, sample.seen)

    @staticmethod
    def merge(parts: list["Survey"]) -> "Survey":
        vocabulary, columns = Vocabulary.union([part.vocabulary for part in parts], sort=False)
        classes, places = unite([part.classes for part in parts])
        census = np.zeros((len(classes) + 1, 2))
        for part, own in zip(parts, places, strict=True):
            census[own] += part.census
        samples = [part.sample for part in parts if part.sample]
        groups = np.tile([0, 1], len(parts)) if samples else np.concatenate([own[:-1] for own in places])
        rows = [
            Rows(part.sums.indptr, own.take(part.sums.indices), part.sums.values, len(vocabulary))
            for part, own in zip(parts, columns, strict=True)
        ]
        sums = add_rows(Rows.stack(rows), groups, 2 if samples else len(classes))
        seen, floor = sum(part.seen for part in parts), max(part.floor for part in parts)
        survey = Survey(vocabulary, classes, census, sums, Reservoir.merge(samples) if samples else None, seen, floor)
        if len(vocabulary) <= MOST_FEATURES or not is_large(seen):
            return survey
        return survey.pruned(float(np.partition(sums.column_sums(), -MOST_FEATURES // 2)[-MOST_FEATURES // 2]))

    def pruned(self, floor: float) -> "Survey":
        """Only the features whose total is above `floor`."""
        kept = np.flatnonzero(self.sums.column_sums() > floor)
        vocabulary, sums = self.vocabulary.select(kept), self.sums.select(kept)
        return replace(self, vocabulary=vocabulary, sums=sums, floor=max(floor, self.floor))


def _census(documents: Documents) -> np.ndarray:
    rows = len(documents.classes) + 1
    return np.stack([np.bincount(documents.labels % rows, w, rows) for w in (None, documents.weights)], axis=1)
