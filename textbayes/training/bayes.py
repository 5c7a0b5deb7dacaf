"""The recipe for the three kinds of naive Bayes."""

import numpy as np

from textbayes.corpus.corpus import Corpus
from textbayes.learners.tuning import calibrated, class_prior, tune, uncalibrated
from textbayes.messages import progress
from textbayes.models.options import Options, is_auto
from textbayes.training.fit import Fit


def fit_bayes(corpus: Corpus, options: Options) -> Fit:
    progress("Choosing the weighting and smoothing")
    candidates = [corpus]
    if is_auto(options.ngrams) and (lengths := corpus.vocabulary.lengths()).max() > 1:
        candidates.append(corpus.select(np.flatnonzero(lengths <= 1)))
    view, winner, chosen = tune(candidates, options.method, options.weighting, options.alpha)
    corpus = candidates[winner]
    prior = class_prior(options.class_prior, corpus.classes.tolist(), corpus.sizes)
    calibration = uncalibrated(options.method, prior, options.class_prior is not None)
    held_out = None
    if not options.textbook:
        progress("Scoring each document without its own counts")
        held_out = view.bayes.left_out(corpus.left_out(view.weighting, corpus.probes))
        if options.calibrate:
            calibration = calibrated(corpus, [held_out], prior).calibration
    return Fit(corpus.vocabulary, (view,), calibration, held_out, chosen)
