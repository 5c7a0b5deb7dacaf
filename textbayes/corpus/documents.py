"""Texts with their labels and weights: the unit that large corpora are cut into."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.labels import encode, encode_distinct, sample_weights
from textbayes.text import strings
from textbayes.text.tokens import fingerprints

if TYPE_CHECKING:
    from textbayes.datasets.records import Places

BATCH_BYTES = 2 << 20
DOCUMENT_BYTES = 150
"""What a document is charged beyond its text, so that a bound on bytes also bounds the number of documents."""


@dataclass(frozen=True, eq=False)
class Documents:
    """`labels` are places in `classes`, or -1 for unlabelled. Each batch of a corpus may have its own `classes`."""

    texts: strings.Texts
    classes: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    places: "Places | None" = None
    """The files and rows that they were read from, where findings about them are wanted."""

    @staticmethod
    def of(texts: Any, labels: Any, weights: Any = None, known: Iterable[Any] = ()) -> "Documents":
        """Check a user's columns. `labels` may be None. Documents of weight 0 are left out."""
        texts = strings.as_texts(texts)
        classes, codes = encode([None] * len(texts) if labels is None else labels, known)
        if len(codes) != len(texts):
            raise TextBayesError(f"There are {len(texts):,} documents but {len(codes):,} labels.")
        documents = Documents(texts, classes, codes, sample_weights(weights, len(texts)))
        return documents if documents.weights.all() else documents.take(np.flatnonzero(documents.weights))

    @staticmethod
    def concat(parts: Sequence["Documents"]) -> "Documents":
        if len(parts) == 1:
            return parts[0]
        if any(isinstance(part.texts, list) for part in parts):
            texts = list(chain.from_iterable(strings.as_strings(part.texts) for part in parts))
        else:
            import pyarrow as pa

            texts = pa.concat_arrays([part.texts for part in parts])
        classes, places = unite([part.classes for part in parts])
        labels = np.concatenate([own.take(part.labels) for part, own in zip(parts, places, strict=True)])
        read = [part.places for part in parts if part.places]
        where = read[0].concat(read) if len(read) == len(parts) else None
        return Documents(texts, classes, labels, np.concatenate([part.weights for part in parts]), where)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def sizes(self) -> np.ndarray:
        """Each document's bytes, and `DOCUMENT_BYTES` more."""
        return strings.sizes(self.texts) + DOCUMENT_BYTES

    def take(self, rows: np.ndarray) -> "Documents":
        return Documents(strings.take(self.texts, rows), self.classes, self.labels[rows], self.weights[rows])

    def informative(self) -> tuple["Documents", np.ndarray]:
        """Those with a label or a word, and their rows. The others have nothing to teach."""
        kept = self.labels >= 0
        if len(unlabelled := np.flatnonzero(~kept)):
            kept[unlabelled] = fingerprints(strings.take(self.texts, unlabelled)) != fingerprints([""])
        if not len(rows := np.flatnonzero(kept)):
            raise TextBayesError("The documents have no words to learn from.")
        return self if kept.all() else replace(self.take(rows), places=self.places and self.places.take(rows)), rows

    def label_counts(self) -> dict[Any, int]:
        counts = np.bincount(self.labels + 1, minlength=len(self.classes) + 1)[1:]
        return dict(zip(self.classes.tolist(), counts.tolist(), strict=True))

    def numbered(self, classes: np.ndarray, numbers: dict[Any, int]) -> "Documents":
        """With other `classes`, among which each label has its number."""
        return replace(self, classes=classes, labels=renumbered(self.labels, self.classes, numbers))

    def slices(self) -> Iterator["Documents"]:
        """Runs of about `BATCH_BYTES`, cut at the same places on every machine."""
        ends = np.cumsum(self.sizes)
        cuts = np.searchsorted(ends, np.arange(BATCH_BYTES, self.sizes.sum(), BATCH_BYTES))
        for a, b in pairwise(sorted({0, *cuts.tolist(), len(self)})):
            yield Documents(self.texts[a:b], self.classes, self.labels[a:b], self.weights[a:b])


def gathered(batches: Iterable[Documents], is_full: Callable[[int], bool] | None = None) -> Iterator[Documents]:
    """The same documents, with neighbours joined until their size `is_full`, or by default is a batch's."""
    waiting, held = [], 0
    for batch in batches:
        waiting.append(batch)
        held += int(batch.sizes.sum())
        if is_full(held) if is_full else held >= BATCH_BYTES:
            yield Documents.concat(waiting)
            waiting, held = [], 0
    if waiting:
        yield Documents.concat(waiting)


def renumbered(labels: np.ndarray, classes: np.ndarray, numbers: dict[Any, int]) -> np.ndarray:
    """`labels` are places in `classes`, or -1. Each becomes the number that its class has in `numbers`."""
    if unknown := [label for label in classes.tolist() if label not in numbers]:
        raise TextBayesError(f"The data changed during training: the label {unknown[0]!r} is new. Train again.")
    return np.array([*map(numbers.get, classes.tolist()), -1]).take(labels)


def unite(classes: Sequence[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
    """All the classes, sorted, and for each array the new numbers of its own, followed by -1 for the unlabelled."""
    if all(own is classes[0] for own in classes):
        return classes[0], [np.r_[np.arange(len(classes[0])), -1]] * len(classes)
    same_type = len({own.dtype for own in classes}) == 1
    united, numbers = encode_distinct(
        np.concatenate(classes) if same_type else [c for own in classes for c in own.tolist()]
    )
    *places, _ = np.split(numbers, np.cumsum([len(own) for own in classes]))
    return united, [np.r_[own, -1] for own in places]
