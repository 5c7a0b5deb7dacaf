"""Naive Bayes on a user's own matrix of counts: fitting it, and adding rows to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np

from textbayes.corpus.documents import OVERHEAD_BYTES
from textbayes.corpus.targets import Classes, unite
from textbayes.errors import choose
from textbayes.learners.calibration import Calibration
from textbayes.learners.examples import Examples
from textbayes.learners.naive_bayes import VARIANTS
from textbayes.learners.sums import ClassSums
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


@dataclass(frozen=True)
class CountLearner:
    """The `Learner` of `NaiveBayes`."""

    options: Options

    def fit(self, batch: CountBatch) -> CountModel:
        choose(VARIANTS, self.options.method, "kind of naive Bayes")
        plan = replace(plan_for(self.options), holds_out=self.options.calibrate)
        examples = Examples.of_matrix(batch.counts, batch.labels, batch.weights, len(batch.classes))
        combination = blend_fits([fit_bayes(examples, [None], plan)], examples, batch.classes, plan)
        view = cast(BayesView, combination.views[0].view)
        return CountModel(view, combination.calibration, batch.classes, combination.chosen)

    def update(self, model: CountModel, batch: CountBatch) -> CountModel:
        classes, (old, new) = unite([model.classes, batch.classes])
        examples = Examples.of_matrix(batch.counts, new.take(batch.labels), batch.weights, len(classes))
        view = added(model.view, examples, np.arange(model.view.shape[0]), old[:-1])
        calibration, _ = moved(model.calibration, model.view, view, classes, old[:-1], plan_for(self.options))
        return CountModel(view, calibration, classes, model.chosen)

    def concat(self, batches: Sequence[CountBatch]) -> CountBatch:
        """Columns are only ever appended, so the last batch is the widest."""
        if len(batches) == 1:
            return batches[0]
        counts = replace(Rows.stack([batch.counts for batch in batches]), width=batches[-1].counts.width)
        target = Classes.concat([Classes(batch.classes, batch.labels) for batch in batches])
        return CountBatch(counts, target.classes, target.labels, np.concatenate([batch.weights for batch in batches]))

    def sums(self, model: CountModel) -> ClassSums:
        return model.view.bayes.sums
