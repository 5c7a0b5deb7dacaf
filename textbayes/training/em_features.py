"""The features that EM and `suggest` see: two readings of the same tf-idf rows."""

from dataclasses import dataclass, replace

import numpy as np

from textbayes.corpus.corpus import Corpus
from textbayes.learners.em.mixture import Pool
from textbayes.learners.views import LinearView
from textbayes.learners.weights import WeightTable
from textbayes.sparse import Rows, bounds_of
from textbayes.text.stop_words import stop_list
from textbayes.text.tokens import scan
from textbayes.text.vocabulary import Vocabulary
from textbayes.text.weighting import Weighting

MOST_WEIGHTS = 4_000_000
"""Features times classes. Past it, the rarest features are left out."""
_LONG_TEXT = 100  # Different words. Longer texts gain nothing from pairs of words, which triple the work.
_PAIR, _FUNCTION_WORD, _PIECE = 0.8, 0.6, 0.5
_RARITY = 0.2
_SUBJECT_KINDS = np.array([1.0, 1.0, 0.6])  # Pieces, words and pairs.


@dataclass(frozen=True, eq=False)
class Features:
    """`wording` has every feature, which questions, intents and opinions need. `subject` has only content words, with
    rare ones stressed, which finds topics from fewer labels.
    """

    columns: np.ndarray
    """The corpus's column for each of `wording`'s."""
    scale: np.ndarray
    wording: Pool
    stress: np.ndarray
    """The factor from each of `wording`'s columns to `subject`, or 0."""
    subject: Pool

    @staticmethod
    def of(corpus: Corpus, rows: np.ndarray, told: np.ndarray) -> "Features":
        """The features of these rows of the corpus. Those `told` have a label or a seed."""
        lengths, frequencies = corpus.vocabulary.lengths(), corpus.frequencies
        spoken_for = corpus.counts.take(told).column_sums() > 0
        is_long = frequencies[lengths == 1].sum() > _LONG_TEXT * corpus.weight
        # A word of one text is no use to EM, unless a label or a seed says what it means.
        usable = (lengths == 1) & (corpus.lasting | spoken_for)
        if not is_long:
            usable |= (lengths != 1) & (lengths <= 2) & (frequencies > corpus.unit)
        columns = np.flatnonzero(usable if usable.any() else frequencies)
        if len(columns) > (most := max(MOST_WEIGHTS // corpus.n_classes, 2000)):
            columns = np.sort(columns[np.argsort(-frequencies[columns], kind="stable")[:most]])
        idf = corpus.weighting("tfidf").scale[columns]  # type: ignore[index]
        functional = _has_function_word(corpus.vocabulary)[columns]
        kinds = np.select([lengths[columns] == 0, lengths[columns] == 1], [_PIECE, 1.0], _PAIR)
        scale = (idf * kinds * np.where(functional, _FUNCTION_WORD, 1)).astype(np.float32).astype(float)
        stress = (idf / idf.mean()) ** _RARITY * _SUBJECT_KINDS.take(lengths[columns], mode="clip") * ~functional
        stress = stress if stress.any() else np.ones(len(columns))
        wording, subject = Features.pools(corpus.counts.select(columns).take(rows), scale, stress)
        return Features(columns, scale, wording, stress, subject)

    @staticmethod
    def pools(counts: Rows, scale: np.ndarray, stress: np.ndarray) -> tuple[Pool, Pool]:
        """`wording` and `subject`, from counts of the `columns`."""
        values = Weighting("tfidf", scale).apply(counts)
        subject = values.select(np.flatnonzero(stress))
        subject.values *= stress[stress > 0].take(subject.indices)
        return Pool(values), Pool(subject)

    def from_subject(self, weights: np.ndarray) -> np.ndarray:
        """Weights on `subject`'s columns, as weights on `wording`'s that give the same scores."""
        wider, kept = np.zeros((len(self.columns), weights.shape[1]), np.float32), self.stress > 0
        wider[kept] = weights * self.stress[kept, None]
        return wider

    def view(self, weights: np.ndarray, negligible: float, used: np.ndarray) -> LinearView:
        """Weights on `wording`'s columns as a view of the corpus's `used` columns, without the `negligible` weights."""
        places, zeros = np.searchsorted(used, self.columns), np.zeros(weights.shape[1])
        cells = Rows.from_dense(weights - np.sort(weights, axis=1)[:, [(len(zeros) - 1) // 2]])
        sizes, scale = np.zeros(len(used), np.int64), np.zeros(len(used))
        sizes[places], scale[places] = np.diff(cells.indptr), self.scale
        table = WeightTable(replace(cells, indptr=bounds_of(sizes)), zeros, zeros)
        return LinearView(Weighting("tfidf", scale), table.compact(negligible))


def _has_function_word(vocabulary: Vocabulary) -> np.ndarray:
    """For each column: whether it is an English function word, or an n-gram that begins or ends with one."""
    words = scan(stop_list("english")).words.find(vocabulary.words) >= 0
    nodes = np.r_[words, np.zeros(len(vocabulary.used) - len(words), bool)]
    heads, tails = np.divmod(vocabulary.grams, 1 << 32)
    nodes[len(words) : len(words) + len(heads)] = nodes[heads] | nodes[tails]
    return nodes[vocabulary.used]
