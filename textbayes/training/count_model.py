"""Naive Bayes on a user's own matrix of counts: fitting it, and adding rows to it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from textbayes.corpus.documents import DOCUMENT_BYTES, unite
from textbayes.learners.calibration import Calibration
from textbayes.learners.sample import Sample
from textbayes.learners.tuning import calibrated, class_prior, tune, uncalibrated
from textbayes.learners.views import BayesView
from textbayes.models.options import Options
from textbayes.sparse import Rows
from textbayes.training.update import added, moved


class CountBatch(NamedTuple):
    """`labels` are places in `classes`."""

    counts: Rows
    classes: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    @property
    def size(self) -> int:
        return self.counts.values.nbytes + DOCUMENT_BYTES * len(self.counts)


class CountModel(NamedTuple):
    view: BayesView
    calibration: Calibration
    classes: np.ndarray
    chosen: dict[str, Any]


def fit_counts(options: Options, batches: Sequence[CountBatch]) -> CountModel:
    classes, places = unite([batch.classes for batch in batches])
    sample = _joined(batches, places, len(classes))
    view, _, chosen = tune([sample], options.method, options.weighting, options.alpha)
    prior = class_prior(options.class_prior, classes.tolist(), sample.sizes)
    calibration = uncalibrated(options.method, prior, options.class_prior is not None)
    if options.calibrate:
        held_out = view.bayes.left_out(sample.left_out(view.weighting, sample.probes))
        calibration = calibrated(sample, [held_out], prior).calibration
    return CountModel(view, calibration, classes, chosen)


def update_counts(options: Options, model: CountModel, batches: Sequence[CountBatch]) -> CountModel:
    classes, (old, *places) = unite([model.classes, *(batch.classes for batch in batches)])
    view = added(model.view, _joined(batches, places, len(classes)), np.arange(model.view.shape[0]), old[:-1])
    calibration, _ = moved(model.calibration, model.view, view, classes, old[:-1], options)
    return CountModel(view, calibration, classes, model.chosen)


def _joined(batches: Sequence[CountBatch], places: Sequence[np.ndarray], n_classes: int) -> Sample:
    """The last batch is the widest."""
    rows = Rows.stack([batch.counts for batch in batches])
    labels = np.concatenate([own.take(batch.labels) for batch, own in zip(batches, places, strict=True)])
    counts = Rows(rows.indptr, rows.indices, rows.values, batches[-1].counts.width)
    return Sample.of_matrix(counts, labels, np.concatenate([batch.weights for batch in batches]), n_classes)
