"""Folds in which no copy of a test document, and none of its group, is trained on."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from textbayes.analysis.evaluation import GivenProbabilities, Scorer, TestSet
from textbayes.corpus.documents import Documents, group_hashes
from textbayes.errors import TextBayesError, whole_number
from textbayes.learners.holdout import Holdout
from textbayes.messages import listed, note, progress, without_repeated_notes
from textbayes.models.classifier import Classifier
from textbayes.models.options import Options
from textbayes.models.regressor import Regressor
from textbayes.text.tokens import fingerprints

FoldModel = Callable[[TestSet, TestSet], tuple[Classifier | Regressor | GivenProbabilities, TestSet]]
"""Learns from the first documents. It returns the model, and the second documents as that model must read them."""


def score_folds(scorer: Scorer, documents: TestSet, fold_model: FoldModel, count: int, groups: Any = None) -> None:
    """Add each fold to `scorer`, as answered by a model that was trained from scratch on the other documents."""
    is_labelled = documents.is_labelled
    scorer.unlabelled += int(np.count_nonzero(~is_labelled))
    if is_labelled.any():
        with without_repeated_notes():
            for training, test in splits(documents, count, group_hashes(groups, len(is_labelled))):
                scorer.add(*fold_model(training, test))


def splits(documents: TestSet, count: int, groups: np.ndarray | None = None) -> Iterator[tuple[TestSet, TestSet]]:
    """For each fold, the documents to learn from and the labelled documents to test on."""
    whole_number("The number of folds", count, 2)
    is_labelled = documents.is_labelled
    strata = np.where(is_labelled, 0, -1) if documents.classes is None else documents.truth
    holdout = Holdout.of(strata, int(strata.max()) + 1, fingerprints(documents.texts), groups)
    if count > holdout.most_folds:
        what = "different labelled texts" if groups is None else "groups"
        raise TextBayesError(f"There must be at least 2 folds, and no more than the {holdout.most_folds:,} {what}.")
    if documents.classes is not None:
        _check_rare_classes(documents.classes, documents.truth[is_labelled], holdout.folds(count)[is_labelled])
    for fold, (learned, tested) in enumerate(holdout.splits(count)):
        progress(f"Fold {fold + 1} of {count}")
        training = documents.take(learned[is_labelled[learned]] if documents.classes is None else learned)
        _check_enough(training, fold)
        yield training, documents.take(tested)


def train_fold(options: Options, documents: TestSet) -> Classifier | Regressor:
    """A model of the kind that the documents call for."""
    if documents.classes is None:
        from textbayes.training.regression import train_regressor

        return train_regressor(Documents.of_numbers(documents.texts, documents.truth), options)

    from textbayes.training.train import train

    prior = options.class_prior
    if not hasattr(prior, "keys") and np.shape(prior) == documents.classes.shape:
        # A fold may lack a class, so a list would not line up with its classes.
        options = replace(options, class_prior=dict(zip(documents.classes.tolist(), prior, strict=True)))
    labels = np.r_[documents.classes.astype(object), None][documents.truth]
    return train(documents.texts, labels.tolist(), options).model


def _check_rare_classes(classes: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> None:
    once = np.count_nonzero(np.bincount(labels) == 1)
    if 2 * once > len(labels):
        raise TextBayesError(
            f"{once:,} of {len(labels):,} labels occur only once, so no fold's model could get them right. "
            "Check that this is the column of labels, or label more examples of each class."
        )
    pairs = np.unique(folds * len(classes) + labels)
    folds_of_class = np.bincount(pairs % len(classes), minlength=len(classes))
    if rare := classes[folds_of_class == 1].tolist():
        note(
            f"Every example of {listed(map(repr, rare))} falls in one fold, whose model can't know so rare a class. "
            "They count as mistakes."
        )


def _check_enough(training: TestSet, fold: int) -> None:
    truth = training.truth[training.is_labelled]
    if training.classes is None and len(truth) < 2:
        raise TextBayesError(f"Without fold {fold + 1}, fewer than 2 documents are left to learn from. Add more.")
    if training.classes is not None and len(np.unique(truth)) < 2:
        raise TextBayesError(
            f"Without fold {fold + 1}, fewer than two classes are left to learn from. "
            "Cross-validation needs two classes with at least two different texts or groups each."
        )
