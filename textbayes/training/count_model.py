"""Naive Bayes on a user's own matrix of counts: fitting it, and adding rows to it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from textbayes.corpus.documents import OVERHEAD_BYTES
from textbayes.corpus.targets import unite
from textbayes.errors import choose
from textbayes.learners.calibration import Calibration
from textbayes.learners.examples import Examples
from textbayes.learners.naive_bayes import VARIANTS
from textbayes.learners.views import BayesView
from textbayes.models.options import Options
from textbayes.sparse import Rows
from textbayes.training.combine import blend_fits
from textbayes.training.methods import plan_for
from textbayes.training.supervised import fit_bayes
from textbayes.training.update import added, moved


class CountBatch(NamedTuple):
    """`labels` are places in `classes`."""

    counts: Rows
    classes: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    @property
    def size(self) -> int:
        return self.counts.values.nbytes + OVERHEAD_BYTES * len(self.counts)


class CountModel(NamedTuple):
    view: BayesView
    calibration: Calibration
    classes: np.ndarray
    chosen: dict[str, Any]


def fit_counts(options: Options, batches: Sequence[CountBatch]) -> CountModel:
    choose(VARIANTS, options.method, "kind of naive Bayes")
    plan = replace(plan_for(options), holds_out=options.calibrate)
    classes, places = unite([batch.classes for batch in batches])
    examples = _joined(batches, places, len(classes))
    combination = blend_fits([fit_bayes(examples, [None], plan)], examples, classes, plan)
    view = cast(BayesView, combination.views[0].view)
    return CountModel(view, combination.calibration, classes, combination.chosen)


def update_counts(options: Options, model: CountModel, batches: Sequence[CountBatch]) -> CountModel:
    classes, (old, *places) = unite([model.classes, *(batch.classes for batch in batches)])
    view = added(model.view, _joined(batches, places, len(classes)), np.arange(model.view.shape[0]), old[:-1])
    calibration, _ = moved(model.calibration, model.view, view, classes, old[:-1], plan_for(options))
    return CountModel(view, calibration, classes, model.chosen)


def _joined(batches: Sequence[CountBatch], places: Sequence[np.ndarray], n_classes: int) -> Examples:
    """The last batch is the widest."""
    rows = Rows.stack([batch.counts for batch in batches])
    labels = np.concatenate([own.take(batch.labels) for batch, own in zip(batches, places, strict=True)])
    counts = Rows(rows.indptr, rows.indices, rows.values, batches[-1].counts.width)
    return Examples.of_matrix(counts, labels, np.concatenate([batch.weights for batch in batches]), n_classes)
