"""The recipe for boosted naive Bayes."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from textbayes.corpus.corpus import Corpus
from textbayes.learners.boosting import boost, check_size, counts_learner
from textbayes.learners.tuning import calibrated, class_prior
from textbayes.learners.views import BayesView, LinearView
from textbayes.models.classifier import Classifier
from textbayes.models.options import Options
from textbayes.training.bayes import fit_bayes
from textbayes.training.fit import Fit
from textbayes.training.train import assemble, checked_documents, fit_corpus, whole_corpus


@dataclass(frozen=True, eq=False, kw_only=True)
class BoostedFit(Fit):
    document_weights: np.ndarray
    """Boosting's final weight for each document of the corpus, or 0 if it has no label."""


def train_boosted(texts: Any, labels: Any, options: Options, weights: Any) -> tuple[Classifier, np.ndarray | None]:
    """`train`, and also the final weight of each document given. A blend with EM has none."""
    given = checked_documents(texts, labels, options, weights)
    documents, rows = given.informative()
    corpus = whole_corpus(documents, options)
    fit, final = fit_corpus(corpus, options), None
    if isinstance(fit, BoostedFit):
        counted = np.ones(len(given), bool) if weights is None else np.asarray(weights, float) > 0
        final = np.zeros(len(counted))
        final[np.flatnonzero(counted)[rows]] = fit.document_weights
    return assemble(corpus, fit, options), final


def fit_boosted(corpus: Corpus, options: Options) -> BoostedFit:
    """Boost what the method "multinomial" would give, and return just that unless the ensemble does better."""
    labelled = np.flatnonzero(corpus.labels >= 0)
    check_size(len(labelled), corpus.n_classes)
    base = fit_bayes(corpus, replace(options, method="multinomial"))
    if len(base.vocabulary) < len(corpus.vocabulary):
        corpus = corpus.select(np.flatnonzero(corpus.vocabulary.lengths() <= 1))
    view, sample = cast(BayesView, base.views[0]), corpus.take(labelled)
    ensemble = boost(counts_learner(sample, view.weighting, view.bayes), sample)

    weights = np.zeros(len(corpus.labels))
    weights[labelled] = ensemble.weights
    single = BoostedFit(**vars(replace(base, chosen=base.chosen | {"rounds": 1})), document_weights=weights)
    if ensemble.rounds == 1:
        return single
    held_out, calibration = ensemble.held_out[sample.probes], base.calibration
    if options.calibrate:
        prior = class_prior(options.class_prior, corpus.classes.tolist(), corpus.sizes)
        calibration = calibrated(sample, [held_out], prior).calibration
    views, chosen = (LinearView(view.weighting, ensemble.table),), base.chosen | {"rounds": ensemble.rounds}
    boosted = replace(single, views=views, calibration=calibration, held_out=held_out, chosen=chosen)
    # Calibration mends some of what boosting mends, and of a large corpus only the base has seen more than a sample.
    truth = sample.labels[sample.probes]
    return single if base.held_out is not None and _right(base, truth) >= _right(boosted, truth) else boosted


def _right(fit: Fit, truth: np.ndarray) -> int:
    assert fit.held_out is not None
    return int((fit.calibration.logits(fit.held_out).argmax(axis=1) == truth).sum())
