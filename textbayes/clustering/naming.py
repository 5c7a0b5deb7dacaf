"""Names for groups: the phrases that most of a group's documents use, and few of the others'."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textbayes.clustering.terms import ASKED, STOP, Lexicon, changes
from textbayes.text.scanner import GLUED, PUNCTUATION, UNSPACED
from textbayes.text.strings import utf8
from textbayes.text.tokens import scan

_CHARACTERS = 1500
_LONGEST = 5
_LONGEST_LABEL = 60
_PHRASES = 4
_RUNNER_UP = 0.2
_LEAST_SCORE = 0.03
_CANDIDATES = 60
_SPELLINGS = 20
_WORTH = np.array([0, 0.8, 0.2, 1])
"""What a word adds to a phrase, by its role."""
_GAIN = (0, 0.5, 1, 2, 3, 5), (0, 0.15, 1, 1.9, 2.2, 1.9)
"""How much a phrase is preferred, by the worth of its words."""
_FILLER = 0.85
"""The cost of a stop word inside a phrase. Two cost its fourth power."""
_MANY = 40
"""In a sample this large, a long phrase is likelier a signature or a thread's title than the subject."""


class Phrase(NamedTuple):
    text: str
    stems: frozenset[int]
    """Of its content words."""


def name_groups(samples: list[list[str]], lexicon: Lexicon, taken: frozenset[int]) -> list[list[Phrase]]:
    """For each group, given some of its texts, a few phrases with the best first. It may have none.

    No group's first phrase repeats an earlier group's, or says only what the stems in `taken` do.
    """
    stream = _Stream.of(samples, lexicon)
    found = _repeated_phrases(stream, np.array([len(sample) for sample in samples]))
    order = np.lexsort((-found.scores, found.groups))
    starts = np.searchsorted(found.groups[order], np.arange(1, len(samples)))
    names: list[list[Phrase]] = []
    labels: list[frozenset[int]] = []
    for ranked in np.split(order, starts):
        phrases: list[Phrase] = []
        least = -np.inf
        for score, length, places in found.occurrences(ranked[:_CANDIDATES]):
            if score < least:
                break
            stems = stream.content(places[0], length)
            if phrases:
                fresh = not any(stems & phrase.stems for phrase in phrases)
            else:
                fresh = not any(stems <= label or label <= stems for label in labels)
            if fresh and not stems <= taken and (text := stream.spelling(places, length)):
                phrases.append(Phrase(text, stems))
                least = max(least, _RUNNER_UP * score, _LEAST_SCORE)
                if len(phrases) == _PHRASES:
                    break
        labels += [phrase.stems for phrase in phrases[:1]]
        names.append(phrases)
    return names


@dataclass(frozen=True)
class _Stream:
    """The sampled texts end to end, a value a token. Punctuation inside a word, as in "F-Type", is no token."""

    data: bytes
    spans: np.ndarray
    stems: np.ndarray
    roles: np.ndarray
    worth: np.ndarray
    documents: np.ndarray
    follows: np.ndarray
    """Whether a phrase can run on into this token. Like `joined`, it has a last entry that is false."""
    joined: np.ndarray
    """Whether this token is a later part of a compound or an unspaced query, which a phrase must not cut."""

    @staticmethod
    def of(samples: list[list[str]], lexicon: Lexicon) -> "_Stream":
        texts = [text[:_CHARACTERS] for sample in samples for text in sample]
        tokens = scan(texts, punctuation=True, spans=True, html=False)
        assert tokens.spans is not None
        data, offsets = utf8(texts)
        documents = tokens.documents()
        spans = tokens.spans + offsets[documents, None]
        words = lexicon.words.find(tokens.words).take(tokens.ids)
        roles = np.where(words < 0, STOP, lexicon.roles[words])
        first, marks = data[spans[:, 0]], tokens.kinds == PUNCTUATION
        digits = (first >= ord("0")) & (first <= ord("9"))
        touches = np.r_[False, spans[1:, 0] == spans[:-1, 1], False]
        inside = marks & touches[:-1] & touches[1:] & ~np.roll(marks, 1) & ~np.roll(marks, -1)
        joins = inside & ((first == ord("-")) | ((first == ord(".")) & np.roll(digits, 1) & np.roll(digits, -1)))
        curly = (first == 0xE2) & (data[spans[:, 1] - 1] == 0x99)
        kept = ~(joins | (inside & (curly | (first == ord("'")))))
        breaks = marks & kept & (first != ord("&"))
        newlines = np.searchsorted(np.flatnonzero(data == ord("\n")), spans[:, 0])
        follows = ~(breaks | changes(documents) | changes(newlines))
        unspaced = tokens.kinds & (GLUED - 1) == UNSPACED
        follows &= ~unspaced | touches[:-1]
        asked = unspaced & (roles == ASKED)
        joined = np.roll(joins, 1) | (asked & np.roll(asked, 1) & follows)
        worth = _WORTH[roles] * np.where(digits, 0.2, np.where(unspaced, 0.5, 1))
        return _Stream(
            data.tobytes(), spans[kept], lexicon.stems[words[kept]], roles[kept], worth[kept], documents[kept],
            np.r_[follows[kept], False], np.r_[joined[kept], False],
        )  # fmt: skip

    def content(self, place: int, length: int) -> frozenset[int]:
        """The stems that a phrase's meaning rests on: of its content words, or else of its common ones."""
        roles, stems = self.roles[place : place + length].tolist(), self.stems[place : place + length].tolist()
        return frozenset(stem for stem, role in zip(stems, roles, strict=True) if role == max(roles))

    def spelling(self, places: np.ndarray, length: int) -> str | None:
        """The most usual way to write a phrase. It starts or ends on a word of the query only if it can be a name."""
        spans = zip(self.spans[places, 0].tolist(), self.spans[places + length - 1, 1].tolist(), strict=True)
        written = [self.data[start:stop].decode(errors="replace").split() for start, stop in spans]
        if ASKED in (self.roles[places[0]], self.roles[places[0] + length - 1]):
            written = [words for words in written if not (words[0][0].islower() or words[-1][0].islower())]
        forms = Counter(form for form in map(" ".join, written) if len(form) <= _LONGEST_LABEL)
        return max(forms, key=lambda form: (forms[form] * (2 if form.islower() else 1), form), default=None)


class _Found(NamedTuple):
    """Phrase i of group `groups[i]` has `lengths[i]` tokens, and occurs at `places[firsts[i]:stops[i]]`."""

    groups: np.ndarray
    scores: np.ndarray
    lengths: np.ndarray
    firsts: np.ndarray
    stops: np.ndarray
    places: np.ndarray

    def occurrences(self, chosen: np.ndarray) -> Iterator[tuple[float, int, np.ndarray]]:
        for i in chosen.tolist():
            yield self.scores[i], int(self.lengths[i]), self.places[self.firsts[i] : self.stops[i]][:_SPELLINGS]


def _repeated_phrases(stream: _Stream, sizes: np.ndarray) -> _Found:
    """Every word, and every phrase in two documents or more, grown a token at a time.

    A phrase scores recall × precision × the gain for its length, over the sampled documents.
    """
    group_of = np.repeat(np.arange(len(sizes)), sizes)[stream.documents]
    worth = np.r_[0, np.cumsum(stream.worth)]
    fillers = np.r_[0, np.cumsum(stream.roles == STOP)]
    telling = np.r_[0, np.cumsum(stream.roles > ASKED)]
    places = np.flatnonzero((stream.roles > STOP) & ~stream.joined[:-1])
    keys = np.zeros(len(places), np.int64)
    levels, done = [], 0
    for length in range(1, _LONGEST + 1):
        keys = keys << 32 | stream.stems[places + length - 1]
        order = np.argsort(keys, kind="stable")
        places, new_phrase = places[order], changes(keys[order])
        phrases = np.cumsum(new_phrase) - 1
        whole = ~stream.joined[places + length] & (stream.roles[places + length - 1] > STOP)
        whole &= telling[places + length] > telling[places]
        ends, kinds = places[whole], phrases[whole]
        new_kind = changes(kinds)
        new_document = new_kind | changes(stream.documents[ends])
        firsts = np.flatnonzero(new_kind | changes(group_of[ends]))
        inside, first = np.add.reduceat(new_document, firsts, dtype=float), ends[firsts]
        anywhere = np.bincount(kinds, new_document)[kinds[firsts]]
        gain = (
            np.interp(worth[first + length] - worth[first], *_GAIN)
            * _FILLER ** (fillers[first + length] - fillers[first]) ** 2
        )
        gain = np.where((sizes[group_of[first]] >= _MANY) & (gain > 1), gain**0.3, gain)
        scores = (inside - 0.95) / sizes[group_of[first]] * inside / anywhere * gain
        lengths, stops = np.full(len(firsts), length), np.append(firsts, len(ends))[1:]
        levels.append((group_of[first], scores, lengths, firsts + done, stops + done, ends))
        done += len(ends)
        alive = (np.bincount(phrases)[phrases] > 1) & stream.follows[places + length]
        places, keys = places[alive], phrases[alive]
    return _Found(*map(np.concatenate, zip(*levels, strict=True)))
