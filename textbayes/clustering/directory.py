"""Named groups, and the groups within them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textbayes.clustering.linkage import group_list
from textbayes.clustering.naming import name_groups
from textbayes.clustering.partition import partition
from textbayes.clustering.terms import Lexicon
from textbayes.sparse import Rows

SHORT_LIST = 250
"""Up to this many documents are grouped by comparing all pairs."""

_SMALLEST_PARENT = 40
_SMALL_SAMPLE = 40
_LARGE_SAMPLE = 150


class Group(NamedTuple):
    phrases: list[str]
    """The first is the label."""
    rows: np.ndarray
    children: list["Group"]


@dataclass(frozen=True)
class Collection:
    """Distinct documents: their texts, their counts of weighted terms, and how many copies each stands for."""

    texts: list[str]
    counts: Rows
    weights: np.ndarray
    copies: np.ndarray
    lexicon: Lexicon

    def directory(self, count: int | None, depth: int) -> tuple[list[Group], np.ndarray]:
        """The groups, best first, to `depth` levels; and each document's latent coordinates."""
        return self._groups(np.arange(len(self.texts)), count, depth, frozenset())

    def _groups(
        self, rows: np.ndarray, count: int | None, depth: int, taken: frozenset[int]
    ) -> tuple[list[Group], np.ndarray]:
        counts = self.counts if len(rows) == len(self.counts) else self.counts.take(rows)
        numbers, points = (partition if len(rows) > SHORT_LIST else group_list)(counts, self.weights, count)
        found = self._ranked(rows, numbers, points, fewest=1 if count else 2)
        if not found:
            return [], points
        names = name_groups([self._sample(members) for members in found], self.lexicon, taken)
        groups: list[Group] = []
        for members, phrases in zip(found, names, strict=True):
            children: list[Group] = []
            if phrases and depth > 1 and len(members) >= _SMALLEST_PARENT:
                children, _ = self._groups(members, None, depth - 1, taken | phrases[0].stems)
            if phrases or count:
                texts = [phrase.text for phrase in phrases] or [f"Group {len(groups) + 1}"]
                groups.append(Group(texts, members, children if len(children) > 1 else []))
        return groups, points

    def _ranked(self, rows: np.ndarray, numbers: np.ndarray, points: np.ndarray, fewest: int) -> list[np.ndarray]:
        """The rows of each group with `fewest` documents, copies included. Large, tight groups come first."""
        sizes = np.bincount(numbers + 1, self.copies[rows])[1:]
        parts = [np.flatnonzero(numbers == number) for number in np.flatnonzero(sizes >= fewest)]
        parts.sort(key=lambda part: -np.linalg.norm(points[part].sum(axis=0)))
        return [rows[part] for part in parts]

    def _sample(self, members: np.ndarray) -> list[str]:
        """Texts from all over a group, and at least two, since a label is what texts share."""
        size = max(2, min(len(members), _SMALL_SAMPLE), min(len(members) // 8, _LARGE_SAMPLE))
        return [self.texts[row] for row in members[np.arange(size) * len(members) // size].tolist()]
