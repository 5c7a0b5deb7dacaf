"""A sample of bounded size, chosen by content, so that neither the order nor the batches of a corpus change it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from textbayes.compiled import in_stream
from textbayes.corpus.documents import Documents, unite
from textbayes.corpus.executors import fold
from textbayes.messages import note
from textbayes.text.strings import Texts
from textbayes.text.tokens import fingerprints

SAMPLE_BYTES = 32 << 20
"""A corpus up to this size is used whole. A larger one gives this much labelled text, and as much unlabelled."""
LEAST_A_CLASS = 20


def is_large(size: float) -> bool:
    """Whether documents whose `sizes` add up to this are more than the sample holds."""
    return size > SAMPLE_BYTES


@dataclass(frozen=True, eq=False)
class Reservoir:
    """The texts with the lowest fingerprints, and the lowest few of each class.

    This is a bottom-k sample, and the sample of a union is the sample of its parts' samples. Once the corpus is large,
    the `copies` of a text with one label share a row, which has their summed weight. `seen` is the corpus's size.
    """

    documents: Documents
    fingerprints: np.ndarray
    copies: np.ndarray
    sizes: np.ndarray
    seen: int

    @staticmethod
    def of(documents: Documents, prints: np.ndarray) -> "Reservoir":
        return Reservoir(documents, prints, np.ones(len(documents)), documents.sizes, int(documents.sizes.sum()))

    @staticmethod
    def merge(parts: list["Reservoir"]) -> "Reservoir":
        seen = sum(part.seen for part in parts)
        prints, copies, sizes = map(
            np.concatenate, zip(*((p.fingerprints, p.copies, p.sizes) for p in parts), strict=True)
        )
        if not is_large(seen):
            return Reservoir(Documents.concat([part.documents for part in parts]), prints, copies, sizes, seen)
        _, places = unite([part.documents.classes for part in parts])
        labels = np.concatenate([own.take(part.documents.labels) for part, own in zip(parts, places, strict=True)])
        rows, group = _distinct(prints, labels, sizes)
        rows = np.sort(rows[_lowest(labels[rows], sizes[rows])])
        firsts = np.cumsum([0, *(len(part.documents) for part in parts)])
        shares = np.split(rows, np.searchsorted(rows, firsts[1:-1]))
        kept = Documents.concat(
            [p.documents.take(own - first) for p, own, first in zip(parts, shares, firsts, strict=False)]
        )
        weights = np.concatenate([part.documents.weights for part in parts])
        weights, copies = (np.bincount(group, values)[group[rows]] for values in (weights, copies))
        return Reservoir(replace(kept, weights=weights), prints[rows], copies, sizes[rows], seen)

    def ordered(self) -> "Reservoir":
        """A large corpus's sample in order of fingerprint, for learners that notice the order of their rows."""
        if not is_large(self.seen):
            return self
        rows = np.lexsort((self.documents.labels, self.fingerprints))
        return Reservoir(
            self.documents.take(rows), self.fingerprints[rows], self.copies[rows], self.sizes[rows], self.seen
        )


def sample_targets(batches: Iterable[tuple[Texts, np.ndarray]]) -> tuple[Texts, np.ndarray, np.ndarray | None]:
    """The texts, targets and weights to regress on: all of a small corpus, or the sample of a large one.

    In a sample, a text weighs as much as its copies and has their mean target. NaN marks a missing target.
    """

    def of_batch(batch: tuple[Texts, np.ndarray]) -> Reservoir:
        texts, targets = batch
        # The targets ride as weights, which the sample sums over copies.
        documents = Documents(texts, np.zeros(1, int), -np.isnan(targets).astype(int), targets)
        return Reservoir.of(documents, fingerprints(texts))

    found = fold(in_stream(of_batch, batches), Reservoir.merge)
    assert found is not None
    found = found.ordered()
    sample = found.documents
    if not is_large(found.seen):
        return sample.texts, sample.weights, None
    note(f"The data is large, so the regression learns from a fair sample of {(sample.labels == 0).sum():,} texts.")
    return sample.texts, sample.weights / found.copies, found.copies


def _distinct(prints: np.ndarray, labels: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A row for each text and label, in order of fingerprint, and every row's place among those.

    The longest copy stands for the rest, so the room that a text takes never shrinks to let a dropped one back in.
    """
    keys = np.unique(prints, return_inverse=True)[1] * (labels.max() + 2) + labels
    distinct, group = np.unique(keys, return_inverse=True)
    best = np.zeros(len(distinct), np.int64)
    np.maximum.at(best, group, sizes << 32 | np.arange(len(sizes)))
    return best & 0xFFFFFFFF, group


def _lowest(labels: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Which of these rows, in order of fingerprint, are in the sample."""
    labelled, unlabelled = np.cumsum(sizes * (labels >= 0)), np.cumsum(sizes * (labels < 0))
    kept = np.where(labels >= 0, labelled, unlabelled) - sizes < SAMPLE_BYTES
    order = np.argsort(labels.astype(np.int16), kind="stable")
    by_class = labels[order]
    kept[order[np.arange(len(order)) - np.searchsorted(by_class, by_class) < LEAST_A_CLASS]] = True
    return kept
