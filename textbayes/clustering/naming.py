"""Names for groups: the phrases that most of a group's documents use, and few of the others'."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from textbayes.clustering import language
from textbayes.clustering.phrases import LONGEST_NAME, MOST_WORDS, Candidates, TokenStream, candidates
from textbayes.clustering.terms import QUERY, STOP, Lexicon
from textbayes.text.tokens import scan

_MOST_PHRASES = 4
_MOST_TRIED = 60
_RUNNER_UP = 0.2
"""A further phrase needs this share of the name's score."""
_LEAST_SCORE = 0.03
_LEAST_LIFT = 2
"""A phrase is distinctive if the group's documents use it this many times as often as the other groups' do."""
_LEAST_PRECISION = 0.6
"""A number or a common word must also be this much the group's own."""


class Phrase(NamedTuple):
    """A phrase as it is written, and the stems of its content words."""

    text: str
    stems: frozenset[int]


def name_groups(samples: list[list[str]], lexicon: Lexicon, parent_stems: frozenset[int]) -> list[list[Phrase]]:
    """For each group, given a sample of its texts, its name and a few further phrases. It may have none.

    No group's name repeats an earlier group's, or says only what the names of the parent categories do.
    """
    sizes = np.array([len(sample) for sample in samples])
    stream = TokenStream.of([text for sample in samples for text in sample], lexicon)
    found = candidates(stream, sizes)
    # A phrase in most of the group beats any rarer one. Among the rarer ones, recall counts twice.
    in_most = (found.recalls > 0.5) & _is_distinctive(found, sizes)
    merits = found.scores * np.minimum(found.recalls, 0.5)
    order = np.lexsort((-found.scores, found.groups))
    by_group = np.split(order, np.searchsorted(found.groups[order], np.arange(1, len(samples))))

    def phrases(ranked: np.ndarray, banned: list[frozenset[int]], overlapping: bool) -> Iterator[tuple[float, Phrase]]:
        """The phrases with their scores, except those that equal a banned one, or that only overlap it."""
        for candidate in ranked[:_MOST_TRIED].tolist():
            starts, length = found.occurrences(candidate), int(found.lengths[candidate])
            stems = stream.main_stems(starts[0], length)
            clashes = stems in banned if overlapping else any(stems & other for other in banned)
            if clashes or stems <= parent_stems:
                continue
            if text := stream.spelling(starts, length, found.recalls[candidate]):
                yield found.scores[candidate], Phrase(text, stems)

    described: list[list[Phrase]] = []
    names: list[Phrase] = []
    for sample, ranked in zip(samples, by_group, strict=True):
        preferred = ranked[np.lexsort((-merits[ranked], ~in_most[ranked]))]
        score, name = next(phrases(preferred, [name.stems for name in names], overlapping=True), (0.0, None))
        answer = _shared_answer(sample, lexicon)
        if answer and answer.text.lower() not in [name.text.lower() for name in names]:
            name = answer
        if name is None or name.text.lower() in [name.text.lower() for name in names]:
            described.append([])
            continue
        names.append(name)
        chosen, stems = [name], [name.stems]
        strong = ranked[found.scores[ranked] >= max(_RUNNER_UP * score, _LEAST_SCORE)]
        for _, phrase in phrases(strong, stems, overlapping=False):
            if phrase.stems in [name.stems for name in names]:
                continue
            chosen.append(phrase)
            stems.append(phrase.stems)
            if len(chosen) == _MOST_PHRASES:
                break
        described.append(chosen)
    return described


def _is_distinctive(found: Candidates, sizes: np.ndarray) -> np.ndarray:
    own_sizes = sizes[found.groups]
    elsewhere = found.recalls * own_sizes * (1 / found.precisions - 1)
    recalls_elsewhere = elsewhere / np.maximum(sizes.sum() - own_sizes, 1)
    telling = (found.values >= 0.5) | (found.precisions >= _LEAST_PRECISION)
    return telling & (found.recalls >= _LEAST_LIFT * recalls_elsewhere)


def _shared_answer(sample: list[str], lexicon: Lexicon) -> Phrase | None:
    """The text itself, stop words and all, if most of the group is one short text, such as "Nothing to add"."""
    texts = [text.strip().rstrip(".!?。") for text in sample if len(text) <= LONGEST_NAME]
    if 2 * len(texts) <= len(sample):
        return None
    ((commonest, count),) = Counter(map(str.casefold, texts)).most_common(1)
    if 2 * count <= len(sample) or "\n" in commonest:
        return None
    ((text, _),) = Counter(text for text in texts if text.casefold() == commonest).most_common(1)
    words = language.without_linking_ends(text.split())
    if len(words) > MOST_WORDS or not any(character.isalnum() for word in words for character in word):
        return None
    text = " ".join(words)
    ids = lexicon.words.find(scan([text], html=False).words)
    ids = ids[ids >= 0]
    if (lexicon.roles[ids] == QUERY).any():
        return None
    return Phrase(text, frozenset(lexicon.stems[ids[lexicon.roles[ids] > STOP]].tolist()))
