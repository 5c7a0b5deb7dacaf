"""What `partial_fit` keeps between calls."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from textbayes.corpus.reservoir import is_large
from textbayes.errors import TextBayesError
from textbayes.labels import MOST_CLASSES

GROWTH = 1.25
"""Refitting only after this much growth keeps all the refits together within five times the last one."""

_catching_up = threading.RLock()


class Increments:
    """A model, and batches that it takes in when it is next used, or when a sample's worth of them is waiting.

    A model that starts from nothing keeps its batches until they are more than a sample. Until then it is fitted afresh
    when they have grown by a quarter or gained a class, so what it chooses isn't left to the first few documents.
    Otherwise their counts are added. Models and batches both have `classes`.
    """

    def __init__(self, model: Any = None) -> None:
        self._model, self._refits = model, model is None
        self._batches: list[Any] = []
        self._labels = set() if model is None else set(model.classes.tolist())
        self._taken = self._size = self._fitted_size = 0

    def add(
        self,
        batch: Any,
        size: int,
        fit: Callable[[Sequence[Any]], Any],
        update: Callable[[Any, Sequence[Any]], Any],
        prior: Any,
    ) -> None:
        """`size` is the batch's bytes. `fit` makes a model of batches; `update` adds batches to a copy of one.

        A batch with a class that the class `prior` has no room for is refused now, as it could never be taken in.
        """
        for count, label in enumerate(new := [c for c in batch.classes.tolist() if c not in self._labels], 1):
            _check_room(label, len(self._labels) + count, prior)
        self._labels.update(new)
        self._batches.append(batch)
        self._size, self._fit, self._update = self._size + size, fit, update
        if is_large(self._size):
            self._catch_up()

    @property
    def is_empty(self) -> bool:
        return self._model is None and not self._batches

    @property
    def last(self) -> Any:
        """The model without the waiting batches, or None if there has been none."""
        return self._model

    @property
    def model(self) -> Any:
        if self._taken < len(self._batches):
            self._catch_up()
        return self._model

    def _catch_up(self) -> None:
        with _catching_up:
            if not (waiting := self._batches[self._taken :]):
                return
            if self._refits and (
                self._size >= GROWTH * self._fitted_size or len(self._labels) > len(self._model.classes)
            ):
                self._model, self._fitted_size = self._fit(self._batches), self._size
            else:
                self._model = self._update(self._model, waiting)
            if not self._refits or is_large(self._size):
                self._batches, self._size, self._refits = [], 0, False
            self._taken = len(self._batches)


def _check_room(label: Any, classes: int, prior: Any) -> None:
    """`label` would make this many `classes`."""
    if classes > MOST_CLASSES:
        raise TextBayesError(f"The batch was not added: {label!r} is past the limit of {MOST_CLASSES:,} classes.")
    if label not in prior if hasattr(prior, "keys") else np.ndim(prior) and classes > len(prior):
        raise TextBayesError(
            f"The batch was not added: class_prior has no value for the class {label!r}. Train again with one that has."
        )
