"""A corpus that is counted batch by batch, in memory that follows its vocabulary and classes."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any, Self, TypeVar

import numpy as np

from textbayes.corpus.corpus import Corpus, features_to_keep
from textbayes.corpus.documents import Documents, renumbered
from textbayes.corpus.executors import Batches, Merge
from textbayes.corpus.reservoir import is_large
from textbayes.corpus.survey import MOST_FEATURES, Scanned, Survey
from textbayes.errors import TextBayesError
from textbayes.learners.sample import Sample, texts_with
from textbayes.learners.sums import ClassSums
from textbayes.learners.totals import add_matrices, add_rows, class_sums
from textbayes.messages import note, progress
from textbayes.models.options import Options
from textbayes.sparse import Rows
from textbayes.text.tokens import Tokenizer
from textbayes.text.vocabulary import Vocabulary
from textbayes.text.weighting import Weighting

R = TypeVar("R")

Naming = Callable[[dict[Any, int]], tuple[np.ndarray, dict[Any, int]]]
"""From the documents that each label has: the classes, and each label's class number."""


@dataclass(frozen=True, eq=False)
class StreamedCorpus(Corpus):
    """Its rows are a sample. `sums`, `total`, `sizes` and `frequencies` are those of all the documents.

    `census` is as in `Survey`, and `numbers` maps the labels in the `scanned` batches to class numbers.
    """

    census: np.ndarray
    all_frequencies: np.ndarray
    scanned: Batches
    numbers: dict[Any, int]

    def select(self, columns: np.ndarray) -> Self:
        return replace(super().select(columns), all_frequencies=self.all_frequencies[columns])

    def take(self, rows: np.ndarray) -> Any:
        return self.sampled.take(rows)

    @cached_property
    def sampled(self) -> Any:
        return Corpus(**{field.name: getattr(self, field.name) for field in fields(Corpus) if field.init})

    @cached_property
    def documents(self) -> np.ndarray:
        return np.roll(self.census[:, 0], 1).astype(int)

    @cached_property
    def weight(self) -> float:
        return float(self.census[:, 1].sum())

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.census[:-1, 1].copy()

    @cached_property
    def frequencies(self) -> np.ndarray:
        return self.all_frequencies

    @cached_property
    def unit(self) -> float:
        return min(1.0, self.weight / self.documents.sum())

    def sums(self, weighting: Weighting) -> ClassSums:
        if weighting not in self._cache:
            self._cache[weighting] = class_sums(self.total(partial(_by_class, weighting), add_matrices), self.sizes)
        return self._cache[weighting]

    def total(self, function: Callable[[Sample], R], merge: Merge[R]) -> R:
        progress(f"Counting all {self.documents.sum():,} documents")
        result = self.scanned.reduce(partial(_of_batch, function, self.vocabulary, self.numbers, self.n_classes), merge)
        assert result is not None
        return result


def is_one_pass(options: Options) -> bool:
    """Whether the model is settled by counting each labelled document once."""
    counted = options.weighting in ("auto", "counts", "binary")
    return options.textbook and counted and not options.prunes and not options.seeds


def stream_corpus(batches: Batches, options: Options, tokenizer: Tokenizer, naming: Naming) -> Corpus | Documents:
    """Count batches of `Documents`. If they turn out to be few, they come back as they are, in one piece."""
    if is_one_pass(options) and batches.repeatable:
        weighting = "counts" if options.weighting == "counts" and options.method != "bernoulli" else "binary"
        survey = _checked(batches.reduce(partial(Survey.of_counts, tokenizer, weighting), Survey.merge))
        if not survey.census[-1, 0]:
            return _counted(survey, weighting, batches, naming)
    frequencies = partial(Survey.of_frequencies, tokenizer, not options.textbook)
    found, scanned = batches.first_pass(partial(Scanned.of, tokenizer), frequencies, Survey.merge)
    survey = _checked(found)
    assert survey.sample is not None
    classes, numbers, census = _named(survey, naming)
    reservoir = survey.sample.ordered()
    sample = reservoir.documents.numbered(classes, numbers)
    if not is_large(survey.seen):
        return sample

    progress("Counting the sample")
    own, counts, fingerprints = Vocabulary.learn(sample.texts, tokenizer, repeated=not options.textbook)
    vocabulary, (in_sample, surveyed) = Vocabulary.union([own, survey.vocabulary])
    counts = counts.renumber(in_sample, len(vocabulary))
    # What the survey didn't count, such as n-grams, has its frequency estimated from the sample.
    weights = reservoir.copies, sample.weights
    sampled = np.stack([counts.column_sums(each, presence=True) for each in weights])
    overall = sampled * (census.sum(axis=0) / np.sum(weights, axis=1))[:, None]
    overall[:, surveyed] = np.maximum(survey.sums.dense(), sampled[:, surveyed])
    different = texts_with(counts, fingerprints)
    different[surveyed] += overall[0, surveyed] - sampled[0, surveyed]
    kept, lasting = features_to_keep(vocabulary, different, overall[0], census[:, 0].sum(), options)
    rows = counts, sample.labels, sample.weights, fingerprints, len(classes), lasting
    corpus = StreamedCorpus(*rows, vocabulary, classes, census, overall[1], scanned, numbers, texts=sample.texts)
    return corpus if kept.all() else corpus.select(np.flatnonzero(kept))


def _checked(survey: Survey | None) -> Survey:
    if survey is None:
        raise TextBayesError("There are no documents to learn from.")
    if not survey.floor:
        return survey
    note(f"The vocabulary outgrew its budget of {MOST_FEATURES:,} features, so the rarest were pruned.")
    return survey.pruned(survey.floor)  # Or those near the end of the input would be spared.


def _named(survey: Survey, naming: Naming) -> tuple[np.ndarray, dict[Any, int], np.ndarray]:
    """The classes, each label's class number, and the census of the classes."""
    labels = survey.classes.tolist()
    classes, numbers = naming(dict(zip(labels, survey.census[:-1, 0].astype(int).tolist(), strict=True)))
    census = np.zeros((len(classes) + 1, 2))
    np.add.at(census, [*(numbers[label] for label in labels), -1], survey.census)
    return classes, numbers, census


def _counted(survey: Survey, weighting: str, batches: Batches, naming: Naming) -> Corpus:
    """A corpus with no rows, and only the sums under `weighting`."""
    classes, numbers, census = _named(survey, naming)
    if not len(survey.vocabulary):
        raise TextBayesError(f"The documents have no {'repeated ' if survey.floor else ''}words to learn from.")
    vocabulary, (columns,) = Vocabulary.union([survey.vocabulary])
    none, groups = np.empty(0, np.int64), renumbered(np.arange(len(survey.classes)), survey.classes, numbers)
    sums = add_rows(survey.sums, groups, len(classes)).renumber(columns, len(vocabulary))
    rows = sums.take(none), none, none.astype(float), none.astype(np.uint64), len(classes), np.ones(sums.width, bool)
    corpus = StreamedCorpus(*rows, vocabulary, classes, census, np.empty(0), batches, numbers)
    corpus._cache[corpus.weighting(weighting)] = class_sums(sums, corpus.sizes)
    return corpus


def _of_batch(
    function: Callable[[Sample], R], vocabulary: Vocabulary, numbers: dict[Any, int], n_classes: int, batch: Scanned
) -> R:
    labels, lasting = renumbered(batch.labels, batch.classes, numbers), np.broadcast_to(True, len(vocabulary))
    return function(
        Sample(vocabulary.tally(batch.tokens), labels, batch.weights, batch.fingerprints, n_classes, lasting)
    )


def _by_class(weighting: Weighting, batch: Sample) -> Rows:
    return add_rows(weighting.apply(batch.counts), batch.labels, batch.n_classes, batch.weights)
