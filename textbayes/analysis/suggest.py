"""The documents most worth labelling next."""

from typing import Any, NamedTuple

import numpy as np

from textbayes.analysis.coverage import representatives
from textbayes.corpus.corpus import Corpus
from textbayes.corpus.documents import Documents
from textbayes.errors import TextBayesError, whole_number
from textbayes.learners.svd import product, truncated_svd, unit_rows
from textbayes.messages import note, progress
from textbayes.models.classifier import classifier_of
from textbayes.models.options import Options
from textbayes.text import strings
from textbayes.text.tokens import fingerprints
from textbayes.training.em_features import Features
from textbayes.training.train import tokenizer_for, train_on_documents

MOST_SUGGESTIONS = 10_000
_SAMPLE = 6000  # Texts to be covered. A random sample of a larger pool has the same shape.
_RANK = 200
_ANSWER_PART = 0.4  # How much of two documents' likeness is that of the model's answers, and not of their words.


class Suggestion(NamedTuple):
    """A document's 0-based place in the input, and the model's answer for it, if there is a model."""

    position: int
    text: str
    guess: Any = None
    probability: float | None = None


def suggest(texts: Any, labels: Any = None, *, model: Any = None, n: int = 20) -> list[Suggestion]:
    """Up to `n` unlabelled documents, best first: those that stand for many others that the model is unsure of.

    Without a `model`, one is fitted to `labels`; with no labels either, all documents are equally unsure. Copies of a
    labelled text, second copies of any, and texts with no words are never suggested.
    """
    whole_number("The number of suggestions", n, 1, MOST_SUGGESTIONS)
    classifier = None if model is None else classifier_of(model)
    documents = Documents.of(texts, labels)
    free, known = _sample(documents, max(_SAMPLE, 2 * int(n)))
    sample = documents.take(np.r_[free, known])
    points, needs = _points(sample), np.ones(len(free))
    if classifier is None and len(documents.classes) > 1:
        classifier = train_on_documents(documents, Options())
    if classifier is not None:
        probabilities = classifier.predict(sample.texts).probabilities
        needs = 1.001 - probabilities[: len(free)].max(axis=1)
        points = np.hstack(
            [(1 - _ANSWER_PART) ** 0.5 * points, np.sqrt(_ANSWER_PART * probabilities)], dtype=np.float32
        )
    needs[_SAMPLE:] = 0
    progress("Choosing")
    chosen = representatives(points[: len(free)], needs, points[len(free) :], int(n))
    if len(chosen) < n:
        note(f"Only {len(chosen):,} different texts are left to label.")
    fields = [free[chosen].tolist(), strings.as_strings(strings.take(sample.texts, chosen))]
    if classifier is not None:
        answers = probabilities[chosen]
        fields += [classifier.classes[answers.argmax(axis=1)].tolist(), answers.max(axis=1).tolist()]
    return [Suggestion(*each) for each in zip(*fields, strict=True)]


def _sample(documents: Documents, most: int) -> tuple[np.ndarray, np.ndarray]:
    """A row for each text that could be labelled, and for each that is, in an order that is random but repeatable."""
    prints = fingerprints(documents.texts) if len(documents) else np.empty(0, np.uint64)
    labelled = prints[documents.labels >= 0]
    distinct, rows = np.unique(prints, return_index=True)
    free = rows[~np.isin(distinct, np.r_[labelled, fingerprints([""])])]
    if not len(free):
        raise TextBayesError("There is nothing to suggest: no document with words in it is without a label.")
    return free[:most], rows[np.isin(distinct, labelled)][:most]


def _points(documents: Documents) -> np.ndarray:
    """Each document's direction in the latent semantic space."""
    progress("Mapping the documents")
    options, texts = Options(), documents.texts
    unlabelled = np.full(len(documents), -1)
    corpus = Corpus.of(texts, unlabelled, np.arange(2), documents.weights, tokenizer_for(texts, options), options)
    matrix = Features.of(corpus, np.arange(len(documents)), corpus.distinct).subject.rows.csr()
    points = unit_rows(product(matrix, truncated_svd(matrix, _RANK, passes=2)[1]))
    return unit_rows(points - points.mean(axis=0))
