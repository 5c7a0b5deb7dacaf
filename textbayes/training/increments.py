"""What `partial_fit` keeps between calls, and when it fits afresh."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from textbayes.corpus.features import NoFeatures
from textbayes.corpus.reservoir import is_large
from textbayes.errors import TextBayesError
from textbayes.labels import MOST_CLASSES, LabelIndex, label_counts
from textbayes.learners.sums import ClassSums
from textbayes.messages import listed, note, without_repeated_notes
from textbayes.models.options import Options

GROWTH = 1.25
"""Refitting only after this much growth keeps those refits together within five times the last one."""
REFIT_BUDGET = 10
"""A new class brings a refit forward only while all the fits stay within this multiple of the data."""
SMALL_BYTES = 64 << 10
"""Counting fewer bytes than this takes about as long as the overhead of a fit or an update."""


class Learner(Protocol):
    """Makes one kind of model from its kind of batch.

    A model has `classes`. A batch has `classes`, `labels` that are places in them, and a `size` in bytes.
    """

    @property
    def options(self) -> Options: ...

    def fit(self, batch: Any) -> Any:
        """Tune, fit and calibrate a new model."""

    def update(self, model: Any, batch: Any) -> Any:
        """Return a copy of `model` with the counts of `batch` added. This chooses nothing and says nothing."""

    def concat(self, batches: Sequence[Any]) -> Any:
        """Join batches into one."""

    def sums(self, model: Any) -> ClassSums:
        """Return the counts that `model` holds."""


@dataclass(frozen=True)
class Pile:
    """Batches in their order, with their sizes. Small ones are joined, so n rows make about log(n) batches."""

    batches: tuple[Any, ...] = ()
    sizes: tuple[int, ...] = ()

    @property
    def size(self) -> int:
        return sum(self.sizes)

    def add(self, batch: Any, size: int, learner: Learner) -> "Pile":
        """Return the pile with `batch` at its end, joined to each batch before it that is no larger."""
        first = len(self.batches)
        while first and self.sizes[first - 1] <= size:
            first -= 1
            size += self.sizes[first]
        joined = learner.concat([*self.batches[first:], batch])
        return Pile((*self.batches[:first], joined), (*self.sizes[:first], size))


@dataclass(frozen=True, eq=False)
class Increments:
    """The last fit, and the batches since. It never changes: `add` returns a new one, or raises an error.

    A model that starts from nothing keeps its batches until they are more than a sample, and `add` fits them afresh as
    they grow, so that what is chosen isn't left to the first few documents. Any other batch waits, and is counted into
    `base` once the waiting batches are as large as it. So every step depends on the batches alone.
    """

    base: Any = None
    """The model without the `waiting` batches, or None while there is too little to fit."""
    waiting: Pile = Pile()
    kept: Pile | None = Pile()
    """All the batches so far, or None once the model is no longer refitted."""
    learner: Learner | None = None
    classes: tuple[Any, ...] = ()
    """Every class so far, with or without documents."""
    seen: frozenset[Any] = frozenset()
    """The classes that have documents."""
    has_new_class: bool = False
    """Whether a class has had its first document since the last fit."""
    fitted_bytes: int = 0
    """The size of the data in the last fit."""
    spent_bytes: int = 0
    """The size of the data in all the fits."""
    noted: frozenset[tuple[str, int]] = frozenset()
    """The kinds of note that fits have given."""
    obstacle: str = "No document has been added."
    """Why there is no `base`."""
    _memo: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    @staticmethod
    def of(model: Any) -> "Increments":
        """Start from a fitted model, which will be added to but never refitted."""
        return Increments(model, kept=None, classes=tuple(model.classes.tolist()))

    @property
    def model(self) -> Any:
        """The model that predicts: `base` with the waiting counts.

        Threads that find it missing at the same time each work out an equal one, so no lock is needed.
        """
        if self.base is None:
            raise TextBayesError(f"The model can't predict yet. {self.obstacle} Give partial_fit more documents.")
        if self.learner is None or not self.waiting.batches:
            return self.base
        if "model" not in self._memo:
            batch = self.learner.concat(self.waiting.batches)
            self._memo.setdefault("model", self.learner.update(self.base, batch))
        return self._memo["model"]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_memo": {}}

    def add(self, batch: Any, learner: Learner) -> "Increments":
        """Return the state after one more batch, all of whose rows have a label."""
        size = batch.size
        grown = replace(
            self._with_classes_of(batch, learner),
            waiting=self.waiting.add(batch, size, learner),
            kept=None if self.kept is None else self.kept.add(batch, size, learner),
            learner=learner,
        )
        if grown.kept is not None and grown._is_due(grown.kept.size):
            return grown._refitted(grown.kept, learner)
        if grown.base is not None and grown._has_enough_waiting(learner):
            return replace(grown, base=grown.model, waiting=Pile())
        return grown

    def _with_classes_of(self, batch: Any, learner: Learner) -> "Increments":
        """Record the batch's classes. One that the model could never take in is refused now."""
        seen = self.seen
        if self.learner is None and self.base is not None:
            seen = frozenset(self.base.classes[learner.sums(self.base).sizes > 0].tolist())
        counts = label_counts(batch.classes, batch.labels)
        classes = self.classes
        if not seen.issuperset(counts):
            classes = tuple(dict.fromkeys([*classes, *counts]))
            _check_room(classes, len(self.classes), learner.options.class_prior)
        new = [label for label, count in counts.items() if count and label not in seen]
        if not new:
            return replace(self, classes=classes, seen=seen)
        if self.kept is None and not self.has_new_class:
            note_new_classes(new, learner.options)
        return replace(self, classes=classes, seen=seen.union(new), has_new_class=True)

    def _is_due(self, size: int) -> bool:
        """Whether to fit afresh, now that this many bytes are kept."""
        if is_large(size) or size >= GROWTH * self.fitted_bytes:
            return True
        if self.base is None:
            return self.spent_bytes + size <= REFIT_BUDGET * max(size, SMALL_BYTES)
        return self.has_new_class and self.spent_bytes + size <= REFIT_BUDGET * size

    def _refitted(self, kept: Pile, learner: Learner) -> "Increments":
        """Fit all the batches. Until the last chance, having too little to fit is no error."""
        is_last = is_large(kept.size)
        prior = learner.options.class_prior
        if _is_list(prior) and len(prior) > len(self.classes) and not is_last:
            return replace(self, obstacle=f"It has seen {len(self.classes)} of class_prior's {len(prior)} classes.")
        tried = replace(self, fitted_bytes=kept.size, spent_bytes=self.spent_bytes + kept.size)
        noted = set(self.noted)
        try:
            with without_repeated_notes(noted):
                model = learner.fit(learner.concat(kept.batches))
        except NoFeatures as error:
            if is_last:
                raise
            return replace(tried, obstacle=str(error))
        remaining = None if is_last else kept
        return replace(tried, base=model, waiting=Pile(), kept=remaining, has_new_class=False, noted=frozenset(noted))

    def _has_enough_waiting(self, learner: Learner) -> bool:
        """Counting in any batch takes time in proportion to the model, and so does every prediction in between."""
        model_bytes = learner.sums(self.base).cells.values.nbytes
        return self.waiting.size >= max(model_bytes, SMALL_BYTES) or is_large(self.waiting.size)


def note_new_classes(labels: Sequence[Any], options: Options) -> None:
    """Say that a model which is no longer refitted has gained classes that its calibration never saw."""
    if labels and options.calibrate:
        names = listed(map(repr, labels))
        note(f"The probabilities were calibrated before there was {names}. Train on all the data to renew them.")


def _check_room(classes: Sequence[Any], first_new: int, prior: Any) -> None:
    """Refuse the classes from `first_new` on, if they are too many or the class `prior` has no value for one."""
    if len(classes) > MOST_CLASSES:
        raise TextBayesError(
            f"The batch was not added: {classes[MOST_CLASSES]!r} is past the limit of {MOST_CLASSES:,} classes."
        )
    if hasattr(prior, "keys"):
        index = LabelIndex(prior.keys())
        missing = [label for label in classes[first_new:] if index.find(label) is None]
    else:
        missing = list(classes[len(prior) :]) if _is_list(prior) else []
    if missing:
        raise TextBayesError(
            f"The batch was not added: class_prior has no value for the class {missing[0]!r}. "
            "Train again with one that has."
        )


def _is_list(prior: Any) -> bool:
    return not hasattr(prior, "keys") and np.ndim(prior) > 0
