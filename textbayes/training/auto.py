"""The default recipe: three naive Bayes views and two margin experts, blended on held-out scores into one table."""

from dataclasses import replace

import numpy as np

from textbayes.compiled import in_threads
from textbayes.corpus.corpus import Corpus
from textbayes.corpus.near_copies import with_near_copies
from textbayes.errors import choose
from textbayes.learners.calibration import Calibration
from textbayes.learners.margin import Margin, fit_margin, fold_count
from textbayes.learners.naive_bayes import Bayes, Complement, Multinomial
from textbayes.learners.tuning import calibrated, class_prior, given_alpha
from textbayes.learners.views import LinearView
from textbayes.learners.weights import WeightTable
from textbayes.messages import progress
from textbayes.models.options import Options, is_auto
from textbayes.sparse import Rows
from textbayes.text.weighting import WEIGHTINGS, Weighting
from textbayes.training.fit import Fit

_GUESS = {"sharp multinomial": 0.3, "smooth multinomial": 0.5, "complement": 0.5, "margin": 2.0, "word margin": 1.0}
"""The views, and their weights before there is any evidence."""
_ALPHAS = 0.02, 0.2, 0.3
_PIECE_SCALE = 0.6  # A word has several pieces, which would otherwise outweigh it.
_RATIOS = 0.5
_NEGLIGIBLE_LOGIT = 0.02


def fit_auto(corpus: Corpus, options: Options) -> Fit:
    progress("Scoring each document without its own counts")
    weighting, (corpus, groups) = _weighting(corpus, options), with_near_copies(corpus)
    models, documents = _bayes_views(corpus, weighting, options), corpus.left_out(weighting, corpus.probes, groups)
    views = [model.left_out(documents) for model in models]
    progress("Fitting the margin experts")
    experts = _margin_views(corpus, weighting, documents.query, groups)
    tables = in_threads(lambda model: model.table, models) + [expert.table for expert in experts]
    views += [expert.held_out for expert in experts]
    progress("Blending the views")
    prior = class_prior(options.class_prior, corpus.classes.tolist(), corpus.sizes)
    weights = np.array([*_GUESS.values()])
    if options.calibrate:
        weights, calibration, held_out, _ = calibrated(corpus, views, prior, weights.tolist())
    else:
        calibration, held_out = Calibration(prior), np.tensordot(weights, views, 1)
    table = WeightTable.sum(tables, weights).compact(_NEGLIGIBLE_LOGIT / max(calibration.scale, 1))
    chosen = {"blend": {name: round(weight, 3) for name, weight in zip(_GUESS, weights.tolist(), strict=True)}}
    return Fit(corpus.vocabulary, (LinearView(weighting, table),), calibration, held_out, chosen)


def _weighting(corpus: Corpus, options: Options) -> Weighting:
    """Rows get unit length under any weighting, since the margin expert's cost assumes it."""
    name = "tfidf" if is_auto(options.weighting) else options.weighting
    choose(WEIGHTINGS, name, "weighting")
    idf = corpus.weighting(name).scale
    scale = np.where(corpus.vocabulary.lengths() == 0, _PIECE_SCALE, 1) * (1 if idf is None else idf)
    return Weighting(name, scale.astype(np.float32).astype(float))


def _bayes_views(corpus: Corpus, weighting: Weighting, options: Options) -> list[Bayes]:
    sums = corpus.sums(weighting)
    sharp, smooth, complement = (
        np.array([alpha * corpus.unit]) if is_auto(options.alpha) else given_alpha(options.alpha, len(sums.cells))
        for alpha in _ALPHAS
    )
    return [Multinomial(sums, sharp, True), Multinomial(sums, smooth, True), Complement(sums, complement)]


def _margin_views(corpus: Corpus, weighting: Weighting, queries: Rows, groups: np.ndarray) -> list[Margin]:
    """One expert on every feature, and one on single words, which pairs can drown in long texts.

    They learn from the distinct rows, so the order of the documents doesn't matter, and a weight equals so many copies.
    """
    rows = corpus.distinct
    values, labels = weighting.apply(corpus.counts.take(rows)), corpus.labels[rows]
    folds = corpus.folds(fold_count(np.bincount(labels, minlength=corpus.n_classes)), groups)[rows]
    probes = np.flatnonzero(np.isin(rows, corpus.probes))
    fixed = labels, corpus.distinct_weights / corpus.unit, corpus.n_classes, folds, probes
    everything = fit_margin(values, *fixed, queries=queries, ratios=_RATIOS)
    first = np.arange(np.count_nonzero(corpus.vocabulary.lengths() == 1))  # Words are the first columns.
    table, held_out = fit_margin(values.select(first), *fixed, queries=queries.select(first), ratios=_RATIOS, cost=2)
    cells = replace(table.cells, indptr=np.pad(table.cells.indptr, (0, values.width - len(first)), "edge"))
    return [everything, Margin(replace(table, cells=cells), held_out)]
