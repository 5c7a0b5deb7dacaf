"""Where batches come from, and the one operation on them: count each, and merge the counts."""

import pickle
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, Protocol, TypeVar

from textbayes.compiled import in_stream
from textbayes.corpus.documents import Documents
from textbayes.errors import TextBayesError

R = TypeVar("R")
Merge = Callable[[list[R]], R]
"""Joins the results of neighbouring batches. It leaves them as they are, so that lost work can be done again."""

FAN_IN = 8
"""How many results are merged at a time."""


class Batches(Protocol):
    """`LocalBatches` or `distributed.Partitions`."""

    @property
    def repeatable(self) -> bool:
        """Whether there can be a second pass."""

    def gathered_unless(self, too_many: Callable[[int], bool]) -> "Documents | Batches":
        """The documents in one piece, if it is cheap to find that their bytes are not `too_many`. Else the batches."""

    def reduce(self, function: Callable[[Any], R], merge: Merge[R]) -> R | None:
        """The merged `function(batch)` of all the batches, or None if there are none."""

    def first_pass(
        self, prepare: Callable[[Any], Any], function: Callable[[Any, Any], R], merge: Merge[R]
    ) -> tuple[R | None, "Batches"]:
        """`reduce` of `function(batch, prepare(batch))`, and the prepared batches for any number of further passes."""


@dataclass(frozen=True)
class LocalBatches:
    """The batches that `read` gives, on this machine's cores."""

    read: Callable[[], Iterable[Any]]
    repeatable: bool = True

    def gathered_unless(self, too_many: Callable[[int], bool]) -> Documents | Batches:
        rest = iter(self.read())
        head: deque[Documents] = deque()
        size = 0
        for batch in rest:
            head.append(batch)
            size += batch.size
            if too_many(size):
                break
        if head and not too_many(size):
            return Documents.concat(list(head))
        # The first pass goes on from here, since a pipe can't be read again. It lets go of each batch as it goes.
        first_pass = chain((head.popleft() for _ in range(len(head))), rest)
        passes = chain([first_pass], iter(self.read, None))
        return LocalBatches(passes.__next__, self.repeatable)

    def reduce(self, function: Callable[[Any], R], merge: Merge[R]) -> R | None:
        return fold(in_stream(function, self.read()), merge)

    def first_pass(
        self, prepare: Callable[[Any], Any], function: Callable[[Any, Any], R], merge: Merge[R]
    ) -> tuple[R | None, Batches]:
        cache = _Cache()

        def both(batch: Any) -> tuple[R, Any]:
            prepared = prepare(batch)
            return function(batch, prepared), prepared

        def results() -> Iterator[R]:
            for result, prepared in in_stream(both, self.read()):
                cache.add(prepared)
                yield result

        return fold(results(), merge), LocalBatches(cache.read)


def fold(results: Iterable[R], merge: Merge[R]) -> R | None:
    """Merge `results` in order, holding only a few at a time."""
    held: list[R] = []
    for result in results:
        held.append(result)
        if len(held) > FAN_IN:
            held = [merge(held)]
    return merge(held) if held else None


def add_each(parts: list[list[Any]]) -> list[Any]:
    """The `Merge` of results that are lists of things that add."""
    return [sum(column[1:], column[0]) for column in zip(*parts, strict=True)]


class _Cache:
    """Batches in a temporary file that has no name, so that the system removes it however the process ends."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._count = 0
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.raw.close)

    def add(self, batch: Any) -> None:
        try:
            pickle.dump(batch, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            raise TextBayesError(
                f"Can't keep the scanned text in {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with about as much free space as the text takes."
            ) from None
        self._count += 1

    def read(self) -> Iterator[Any]:
        """Passes on several threads may overlap, so each keeps its own place."""
        place = 0
        for _ in range(self._count):
            with self._lock:
                self._file.seek(place)
                batch, place = pickle.load(self._file), self._file.tell()
            yield batch
