"""The experts that are linear in the words: naive Bayes, boosted naive Bayes, the margin experts and the names."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from textbayes.corpus.corpus import Corpus
from textbayes.corpus.targets import Classes
from textbayes.errors import choose
from textbayes.learners.examples import Examples
from textbayes.learners.margin import fit_margin, fold_count
from textbayes.learners.naive_bayes import Complement, Multinomial
from textbayes.learners.name_matching import name_strength, name_table
from textbayes.learners.tuning import given_alpha, tune
from textbayes.learners.views import BayesView, LinearView
from textbayes.messages import progress
from textbayes.models.options import is_auto
from textbayes.text.weighting import WEIGHTINGS, Weighting
from textbayes.training.combine import blend_fits
from textbayes.training.named import name_counts
from textbayes.training.plan import BlockView, Fit, Plan

_PIECE_SCALE = 0.6  # A word has several pieces, which would otherwise outweigh it.
_RATIOS = 0.5  # How far the margin experts' prior follows naive Bayes.
_NAME_WEIGHT = 3.0
_FEWEST_MATCHED = 2000


def tuned_bayes(corpus: Corpus[Classes], plan: Plan) -> list[Fit]:
    """One kind of naive Bayes, which chooses its weighting, its smoothing and whether to read n-grams."""
    columns: list[np.ndarray | None] = [None]
    if is_auto(plan.options.ngrams) and (lengths := corpus.vocabulary.lengths()).max() > 1:
        columns.append(np.flatnonzero(lengths <= 1))
    return [fit_bayes(corpus.words, columns, plan)]


def fit_bayes(examples: Examples, columns: Sequence[np.ndarray | None], plan: Plan) -> Fit:
    """Naive Bayes on the best of these choices of `columns`, the preferred first. None stands for all of them."""
    progress("Choosing the weighting and smoothing")
    kind = plan.method.bayes or "multinomial"
    candidates = [examples if own is None else examples.select(own) for own in columns]
    view, winner, chosen = tune(candidates, kind, plan.options.weighting, plan.options.alpha)
    held_out = None
    if plan.holds_out:
        progress("Scoring each document without its own counts")
        held_out = view.bayes.left_out(candidates[winner].left_out(view.weighting, examples.holdout.rows))
    return Fit(kind, (BlockView(view, columns[winner]),), held_out, chosen=chosen)


def bayes_ensemble(corpus: Corpus[Classes], plan: Plan) -> list[Fit]:
    """Three kinds of naive Bayes with fixed smoothing. Blending them does better than tuning one."""
    progress("Scoring each document without its own counts")
    words, weighting = corpus.words, _unit_weighting(corpus, plan)
    sums = words.sums(weighting)
    documents = words.left_out(weighting, words.holdout.rows)

    def alpha(usual: float) -> np.ndarray:
        given = plan.options.alpha
        return np.array([usual * words.unit]) if is_auto(given) else given_alpha(given, len(sums.cells))

    models = (
        ("sharp multinomial", Multinomial(sums, alpha(0.02), relative=True), 0.3),
        ("smooth multinomial", Multinomial(sums, alpha(0.2), relative=True), 0.5),
        ("complement", Complement(sums, alpha(0.3)), 0.5),
    )
    return [
        Fit(name, (BlockView(BayesView(weighting, model)),), model.left_out(documents), prior_weight)
        for name, model, prior_weight in models
    ]


def margin_experts(corpus: Corpus[Classes], plan: Plan) -> list[Fit]:
    """One support vector machine on every feature, and one on single words, which pairs can drown in long texts.

    They take each text once, so the order of the documents doesn't matter, and a weight equals so many copies.
    """
    progress("Fitting the margin experts")
    words, holdout, weighting = corpus.words, corpus.holdout, _unit_weighting(corpus, plan)
    rows = holdout.learned
    values = weighting.apply(words.counts.take(rows))
    queries = words.queries(weighting, words.counts.take(holdout.rows))
    problem = (
        holdout.labels[rows],
        holdout.learned_weights(words.weights) / words.unit,
        holdout.n_classes,
        holdout.folds(fold_count(holdout.class_families))[rows],
        holdout.places_among_learned(holdout.rows),
    )
    everything = fit_margin(values, *problem, queries=queries, ratios=_RATIOS)

    single = np.arange(np.count_nonzero(corpus.vocabulary.lengths() == 1))  # Words are the first columns.
    of_words = fit_margin(values.select(single), *problem, queries=queries.select(single), ratios=_RATIOS, cost=2)
    cells = of_words.table.cells
    padded = replace(cells, indptr=np.pad(cells.indptr, (0, values.width - len(single)), "edge"))
    word_table = replace(of_words.table, cells=padded)
    return [
        Fit("margin", (BlockView(LinearView(weighting, everything.table)),), everything.held_out, prior_weight=2.0),
        Fit("word margin", (BlockView(LinearView(weighting, word_table)),), of_words.held_out, prior_weight=1.0),
    ]


def name_expert(corpus: Corpus[Classes], plan: Plan) -> list[Fit]:
    """The likeness of a text to each class's name and description, unless the labels show that it says nothing."""
    names = name_counts(corpus, plan)
    if names is None:
        return []
    words, holdout, weighting = corpus.words, corpus.holdout, _unit_weighting(corpus, plan)
    rows = holdout.distinct[: max(len(holdout.rows), _FEWEST_MATCHED)]
    values = weighting.apply(words.counts.take(rows))
    table = name_table(weighting.apply(names), values)
    strength = name_strength(table.scores(values), holdout.labels[rows])
    if not strength:
        return []
    held_out = table.scores(words.queries(weighting, words.counts.take(holdout.rows)))
    return [Fit("names", (BlockView(LinearView(weighting, table)),), held_out, _NAME_WEIGHT * strength)]


def boosted_bayes(corpus: Corpus[Classes], plan: Plan) -> list[Fit]:
    """Boost tuned multinomial naive Bayes, and give just that unless the ensemble does better."""
    from textbayes.learners.boosting import boost, check_size, counts_learner

    labelled = np.flatnonzero(corpus.words.labels >= 0)
    check_size(len(labelled), corpus.holdout.n_classes)
    (base,) = tuned_bayes(corpus, plan)
    view, columns = cast(BayesView, base.views[0].view), base.views[0].columns
    examples = corpus.words.take(labelled)
    if columns is not None:
        examples = examples.select(columns)
    ensemble = boost(counts_learner(examples, view.weighting, view.bayes), examples)

    weights = np.zeros(len(corpus.documents))
    weights[labelled] = ensemble.weights
    single = replace(base, chosen=(base.chosen or {}) | {"rounds": 1}, document_weights=weights)
    if ensemble.rounds == 1:
        return [single]
    boosted = replace(
        single,
        views=(BlockView(LinearView(view.weighting, ensemble.table), columns),),
        held_out=ensemble.held_out[examples.holdout.rows],
        chosen=(base.chosen or {}) | {"rounds": ensemble.rounds},
    )

    def right_answers(fit: Fit) -> int:
        logits = blend_fits([fit], corpus.words, corpus.classes, plan).logits
        assert logits is not None
        return int(np.count_nonzero(logits.argmax(axis=1) == corpus.holdout.truth))

    # Calibration mends some of what boosting mends, and of a large corpus only the base has seen more than a sample.
    return [max(single, boosted, key=right_answers)]


def _unit_weighting(corpus: Corpus[Classes], plan: Plan) -> Weighting:
    """Rows get unit length under any weighting, since the margin expert's cost assumes it."""
    name = "tfidf" if is_auto(plan.options.weighting) else plan.options.weighting
    choose(WEIGHTINGS, name, "weighting")
    idf = corpus.words.weighting(name).scale
    scale = np.where(corpus.vocabulary.lengths() == 0, _PIECE_SCALE, 1) * (1 if idf is None else idf)
    return Weighting(name, scale.astype(np.float32).astype(float))
