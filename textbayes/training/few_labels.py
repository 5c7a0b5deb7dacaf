"""Learning from unlabelled documents and seed words: which kind of EM runs, and the default's check on itself."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from textbayes.corpus.corpus import Corpus
from textbayes.errors import TextBayesError, choose
from textbayes.learners.calibration import Calibration, log_shares
from textbayes.learners.em.guarded import spread, votes
from textbayes.learners.em.mixture import centred
from textbayes.learners.em.self_check import correction, importance, weigh
from textbayes.learners.tuning import class_prior
from textbayes.learners.views import View
from textbayes.learners.weighted_view import WeightedView
from textbayes.messages import progress
from textbayes.models.options import Options
from textbayes.text.seeds import mentions, seed_lists
from textbayes.text.tokens import scan
from textbayes.text.vocabulary import Vocabulary
from textbayes.training.em_runs import MOST_SHARES, Study
from textbayes.training.fit import Fit, Recipe

LEAST_UNLABELLED = 0.25
"""Unlabelled documents for each labelled one. Fewer would cost time and change nothing."""
_MODELS = "subject", "wording", "labels"
_GUESS = np.array([0.35, 0.45, 0.2])  # The trust in each before any evidence.
_NEGLIGIBLE_LOGIT = 0.02
_SCALE, _LONE_DISCOUNT = 0.65, 0.4  # What the logits usually have to be multiplied by; less if classes have one label.
_SHARPNESS = 3.0


def learn_from_unlabelled(corpus: Corpus, options: Options, supervised: Recipe) -> Fit:
    kinds = {
        "auto": _usual(corpus, options),
        "guarded": _guarded,
        "basic": _published,
        "lambda": _published,
        "off": _without,
    }
    recipe = choose(kinds, options.em, "kind of EM")
    if options.seeds and recipe is not _guarded:
        raise TextBayesError(f"Seed words need the default EM, not {options.em!r}.")
    if recipe is not _published and options.changed().keys() & {"em_weight", "em_components", "em_rounds"}:
        raise TextBayesError('The weight, components and rounds of EM can be set for em="basic" and em="lambda" only.')
    return recipe(corpus, options, supervised)


def _usual(corpus: Corpus, options: Options) -> Callable[[Corpus, Options, Recipe], Fit]:
    if options.seeds:
        return _guarded
    if options.textbook:
        return _published if options.method == "multinomial" and options.weighting == "counts" else _without
    enough = corpus.documents[0] >= LEAST_UNLABELLED * corpus.documents[1:].sum()
    return _guarded if enough and _fits(corpus, options) else _without


def _fits(corpus: Corpus, options: Options) -> bool:
    """Whether there is room for the documents that can't be sampled, times the classes."""
    return len(corpus.labels if options.seeds else corpus.distinct) * corpus.n_classes <= 2 * MOST_SHARES


def _without(corpus: Corpus, options: Options, supervised: Recipe) -> Fit:
    fit = supervised(corpus, options)
    return replace(fit, chosen=fit.chosen | {"em": {"kind": "off"}})


def _published(corpus: Corpus, options: Options, supervised: Recipe) -> Fit:
    from textbayes.training.nigam import fit_nigam

    return fit_nigam(corpus, options)


class _Taught(NamedTuple):
    """The supervised model, with logits `gain * scores + bias` on the same scale as EM's."""

    fit: Fit
    gain: float
    bias: np.ndarray
    held_out: np.ndarray
    right: np.ndarray
    """Which probes it gets right as it stands."""


def _guarded(corpus: Corpus, options: Options, supervised: Recipe) -> Fit:
    """Two readings by guarded EM and the supervised model, mixed as the held-out labels advise."""
    if not _fits(corpus, options):
        raise TextBayesError(
            f"EM holds documents times classes, and the limit is {2 * MOST_SHARES:,}. Use fewer of either, or no EM."
        )
    study = _study(corpus, options)
    search = study.search()
    sizes, labels = votes(search.shares[1]), corpus.labels[corpus.probes]
    # Held-out documents of a single class would reward whichever model gives that class to everything.
    testable = len(np.unique(labels)) > 1
    alone = _taught(corpus, replace(options, class_prior=None), supervised, sizes) if testable else None

    progress("Weighing EM against the labels alone")
    weights = importance(labels, sizes) * testable
    held_out = np.stack([*search.held_out, alone.held_out]) if alone else search.held_out
    mix, scale = weigh(held_out, labels, weights, _GUESS[: len(held_out)], _SCALE * (1 - _LONE_DISCOUNT * corpus.lone))
    report: dict[str, Any] = {"kind": "guarded", "trust": dict(zip(_MODELS, mix.round(2).tolist(), strict=False))}

    readings = study.finish(search)
    table, bias = (np.tensordot(mix[:2].astype(np.float32), part, 1) for part in zip(*readings, strict=True))
    theirs = _kept(alone.fit, corpus) if alone else np.zeros(corpus.counts.width, bool)
    used = np.union1d(study.features.columns, np.flatnonzero(theirs))
    views: list[View] = [study.features.view(table, _NEGLIGIBLE_LOGIT / scale, used)]
    if alone:
        views += [WeightedView(view, float(mix[2] * alone.gain), theirs[used]) for view in alone.fit.views]
        bias = bias + mix[2] * alone.bias
        report["accuracy_without"] = float(np.average(alone.right, weights=weights) * (1 - corpus.lone))

    logits = scale * np.tensordot(mix, held_out, 1)
    bias = scale * bias + correction(logits, labels, weights)
    shift = class_prior(options.class_prior, corpus.classes.tolist(), sizes) - log_shares(sizes)
    # The held-out logits are left without the correction, which was fitted to them.
    scores = (logits - bias) / scale if testable and corpus.sizes.all() else None
    vocabulary, calibration = corpus.vocabulary.select(used), Calibration(bias + shift, scale)
    return Fit(vocabulary, tuple(views), calibration, scores, {"em": report}, weights, sizes)


def _taught(corpus: Corpus, options: Options, supervised: Recipe, sizes: np.ndarray) -> _Taught | None:
    """The model of the labels alone, moved to the pool's class `sizes`. None if the labels alone make none."""
    texts = corpus.counts.take(corpus.distinct).column_sums(presence=True)
    if not (corpus.sizes.all() and texts.any()):
        return None
    fit = supervised(replace(corpus, lasting=corpus.lasting & (texts > 1)).select(np.flatnonzero(texts)), options)
    if fit.held_out is None:
        return None
    gain = _SHARPNESS / spread(centred(fit.held_out))
    bias = fit.calibration.bias - log_shares(corpus.sizes) + log_shares(sizes)
    right = fit.calibration.logits(fit.held_out).argmax(axis=1) == corpus.labels[corpus.probes]
    return _Taught(fit, gain, bias, gain * fit.held_out + bias, right)


def _study(corpus: Corpus, options: Options) -> Study:
    if not (seeds := seed_lists(options.seeds)):
        return Study(corpus)
    classes, labelled = corpus.classes.tolist(), np.flatnonzero(corpus.sizes).tolist()
    phrases = [seeds.get(label, []) for label in classes]
    found = mentions(scan(corpus.texts, html=options.html), phrases, classes, labelled, options.stem)
    return Study(corpus, found.dense().astype(np.float32), corpus.vocabulary.count(list(map(" ".join, phrases))))


def _kept(fit: Fit, corpus: Corpus) -> np.ndarray:
    """Which of the corpus's features a fit kept."""
    kept = np.zeros(len(corpus.vocabulary), bool)
    kept[Vocabulary.union([corpus.vocabulary, fit.vocabulary])[1][1]] = True
    return kept
