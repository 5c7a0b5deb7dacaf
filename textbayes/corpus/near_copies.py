"""Training documents that differ only in a detail, such as a ticket number.

Held out one by one, they would vouch for each other, and flatter the estimate and the probabilities as copies do.
"""

from dataclasses import replace

import numpy as np

from textbayes.corpus.corpus import Corpus
from textbayes.learners.sample import texts_with
from textbayes.sparse import bounds_of
from textbayes.text.duplicates import originals_of_runs
from textbayes.text.vocabulary import Vocabulary

_LARGEST_SHARE = 0.25
"""A larger group, as a share of its class, is a form that the class is written on, and new documents will share it."""


def with_near_copies(corpus: Corpus) -> tuple[Corpus, np.ndarray]:
    """A group for each row, to be held out as one; and the corpus with `lasting` judged by those groups."""
    texts, first = np.unique(corpus.fingerprints[corpus.distinct], return_index=True)
    rows = corpus.distinct[first]
    words = corpus.counts.take(rows).select(_without_digits(corpus.vocabulary))  # In order of appearance.
    hashes = np.random.default_rng(0).integers(1 << 63, size=words.width, dtype=np.uint64)
    found = originals_of_runs(hashes, words.indices, np.zeros(len(words.indices), np.uint8), words.indptr)

    labels, alone = corpus.labels[rows], np.arange(len(rows))
    _, heads, group, sizes = np.unique_all(found * corpus.n_classes + labels)
    found = np.where(sizes[group] <= _LARGEST_SHARE * np.bincount(labels)[labels], heads[group], alone)
    groups, labelled = corpus.fingerprints.copy(), corpus.labels >= 0
    groups[labelled] = texts[found[np.searchsorted(texts, groups[labelled])]]
    if (found == alone).all() or corpus.sampled is not corpus:
        return corpus, groups
    lasting = corpus.lasting & (texts_with(corpus.counts, groups) > np.where(corpus.vocabulary.lengths() == 1, 1, 2))
    return replace(corpus, lasting=lasting), groups


def _without_digits(vocabulary: Vocabulary) -> np.ndarray:
    """The columns of the words that hold no digit. In a short text, one number would hide a resemblance."""
    data, offsets = vocabulary.words.data, vocabulary.words.offsets
    digits = np.diff(bounds_of((data >= ord("0")) & (data <= ord("9")))[offsets])
    return np.flatnonzero(digits[vocabulary.used[: len(digits)]] == 0)
