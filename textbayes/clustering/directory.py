"""Named groups, and the groups within them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from textbayes.clustering.boilerplate import without_boilerplate
from textbayes.clustering.language import languages_of
from textbayes.clustering.linkage import group_by_linkage
from textbayes.clustering.naming import name_groups
from textbayes.clustering.partition import partition
from textbayes.clustering.phrases import CHARACTERS_READ
from textbayes.clustering.terms import Lexicon, count_terms, without_likely_query
from textbayes.sparse import Rows
from textbayes.text.duplicates import originals
from textbayes.text.tokens import scan

SHORT_LIST = 250
"""Up to this many documents are grouped by comparing all pairs."""

_SMALLEST_PARENT = 40
_SMALL_SAMPLE = 40
_LARGE_SAMPLE = 150
_SAMPLE_CHARACTERS = 10_000


class Group(NamedTuple):
    """Some rows of a `Collection`. The first of `phrases` is their name."""

    phrases: list[str]
    rows: np.ndarray
    children: list["Group"]


@dataclass(frozen=True)
class Collection:
    """Distinct documents, ready to be grouped. Near-duplicates share a row."""

    texts: list[str]
    counts: Rows
    """Documents by terms."""
    term_weights: np.ndarray
    n_copies: np.ndarray
    """How many input texts each row stands for."""
    row_of_input: np.ndarray
    language: str
    lexicon: Lexicon
    from_web: bool
    has_query: bool
    meaning: np.ndarray | None = None
    """An encoder's vector for each document."""

    @staticmethod
    def of(texts: list[str], query: str, language: str | None, from_web: bool) -> "Collection":
        # The texts are sorted, so that no tie further on can depend on the order of the input.
        order = sorted(range(len(texts)), key=texts.__getitem__)
        texts = without_boilerplate([texts[position] for position in order], forms_only=from_web)
        tokens = scan(texts, punctuation=True, html=False)
        distinct, rows, n_copies = np.unique(originals(tokens), return_inverse=True, return_counts=True)
        languages = languages_of(tokens, language)
        lexicon = Lexicon.of(tokens, scan([query], html=False).words, languages, from_web)
        counts, term_weights = count_terms(tokens, lexicon, short=len(distinct) <= SHORT_LIST)
        del tokens
        return Collection(
            texts=[texts[document] for document in distinct.tolist()],
            counts=counts.take(distinct),
            term_weights=term_weights,
            n_copies=n_copies,
            row_of_input=rows[np.argsort(order)],
            language=languages[0],
            lexicon=lexicon,
            from_web=from_web,
            has_query=bool(query.strip()),
        )

    def directory(self, n_groups: int | None, depth: int) -> tuple[list[Group], np.ndarray]:
        """The groups, best first, to `depth` levels, and each document's latent coordinates."""
        rows = np.arange(len(self.texts))
        if self.has_query or n_groups == 1:
            return self._groups(rows, n_groups, depth, frozenset())
        term_weights, lexicon = without_likely_query(self.counts, self.term_weights, self.lexicon)
        discounted = replace(self, term_weights=term_weights, lexicon=lexicon)
        groups, points = discounted._groups(rows, n_groups, depth, frozenset())
        n_placed = sum(len(group.rows) for group in groups)
        share_words = (lexicon.roles != self.lexicon.roles).any()
        if share_words and 2 * n_placed < len(rows) and not self.from_web and not n_groups:
            # Most of the texts have nothing in common but the words that all of them have, so that is their one topic.
            return self._groups(rows, 1, depth, frozenset())
        return groups, points

    def _groups(
        self, rows: np.ndarray, n_groups: int | None, depth: int, parent_stems: frozenset[int]
    ) -> tuple[list[Group], np.ndarray]:
        counts = self.counts if len(rows) == len(self.counts) else self.counts.take(rows)
        method = partition if len(rows) > SHORT_LIST else group_by_linkage
        meaning = None if self.meaning is None else self.meaning[rows]
        assignments, points = method(counts, self.term_weights, n_groups, meaning)
        found = self._ranked(rows, assignments, points, fewest=1 if n_groups else 2)
        if not found:
            return [], points

        names = name_groups([self._sample(members) for members in found], self.lexicon, parent_stems)

        groups: list[Group] = []
        for members, phrases in zip(found, names, strict=True):
            children: list[Group] = []
            if phrases and depth > 1 and len(members) >= _SMALLEST_PARENT:
                children, _ = self._groups(members, None, depth - 1, parent_stems | phrases[0].stems)
            if phrases or n_groups:
                texts = [phrase.text for phrase in phrases] or [f"Group {len(groups) + 1}"]
                groups.append(Group(texts, members, children if len(children) > 1 else []))
        return groups, points

    def _ranked(self, rows: np.ndarray, assignments: np.ndarray, points: np.ndarray, fewest: int) -> list[np.ndarray]:
        """The rows of each group that has `fewest` documents, copies included. Large, tight groups come first."""
        sizes = np.bincount(assignments + 1, self.n_copies[rows])[1:]
        parts = [np.flatnonzero(assignments == group) for group in np.flatnonzero(sizes >= fewest)]
        parts.sort(key=lambda part: -np.linalg.norm(points[part].sum(axis=0)))
        return [rows[part] for part in parts]

    def _sample(self, members: np.ndarray) -> list[str]:
        """Texts from all over a group, with copies counted, and at least two, since a name is what texts share."""
        rows = np.repeat(members, self.n_copies[members])

        def evenly_spaced(size: int) -> list[str]:
            return [self.texts[row] for row in rows[np.arange(size) * len(rows) // size].tolist()]

        small = evenly_spaced(max(2, min(len(rows), _SMALL_SAMPLE)))
        mean_length = 1 + sum(min(len(text), CHARACTERS_READ) for text in small) // len(small)
        affordable = max(len(rows) // 8, _SAMPLE_CHARACTERS // mean_length)
        return evenly_spaced(max(len(small), min(len(rows), affordable, _LARGE_SAMPLE)))
