"""Finding the phrases that the documents of a group repeat, and scoring them as names for it."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textbayes.clustering import language
from textbayes.clustering.terms import QUERY, STOP, Lexicon, run_starts
from textbayes.text.scanner import GLUED, PUNCTUATION, UNSPACED
from textbayes.text.strings import utf8
from textbayes.text.tokens import Tokens, scan

Span = tuple[int, int]
"""The first and last token of a phrase."""

CHARACTERS_READ = 1500
MOST_WORDS = 5
LONGEST_NAME = 60

_WORD_VALUES = np.array([0, 0.8, 0.2, 1])
"""What a word adds to a phrase, by its role."""
_NUMBER_VALUE = 0.2
_CHARACTER_VALUE = 0.5
"""A character of an unspaced script is about half a word."""
_LENGTH_BONUS = (0, 0.5, 1, 2, 3, 5), (0, 0.15, 1, 1.9, 2.2, 1.9)
"""How much a phrase is preferred, by the sum of its words' values."""
_STOP_WORD_PENALTY = 0.85
"""The cost of a stop word inside a phrase. Two cost its fourth power."""
_LARGE_SAMPLE = 40
"""In a sample this large, a long phrase is likelier a signature or a thread's title than the subject."""
_FIRST_DOCUMENT = 0.95
"""Nearly all of a phrase's first document is discounted, since a phrase in one document says nothing of the group."""
_SPELLINGS = 24
_NEARLY_ALWAYS = 2 / 3


@dataclass(frozen=True)
class TokenStream:
    """Texts end to end, with one entry for each token. Punctuation inside a word, as in "F-Type", is no token."""

    data: bytes
    spans: np.ndarray
    """The first and stop byte of each token in `data`."""
    stems: np.ndarray
    roles: np.ndarray
    values: np.ndarray
    documents: np.ndarray
    continues: np.ndarray
    """Whether a phrase can run on into this token. Like `attached`, it has a further last entry that is false."""
    attached: np.ndarray
    """Whether this token is a later part of a compound or an unspaced query."""
    is_copy: np.ndarray
    """For each document, whether it repeats the one before it."""

    @staticmethod
    def of(texts: list[str], lexicon: Lexicon) -> "TokenStream":
        texts = [text[:CHARACTERS_READ] for text in texts]
        tokens = scan(texts, punctuation=True, spans=True, html=False)
        assert tokens.spans is not None
        data, offsets = utf8(texts)
        documents = tokens.documents()
        spans = tokens.spans + offsets[documents, None]
        words = lexicon.words.find(tokens.words).take(tokens.ids)
        roles = np.where(words < 0, STOP, lexicon.roles[words])

        first_bytes = data[spans[:, 0]]
        numbers = (first_bytes >= ord("0")) & (first_bytes <= ord("9"))
        touches = np.r_[False, spans[1:, 0] == spans[:-1, 1], False]
        hyphens, apostrophes = _marks_inside_words(tokens, data, spans, touches, numbers)
        kept = ~(hyphens | apostrophes)

        breaks = (tokens.kinds == PUNCTUATION) & kept & (first_bytes != ord("&"))
        lines = np.searchsorted(np.flatnonzero(data == ord("\n")), spans[:, 0])
        continues = ~(breaks | run_starts(documents) | run_starts(lines))
        unspaced = tokens.kinds & (GLUED - 1) == UNSPACED
        continues &= ~unspaced | touches[:-1]

        unspaced_query = unspaced & (roles == QUERY)
        attached = np.roll(hyphens, 1) | (unspaced_query & np.roll(unspaced_query, 1) & continues)
        values = _WORD_VALUES[roles] * np.where(numbers, _NUMBER_VALUE, np.where(unspaced, _CHARACTER_VALUE, 1))
        return TokenStream(
            data=data.tobytes(),
            spans=spans[kept],
            stems=lexicon.stems[words[kept]],
            roles=roles[kept],
            values=values[kept],
            documents=documents[kept],
            continues=np.r_[continues[kept], False],
            attached=np.r_[attached[kept], False],
            is_copy=np.array([False, *(text == previous for previous, text in pairwise(texts))]),
        )

    def main_stems(self, start: int, length: int) -> frozenset[int]:
        """The stems that a phrase's meaning rests on: those of its content words, or else of its common ones."""
        roles, stems = self.roles[start : start + length].tolist(), self.stems[start : start + length].tolist()
        return frozenset(stem for stem, role in zip(stems, roles, strict=True) if role == max(roles))

    def spelling(self, starts: np.ndarray, length: int, recall: float) -> str | None:
        """The most usual way to write a phrase. It starts or ends on a word of the query only if it can be a name.

        Stop words that belong to the phrase and nearly always come with it are included, as in "top up". They
        are not if the phrase is in most of its group, which `recall` tells, and would no longer be.
        """
        originals = starts[~self.is_copy[self.documents[starts]]]
        starts = originals if len(originals) else starts
        firsts = starts[:: 1 + len(starts) // _SPELLINGS].tolist()
        lasts = [first + length - 1 for first in firsts]
        spans = list(zip(firsts, lasts, strict=True))
        ends_on_query = QUERY in (self.roles[firsts[0]], self.roles[lasts[0]])
        fewest = len(spans) * max(_NEARLY_ALWAYS, 0.5 / recall if recall > 0.5 else 0)
        spans = self._widened(spans, [(first, self._last_with_particle(last)) for first, last in spans], fewest)
        spans = self._widened(spans, [(self._first_with_negation(first), last) for first, last in spans], fewest)
        written = [self._text(first, last).split() for first, last in spans]
        if ends_on_query:
            written = [words for words in written if not (words[0][0].islower() or words[-1][0].islower())]
        forms = Counter(form for form in map(" ".join, written) if len(form) <= LONGEST_NAME)
        return max(forms, key=lambda form: (forms[form] * (2 if form.islower() else 1), form), default=None)

    def _widened(self, spans: list[Span], wider: list[Span], fewest: float) -> list[Span]:
        """The spans that grew by the same words, if there are `fewest` of them, and otherwise the spans as they are."""
        by_words: dict[bytes, list[Span]] = {}
        for span, (first, last) in zip(spans, wider, strict=True):
            if (first, last) != span:
                by_words.setdefault(self.stems[first : last + 1].tobytes(), []).append((first, last))
        grown = max(by_words.values(), key=len, default=[])
        return grown if len(grown) >= fewest else spans

    def _last_with_particle(self, last: int) -> int:
        following = last + 1
        if not self.continues[following] or self.roles[following] != STOP:
            return last
        if self.attached[following] or language.is_particle(self._word(following), after=self._word(last)):
            return following
        return last

    def _first_with_negation(self, first: int) -> int:
        previous = first - 1
        if not self.continues[first] or self.roles[previous] != STOP:
            return first
        if self.attached[first] or self._word(previous) in language.NEGATIONS:
            return previous
        if self.continues[previous] and self._text(previous - 1, previous).lower().endswith(("n't", "n’t")):
            return previous - 1
        return first

    def _word(self, token: int) -> str:
        return self._text(token, token).lower()

    def _text(self, first: int, last: int) -> str:
        return self.data[self.spans[first, 0] : self.spans[last, 1]].decode(errors="replace")


def _marks_inside_words(
    tokens: Tokens, data: np.ndarray, spans: np.ndarray, touches: np.ndarray, numbers: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which tokens join the parts of a compound, as in "F-Type", "10.2" and "I/O", and which are apostrophes."""
    marks, first_bytes = tokens.kinds == PUNCTUATION, data[spans[:, 0]]

    def between(kind: np.ndarray) -> np.ndarray:
        return np.roll(kind, 1) & np.roll(kind, -1)

    inside = marks & touches[:-1] & touches[1:] & between(~marks)
    decimal_points = (first_bytes == ord(".")) & between(numbers)
    slashes = (first_bytes == ord("/")) & between(spans[:, 1] - spans[:, 0] == 1)
    curly_apostrophes = (first_bytes == 0xE2) & (data[spans[:, 1] - 1] == 0x99)
    hyphens = inside & ((first_bytes == ord("-")) | decimal_points | slashes)
    return hyphens, inside & (curly_apostrophes | (first_bytes == ord("'")))


class Candidates(NamedTuple):
    """Phrases, each with one group that uses it. Phrase i starts at the tokens `starts[firsts[i]:stops[i]]`."""

    groups: np.ndarray
    recalls: np.ndarray
    """The share of the group's documents that have the phrase."""
    precisions: np.ndarray
    """The share of the documents with the phrase that are in the group."""
    values: np.ndarray
    """The sum of its words' values, in which a content word counts 1."""
    scores: np.ndarray
    lengths: np.ndarray
    firsts: np.ndarray
    stops: np.ndarray
    starts: np.ndarray

    def occurrences(self, phrase: int) -> np.ndarray:
        return self.starts[self.firsts[phrase] : self.stops[phrase]]


def candidates(stream: TokenStream, sizes: np.ndarray) -> Candidates:
    """Every word, and every phrase that occurs twice or more, grown a token at a time.

    The stream holds the groups one after another, and `sizes` are their numbers of documents. A phrase scores its
    recall times its precision times a bonus for its length.
    """
    group_of = np.repeat(np.arange(len(sizes)), sizes)[stream.documents]
    values_before = np.r_[0, np.cumsum(stream.values)]
    stop_words_before = np.r_[0, np.cumsum(stream.roles == STOP)]
    topical_before = np.r_[0, np.cumsum(stream.roles > QUERY)]
    # A compound is not cut, except next to a stop word: "top-up" counts with "top up", and is spelled whole later.
    uncuttable = stream.attached.copy()
    uncuttable[:-1] &= (stream.roles > STOP) & np.roll(stream.roles > STOP, 1)

    starts = np.flatnonzero((stream.roles > STOP) & ~uncuttable[:-1])
    prefixes = np.zeros(len(starts), np.int64)
    by_length, n_stored = [], 0
    for length in range(1, MOST_WORDS + 1):
        keys = prefixes << 32 | stream.stems[starts + length - 1]
        order = np.argsort(keys, kind="stable")
        starts, phrase_ids = starts[order], np.cumsum(run_starts(keys[order])) - 1
        ends = starts + length

        complete = ~uncuttable[ends] & (stream.roles[ends - 1] > STOP) & (topical_before[ends] > topical_before[starts])
        found, found_ids = starts[complete], phrase_ids[complete]
        new_phrase = run_starts(found_ids)
        new_document = new_phrase | run_starts(stream.documents[found])
        firsts = np.flatnonzero(new_phrase | run_starts(group_of[found]))
        in_group = np.add.reduceat(new_document, firsts, dtype=float)
        precisions = in_group / np.bincount(found_ids, new_document)[found_ids[firsts]]

        examples = found[firsts]
        groups = group_of[examples]
        values = values_before[examples + length] - values_before[examples]
        n_stop_words = stop_words_before[examples + length] - stop_words_before[examples]
        bonuses = _bonuses(values, n_stop_words, sizes[groups])
        by_length.append(
            Candidates(
                groups=groups,
                recalls=in_group / sizes[groups],
                precisions=precisions,
                values=values,
                scores=(in_group - _FIRST_DOCUMENT) / sizes[groups] * precisions * bonuses,
                lengths=np.full(len(firsts), length),
                firsts=n_stored + firsts,
                stops=n_stored + np.append(firsts, len(found))[1:],
                starts=found,
            )
        )
        n_stored += len(found)

        can_grow = (np.bincount(phrase_ids)[phrase_ids] > 1) & stream.continues[ends]
        starts, prefixes = starts[can_grow], phrase_ids[can_grow]
    return Candidates(*map(np.concatenate, zip(*by_length, strict=True)))


def _bonuses(values: np.ndarray, stop_words: np.ndarray, sample_sizes: np.ndarray) -> np.ndarray:
    bonuses = np.interp(values, *_LENGTH_BONUS) * _STOP_WORD_PENALTY ** (stop_words**2)
    return np.where((sample_sizes >= _LARGE_SAMPLE) & (bonuses > 1), bonuses**0.3, bonuses)
