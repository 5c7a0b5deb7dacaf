"""Testing a model on labelled documents, and testing a recipe by cross-validation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textbayes.datasets.arrays import to_numpy
from textbayes.datasets.formats import Data
from textbayes.datasets.reading import read, read_batches
from textbayes.datasets.records import Places, ReadOptions
from textbayes.errors import TextBayesError
from textbayes.labels import MOST_CLASSES, LabelIndex, check_minus_one, encode, label_counts, merge_classes
from textbayes.messages import listed, progress
from textbayes.models.abstention import thresholds
from textbayes.models.answers import answer
from textbayes.models.classifier import Classifier, classifier_of
from textbayes.models.options import Options
from textbayes.models.regressor import Regressor
from textbayes.reports.metrics import Evaluation, Mistake
from textbayes.reports.regression_evaluation import cross_validate_regressor, evaluate_regressor
from textbayes.text import strings

MISTAKES = 20
"""How many of the most confident mistakes are kept."""


def evaluate(model: Any, texts: Any, labels: Any, *, min_precision: float | None = None) -> Any:
    """Test a fitted `TextClassifier`. With `min_precision`, the `Evaluation` also says what abstaining achieves.

    A `TextRegressor` takes numbers for `labels`, and gives a `RegressionEvaluation`.
    """
    if isinstance(fitted := getattr(model, "model_", model), Regressor) and min_precision is None:
        return evaluate_regressor(fitted, texts, labels)
    scorer = _Scorer.of(classifier_of(model), min_precision)
    texts, classes, codes = labelled_texts(texts, labels)
    check_minus_one(label_counts(classes, codes), scorer.model.labels)
    scorer.add(texts, classes.tolist(), codes, np.arange(len(codes)))
    return scorer.finish()


def evaluate_files(
    model: Classifier, data: Data, reading: ReadOptions, min_precision: float | None = None
) -> Evaluation:
    """The same on files, a batch at a time."""
    scorer, seen = _Scorer.of(model, min_precision), 0
    for batch in read_batches(data, reading, "label"):
        coded = batch.labels.dictionary_encode()
        positions = np.arange(seen, seen := seen + len(batch))
        scorer.add(batch.texts, coded.dictionary.to_pylist(), to_numpy(coded.indices, -1), positions, batch.places)
        progress(f"Tested {seen:,} documents")
    return scorer.finish()


def cross_validate(
    model: Any, texts: Any, labels: Any, *, folds: int = 5, groups: Any = None, min_precision: float | None = None
) -> Any:
    """Test the settings of a `TextClassifier` or `TextRegressor`, which is left as it is, on folds of the documents.

    Copies of a text are never on both sides, and nor are documents that share a value in `groups`.
    """
    from sklearn.base import is_regressor

    if is_regressor(model):
        if min_precision is not None:
            raise TextBayesError("min_precision is for classes. Leave it out to test a TextRegressor.")
        return cross_validate_regressor(Options(**model.get_params()), texts, labels, folds, groups)
    return _cross_validate(Options(**model.get_params()), texts, labels, folds, groups, min_precision)


def cross_validate_files(
    options: Options, data: Data, reading: ReadOptions, folds: int, min_precision: float | None = None
) -> Evaluation:
    batch = read(data, reading, "label")
    return _cross_validate(options, batch.texts, batch.labels, folds, batch.groups, min_precision, batch.places)


def labelled_texts(texts: Any, labels: Any) -> tuple[strings.Texts, np.ndarray, np.ndarray]:
    """A user's two columns as texts, classes and class numbers."""
    texts, (classes, codes) = strings.as_texts(texts), encode(labels)
    if len(codes) != len(texts):
        raise TextBayesError(f"There are {len(texts):,} documents but {len(codes):,} labels.")
    return texts, classes, codes


def _cross_validate(
    options: Options,
    texts: Any,
    labels: Any,
    folds: int,
    groups: Any,
    min_precision: float | None,
    places: Places | None = None,
) -> Evaluation:
    from textbayes.analysis.cross_validation import fold_models, group_numbers
    from textbayes.training.train import check_classes

    texts, classes, codes = labelled_texts(texts, labels)
    classes, codes = merge_classes(classes, codes)
    check_classes(classes)
    result = Evaluation(classes.tolist(), unlabelled=int((codes < 0).sum()), min_precision=min_precision)
    for rows, model in fold_models(texts, classes, codes, options, folds, group_numbers(groups, len(texts))):
        before = result.right
        _Scorer(result, model).add(
            strings.take(texts, rows), classes.tolist(), codes[rows], rows, places and places.take(rows)
        )
        result.fold_accuracies.append((result.right - before) / len(rows))
    return result


class _Scorer:
    """Adds one model's answers to an `Evaluation`."""

    def __init__(self, result: Evaluation, model: Classifier) -> None:
        self.result, self.model = result, model
        self.least = None if result.min_precision is None else thresholds(model, result.min_precision)
        self.index = LabelIndex(result.labels)
        self.answers = np.array([self._number(label) for label in model.labels])

    @staticmethod
    def of(model: Classifier, min_precision: float | None) -> "_Scorer":
        expected = model.evidence.estimate() if model.evidence else None
        return _Scorer(Evaluation(list(model.labels), min_precision=min_precision, expected=expected), model)

    def add(
        self,
        texts: strings.Texts,
        names: Sequence[Any],
        codes: np.ndarray,
        positions: np.ndarray,
        places: Places | None = None,
    ) -> None:
        """`codes` are places in `names`, or -1 for an unlabelled document."""
        result, rows = self.result, np.flatnonzero(codes >= 0)
        result.unlabelled += len(codes) - len(rows)
        truth = np.array([self._number(name) for name in names], np.int64)[codes[rows]]
        texts = texts if len(rows) == len(codes) else strings.take(texts, rows)
        found = answer(self.model, texts, least=self.least)
        predicted, confidence = self.answers[found.classes[:, 0]], found.probabilities[:, 0]
        result.add(truth, predicted, confidence, found.flags)

        wrong = np.flatnonzero(truth != predicted)
        wrong = wrong[np.argsort(-confidence[wrong], kind="stable")[:MISTAKES]]
        for i, text in zip(wrong, strings.as_strings(strings.take(texts, wrong)), strict=True):
            where = int(positions[rows[i]]), str(places[rows[i]]) if places else None
            mistake = Mistake(*where, text, result.labels[truth[i]], result.labels[predicted[i]], float(confidence[i]))
            result.worst.append((mistake, self.model))
        result.worst = sorted(result.worst, key=lambda kept: (-kept[0].probability, kept[0].position))[:MISTAKES]

    def finish(self) -> Evaluation:
        if not self.result.documents:
            raise TextBayesError("No document has a label, so there is nothing to test. Is this the label column?")
        if all(truth >= len(self.model.labels) for truth, _ in self.result.cells):
            raise self._other_labels("None of the labels is a class of the model")
        return self.result

    def _number(self, label: Any) -> int:
        """The class that a label names. One that names none becomes an unseen class."""
        if (number := self.index.find(label)) is not None:
            return number
        if len(self.result.unseen) >= MOST_CLASSES:
            raise self._other_labels(f"Over {MOST_CLASSES:,} labels are not classes of the model")
        self.index.add(label, len(self.result.labels))
        self.result.labels.append(label)
        self.result.unseen.append(label)
        return len(self.result.labels) - 1

    def _other_labels(self, cause: str) -> TextBayesError:
        return TextBayesError(
            f"{cause}. The data has {listed(map(repr, self.result.unseen))}, and the model has "
            f"{listed(map(repr, self.model.labels))}. Name the right column with --label."
        )
