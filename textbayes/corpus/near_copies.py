"""Training documents that differ only in a detail, such as a ticket number.

Held out one by one, they would vouch for each other, and flatter the estimate and the probabilities as copies do.
"""

from dataclasses import replace

import numpy as np

from textbayes.corpus.corpus import Corpus
from textbayes.learners.examples import texts_with
from textbayes.sparse import bounds_of
from textbayes.text.duplicates import originals_of_runs
from textbayes.text.vocabulary import Vocabulary

_LARGEST_SHARE = 0.25
"""A larger group, as a share of its class, is a form that the class is written on, and new documents will share it."""


def with_near_copies(corpus: Corpus) -> Corpus:
    """The corpus with near-copies in one family of its holdout, and its stable features judged by those families."""
    words, holdout = corpus.words, corpus.holdout
    texts, first = np.unique(holdout.fingerprints[holdout.distinct], return_index=True)
    rows = holdout.distinct[first]
    runs = words.counts.take(rows).select(_without_digits(corpus.vocabulary))  # In order of appearance.
    hashes = np.random.default_rng(0).integers(1 << 63, size=runs.width, dtype=np.uint64)
    found = originals_of_runs(hashes, runs.indices, np.zeros(len(runs.indices), np.uint8), runs.indptr)

    labels, alone = holdout.labels[rows], np.arange(len(rows))
    _, heads, family, sizes = np.unique_all(found * holdout.n_classes + labels)
    found = np.where(sizes[family] <= _LARGEST_SHARE * np.bincount(labels)[labels], heads[family], alone)
    if (found == alone).all():
        return corpus
    families, labelled = holdout.fingerprints.copy(), holdout.labels >= 0
    families[labelled] = texts[found[np.searchsorted(texts, families[labelled])]]
    stable = words.stable
    if not words.is_sample:
        stable = stable & (texts_with(words.counts, families) > np.where(corpus.vocabulary.lengths() == 1, 1, 2))
    return corpus.with_words(replace(words, holdout=replace(holdout, families=families), stable=stable))


def _without_digits(vocabulary: Vocabulary) -> np.ndarray:
    """The columns of the words that hold no digit. In a short text, one number would hide a resemblance."""
    data, offsets = vocabulary.words.data, vocabulary.words.offsets
    digits = np.diff(bounds_of((data >= ord("0")) & (data <= ord("9")))[offsets])
    return np.flatnonzero(digits[vocabulary.used[: len(digits)]] == 0)
