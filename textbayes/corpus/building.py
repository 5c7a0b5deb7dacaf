"""The one way from documents to a corpus, and the only place where training asks how large they are.

A small corpus is counted whole. A large one is counted batch by batch, here or on Dask, in memory that follows its
vocabulary and classes: its rows are a sample, and its totals speak for every document.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from textbayes.corpus.corpus import Corpus, Features, WordCounts, corpus_of, count_words, whole_corpus
from textbayes.corpus.documents import Documents
from textbayes.corpus.executors import Batches, LocalBatches, Merge
from textbayes.corpus.features import TEXT, WORDS, NoFeatures, WordFeaturizer
from textbayes.corpus.reservoir import is_large
from textbayes.corpus.survey import CountSurvey, FrequencySurvey, Scanned, merged_census
from textbayes.corpus.targets import Classes
from textbayes.errors import TextBayesError
from textbayes.learners.examples import Census, Examples, texts_with
from textbayes.learners.sums import ClassSums, add_matrices, add_rows, class_sums
from textbayes.messages import progress
from textbayes.sparse import Rows
from textbayes.text.vocabulary import Vocabulary
from textbayes.text.weighting import Weighting

R = TypeVar("R")

Naming = Callable[[dict[Any, int]], tuple[np.ndarray, dict[Any, int]]]
"""From the number of documents with each label as it was read: the classes, and each label's class number."""


def build_corpus(data: Documents[Classes] | Batches, features: Features, naming: Naming) -> Corpus[Classes]:
    """The corpus of documents in memory, or of batches of them."""
    if not isinstance(data, Documents):
        data = data.gathered_unless(is_large)
    counted_as = features.words.counted_as
    if isinstance(data, Documents):
        # Where sums are all that is needed, batches are quicker and smaller than a matrix of all the rows.
        if not is_large(data.size) and not (counted_as and (data.labels >= 0).all()):
            return whole_corpus(named(data, naming), features)
        data = LocalBatches(data.slices)
    if counted_as and data.repeatable:
        count = partial(CountSurvey.of, features.words.tokenizer, counted_as)
        survey = _required(data.reduce(count, CountSurvey.merge))
        if not survey.census.unlabelled:
            return _counted_corpus(survey, data, naming)
    return _sampled_corpus(data, features, naming)


def named(documents: Documents[Classes], naming: Naming) -> Documents[Classes]:
    return documents.with_target(documents.target.renamed(*naming(documents.target.counts())))


@dataclass(frozen=True, eq=False)
class StreamedTotals:
    """The `Totals` of a corpus that can be passed over again. `numbers` maps its labels to places in `classes`."""

    census: Census
    frequencies: np.ndarray
    vocabulary: Vocabulary
    scanned: Batches
    classes: np.ndarray
    numbers: dict[Any, int]
    counted: ClassSums | None = None
    """The sums, if the corpus was counted in one pass under the only weighting that will be asked for."""

    def sums(self, weighting: Weighting) -> ClassSums:
        if self.counted is not None:
            return self.counted
        return class_sums(self.reduce(partial(_by_class, weighting), add_matrices), self.census.sizes)

    def reduce(self, function: Callable[[Examples], R], merge: Merge[R]) -> R:
        progress(f"Counting all {self.census.total:,} documents")
        of_batch = partial(_of_batch, function, self.vocabulary, self.classes, self.numbers)
        return _required(self.scanned.reduce(of_batch, merge))

    def select(self, columns: np.ndarray) -> "StreamedTotals":
        return replace(self, frequencies=self.frequencies[columns], vocabulary=self.vocabulary.select(columns))


def _sampled_corpus(batches: Batches, features: Features, naming: Naming) -> Corpus[Classes]:
    """A large corpus has words enough, however short its texts, so it is cut as long texts are."""
    rules, tokenizer = features.words, features.words.tokenizer
    survey_batch = partial(FrequencySurvey.of, tokenizer, rules.keeps_all)
    found, scanned = batches.first_pass(partial(Scanned.of, tokenizer), survey_batch, FrequencySurvey.merge)
    survey = _required(found)
    tally = survey.tally.finished()
    classes, numbers, census = _named_census(survey, naming)
    reservoir = survey.sample.ordered()
    sample = reservoir.documents.with_target(reservoir.documents.target.renamed(classes, numbers))
    if not is_large(reservoir.seen):
        return whole_corpus(sample, features)

    progress("Counting the sample")
    (own, counts, fingerprints), families = count_words(sample, tokenizer, rules)
    vocabulary, (own_columns, surveyed) = Vocabulary.union([own, tally.vocabulary])
    counts = counts.renumber(own_columns, len(vocabulary))

    def frequencies(row_weights: np.ndarray, total: float, tallied: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In the sample and in all. What the survey didn't count, such as n-grams, is estimated from the sample."""
        in_sample = counts.column_sums(row_weights, presence=True)
        overall = in_sample * (total / row_weights.sum())
        overall[surveyed] = np.maximum(tallied, in_sample[surveyed])
        return in_sample, overall

    tallied_documents, tallied_weights = tally.sums.dense()
    sampled_documents, documents = frequencies(reservoir.copies, census.total, tallied_documents)
    _, weights = frequencies(sample.weights, census.weight, tallied_weights)
    if not rules.keeps_all:
        # The sample's copies count once. Outside the sample, copies can't be told.
        outside = documents[surveyed] - sampled_documents[surveyed]
        documents = texts_with(counts, fingerprints)
        documents[surveyed] += outside
    totals = StreamedTotals(census, weights, vocabulary, scanned, classes, numbers)
    counted = WordCounts(vocabulary, counts, fingerprints, families, documents, census.total, totals)
    return corpus_of(sample, features, counted)


def _counted_corpus(survey: CountSurvey, batches: Batches, naming: Naming) -> Corpus[Classes]:
    """A corpus with no rows, and only class sums."""
    tally = survey.tally.finished()
    classes, numbers, census = _named_census(survey, naming)
    if not len(tally.vocabulary):
        raise NoFeatures(f"The documents have no {'repeated ' if tally.floor else ''}words to learn from.")
    vocabulary, (columns,) = Vocabulary.union([tally.vocabulary])
    places = np.array([numbers[label] for label in survey.classes.tolist()], np.int64)
    by_class = add_rows(tally.sums, places, len(classes)).renumber(columns, len(vocabulary))
    sums = class_sums(by_class, census.sizes)
    totals = StreamedTotals(census, np.empty(0), vocabulary, batches, classes, numbers, sums)

    no_rows = np.empty(0, np.int64)
    documents = Documents({TEXT: []}, Classes(classes, no_rows), np.empty(0))
    words = Examples.of(by_class.take(no_rows), no_rows, documents.weights, len(classes), no_rows.astype(np.uint64))
    return Corpus(documents, {WORDS: WordFeaturizer(vocabulary)}, {WORDS: replace(words, totals=totals)})


def _named_census(survey: CountSurvey | FrequencySurvey, naming: Naming) -> tuple[np.ndarray, dict[Any, int], Census]:
    """The classes, each label's class number, and the census of the classes."""
    labels = survey.classes.tolist()
    classes, numbers = naming(dict(zip(labels, survey.census.documents.tolist(), strict=True)))
    places = np.array([numbers[label] for label in labels], np.int64)
    return classes, numbers, merged_census([survey.census], places, len(classes))


def _required(result: R | None) -> R:
    if result is None:
        raise TextBayesError("There are no documents to learn from.")
    return result


def _of_batch(
    function: Callable[[Examples], R],
    vocabulary: Vocabulary,
    classes: np.ndarray,
    numbers: dict[Any, int],
    batch: Scanned,
) -> R:
    labels = batch.target.renamed(classes, numbers).labels
    return function(
        Examples.of(vocabulary.tally(batch.tokens), labels, batch.weights, len(classes), batch.fingerprints)
    )


def _by_class(weighting: Weighting, batch: Examples) -> Rows:
    return add_rows(weighting.apply(batch.counts), batch.labels, batch.n_classes, batch.weights)
