"""Training on users' files."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from textbayes.corpus.documents import Documents, gathered
from textbayes.corpus.executors import LocalBatches
from textbayes.corpus.reservoir import is_large
from textbayes.datasets.arrays import spell, to_numpy
from textbayes.datasets.formats import expand
from textbayes.datasets.reading import read_batches
from textbayes.datasets.records import Batch, Need, ReadOptions, Roles
from textbayes.datasets.streams import STDIN
from textbayes.errors import TextBayesError
from textbayes.labels import encode_distinct, merge_labels
from textbayes.messages import progress
from textbayes.models.classifier import Classifier
from textbayes.models.options import Options
from textbayes.training.train import class_numbers, train_on_batches, train_on_documents


@dataclass(frozen=True)
class Source:
    """DATA, and how to read it. `found` gains the columns of the first file that is read, and sources may share it."""

    data: Sequence[str]
    reading: ReadOptions
    need: Need
    found: list[Roles] = field(default_factory=list)

    def read(self) -> Iterator[Documents]:
        reading = self.reading
        if reading.labels == "ignored" and self.found:
            reading = replace(reading, usual=Roles.recalled(self.found[0].remembered()))
        return gathered(map(self._documents, read_batches(self.data, reading, self.need)))

    def is_on_disk(self) -> bool:
        """Whether it can be read twice, as a pipe can't."""
        return all(path != STDIN and (os.path.isfile(path) or os.path.isdir(path)) for path in expand(self.data))

    def _documents(self, batch: Batch) -> Documents:
        if not self.found:
            self.found.append(batch.roles)
        coded = batch.labels.dictionary_encode()
        classes, numbers = encode_distinct(coded.dictionary.to_pylist())
        return Documents(
            batch.texts,
            classes,
            np.r_[numbers, -1].take(to_numpy(coded.indices, -1)),
            np.ones(len(batch)),
            batch.places,
        )


def train_on_files(
    data: Sequence[str], unlabelled: Sequence[str], reading: ReadOptions, options: Options, scheduler: str | None = None
) -> Classifier:
    """Large data is read in batches: here, or by the workers of the Dask `scheduler`."""
    first = Source(data, replace(reading, labels="sought"), "text" if options.seeds else "label")
    rest = Source(unlabelled, replace(reading, label=None, labels="ignored"), "text", first.found)
    model = _train([first, rest] if unlabelled else [first], options, scheduler)
    if not first.found:  # Only the workers have read it.
        next(first.read(), None)
    return replace(model, summary=model.summary | first.found[0].remembered()) if first.found else model


def _train(sources: Sequence[Source], options: Options, scheduler: str | None) -> Classifier:
    def naming(counts: dict[str, int]) -> tuple[np.ndarray, dict[str, int]]:
        return class_numbers(merge_labels(counts, options.seeds or ()), options)

    if scheduler is not None:
        from textbayes.corpus.distributed import connected, file_partitions

        with connected(scheduler) as client:
            return train_on_batches(file_partitions(sources, client), options, naming)

    first = read_all(sources)
    head, large = _head(first)
    if head and not large:
        documents = Documents.concat(head)
        head.clear()
        classes, numbers = naming(documents.label_counts())
        return train_on_documents(documents.numbered(classes, numbers), options)
    passes = chain([chain((head.pop(0) for _ in range(len(head))), first)], iter(lambda: read_all(sources), None))
    repeatable = len(sources) == 1 and sources[0].is_on_disk()
    return train_on_batches(LocalBatches(passes.__next__, repeatable), options, naming)


def update_on_files(model: Classifier, data: Sequence[str], reading: ReadOptions) -> Classifier:
    """`model` with the labelled documents of `data`, added a sample's worth at a time."""
    from textbayes.training.update import check_updatable, labelled, update

    check_updatable(model)
    before = model
    for batch in gathered(read_all([Source(data, reading, "label")]), is_large):
        own = {str(spell(label)): label for label in model.labels}
        names = merge_labels(batch.label_counts(), own)
        classes, numbers = encode_distinct([own.get(name, name) for name in names.values()])
        if len(batch := labelled(batch.numbered(classes, dict(zip(names, numbers.tolist(), strict=True))))):
            model = update(model, batch)
    if model is before:
        raise TextBayesError("No document has a label, so there is nothing to add.")
    return model


def read_all(sources: Sequence[Source]) -> Iterator[Documents]:
    progress("Reading")
    documents = 0
    for batch in chain.from_iterable(source.read() for source in sources):
        documents += len(batch)
        progress(f"Reading: {documents:,} documents")
        yield batch


def _head(batches: Iterator[Documents]) -> tuple[list[Documents], bool]:
    """The batches up to the point where the corpus shows itself to be large, and whether it did."""
    head, size = [], 0
    for batch in batches:
        head.append(batch)
        if is_large(size := size + batch.sizes.sum()):
            return head, True
    return head, False
