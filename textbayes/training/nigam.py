"""The recipe for EM as Nigam, McCallum, Thrun and Mitchell published it."""

from numbers import Real

import numpy as np

from textbayes.corpus.corpus import Corpus
from textbayes.errors import TextBayesError, whole_number
from textbayes.learners.calibration import Calibration
from textbayes.learners.em.nigam import MOST_ROUNDS, MixtureView, NigamEM, of_length, settled
from textbayes.learners.naive_bayes import SMALLEST_ALPHA
from textbayes.learners.tuning import calibrated, class_prior, given_alpha
from textbayes.learners.weights import WeightTable
from textbayes.messages import progress
from textbayes.models.options import Options, is_auto
from textbayes.training.em_batches import published_rounds
from textbayes.training.fit import Fit

FOLDS = 3
MOST_CELLS = 200_000_000
"""Documents and features together, times mixture components."""


def fit_nigam(corpus: Corpus, options: Options) -> Fit:
    """As in the paper, the features are words, smoothing is add-one and all documents are scaled to one length.
    With `weighting="counts"` they keep their own lengths. The textbook model's class prior stays unsmoothed.
    """
    _check(corpus, options)
    if is_auto(options.ngrams) and (words := corpus.vocabulary.lengths() == 1).any():
        corpus = corpus.select(np.flatnonzero(words))
    length = float(corpus.counts.row_sums().mean()) if is_auto(options.weighting) else 0.0
    alpha = 1.0 if is_auto(options.alpha) else float(given_alpha(options.alpha, 1)[0])
    components, most_rounds = (
        int(options.em_components),
        MOST_ROUNDS if options.em_rounds is None else options.em_rounds,
    )
    beta = SMALLEST_ALPHA if options.textbook else 1.0
    values = of_length(corpus.counts, length)
    em = NigamEM(values, corpus.labels, corpus.weights, corpus.n_classes, components, alpha, beta)
    progress("Learning from the unlabelled documents")
    weight = options.em_weight
    if weight is None:
        weight = em.best_lambda(most_rounds) if options.em == "lambda" else 1.0
    steps = em.rounds(weight) if corpus.sampled is corpus else published_rounds(corpus, em, length, weight)
    estimate, rounds = settled(steps, most_rounds)

    # A word's weight in a component that has none of it is the component's base, and needs no cell.
    cells = WeightTable.from_dense(np.log(estimate.counts / alpha)).cells
    view = MixtureView(
        WeightTable(cells, np.log(alpha / estimate.counts.sum(axis=0)), estimate.log_pi), components, length
    )
    learned = np.log(np.exp(estimate.log_pi).reshape(-1, components).sum(axis=1))
    prior = class_prior(options.class_prior, corpus.classes.tolist(), np.exp(learned))
    held_out = None if options.textbook else em.held_out(corpus.folds(FOLDS), corpus.probes, weight, most_rounds)
    calibration = Calibration(prior - learned)
    if options.calibrate and held_out is not None:
        calibration = calibrated(corpus, [held_out], prior).calibration
    chosen = {"kind": "lambda" if options.em == "lambda" else "basic", "weight": float(weight), "rounds": rounds}
    return Fit(corpus.vocabulary, (view,), calibration, held_out, {"em": chosen | {"components": components}})


def _check(corpus: Corpus, options: Options) -> None:
    if options.method not in ("auto", "multinomial") or options.weighting not in ("auto", "counts"):
        raise TextBayesError("The published EM is multinomial, on counts. Leave out the method and the weighting.")
    if options.em_weight is not None and not (
        isinstance(options.em_weight, Real) and 0 <= float(options.em_weight) <= 1
    ):
        raise TextBayesError(f"The weight of an unlabelled document is from 0 to 1, not {options.em_weight!r}.")
    whole_number("The number of EM components", options.em_components)
    whole_number("The number of EM rounds", options.em_rounds or 0, 0)
    if not corpus.sizes.any():
        raise TextBayesError("The published EM needs labelled documents.")
    if (len(corpus.counts) + corpus.counts.width) * corpus.n_classes * options.em_components > MOST_CELLS:
        raise TextBayesError(
            f"The published EM holds documents and features times components, and the limit is {MOST_CELLS:,}. "
            "Use fewer components or features, or the default EM."
        )
