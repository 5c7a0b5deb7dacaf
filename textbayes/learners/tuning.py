"""Naive Bayes that chooses its own weighting and smoothing, by leave-one-out log loss."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from textbayes import priors
from textbayes.compiled import in_threads
from textbayes.errors import TextBayesError, choose
from textbayes.learners.calibration import held_out_loss
from textbayes.learners.examples import Examples
from textbayes.learners.naive_bayes import SMALLEST_ALPHA, VARIANTS, Bayes, LeftOut, Multinomial
from textbayes.learners.views import BayesView
from textbayes.text.weighting import WEIGHTINGS

_FIRST_ALPHA = {"multinomial": 0.03, "complement": 0.3, "bernoulli": 0.01}
_ALPHA_STEP = 3.0
_MOST_STEPS = 6
_MOST_ENTRIES = 300_000  # Settings are compared on this much text. The winner is calibrated on all of it.
_MOST_SCORES = 100_000
_MARGIN = 2.0  # The log loss, in nats over all documents, that a change must save. It stops tiny samples chasing noise.


class Tuned(NamedTuple):
    """The chosen model, which of the candidates it was fitted on, and its settings as JSON values."""

    view: BayesView
    candidate: int
    chosen: dict[str, Any]


@dataclass(frozen=True)
class _Setting:
    candidate: int
    weighting: str
    step: int = 0
    relative: bool = False


def tune(candidates: Sequence[Examples], variant: str, weighting: str = "auto", alpha: Any = "auto") -> Tuned:
    """Climb by the best single change. `candidates` are the same documents with other features, the preferred first."""
    choose(VARIANTS, variant, "kind of naive Bayes")
    names = _weightings(variant, weighting)
    free = isinstance(alpha, str) and alpha == "auto"
    first = candidates[0]
    if first.is_sample and len(candidates) * len(names) > 1:
        # Each candidate would cost a pass over a large corpus, so its sample chooses all but the smoothing.
        view, winner, _ = tune([examples.sample for examples in candidates], variant, weighting, alpha)
        return tune([candidates[winner]], variant, view.weighting.name, alpha)._replace(candidate=winner)
    first.sums(first.weighting(names[0]))  # Once and on all cores, before several threads ask for it.

    def model(setting: _Setting) -> Bayes:
        examples = candidates[setting.candidate]
        sums = examples.sums(examples.weighting(setting.weighting))
        if free:
            start = _FIRST_ALPHA[variant] * (1 if setting.weighting == "tfidf" else 9)  # Tf-idf values are smaller.
            counts = np.array([start * _ALPHA_STEP**setting.step * first.unit])
        else:
            counts = given_alpha(alpha, len(sums.cells))
        return Multinomial(sums, counts, True) if setting.relative else VARIANTS[variant](sums, counts)

    @functools.cache
    def documents(candidate: int, name: str) -> LeftOut:
        rows = first.holdout.rows
        entries = np.cumsum(np.diff(first.counts.indptr)[rows])
        most = min(int(np.searchsorted(entries, _MOST_ENTRIES)), _MOST_SCORES // first.n_classes)
        return candidates[candidate].left_out(candidates[candidate].weighting(name), rows[: max(most, 1000)])

    @functools.cache
    def loss(setting: _Setting) -> float:
        return held_out_loss(first.holdout, model(setting).left_out(documents(setting.candidate, setting.weighting)))

    def neighbours(setting: _Setting) -> list[_Setting]:
        steps = [step for step in (setting.step - 1, setting.step + 1) if free and abs(step) <= _MOST_STEPS]
        return [
            *(replace(setting, candidate=other) for other in range(len(candidates)) if other != setting.candidate),
            *(replace(setting, step=step) for step in steps),
            *([replace(setting, relative=not setting.relative)] if free and variant == "multinomial" else []),
        ]

    def better(setting: _Setting, others: list[_Setting]) -> _Setting | None:
        if not others:
            return None
        current, *losses = in_threads(loss, [setting, *others])
        return others[int(np.argmin(losses))] if min(losses) < current - _MARGIN else None

    # Another weighting is tried only against the best that the present one can do.
    best = _Setting(0, names[0], relative=free and variant == "multinomial")
    while step := better(best, neighbours(best)) or better(best, [replace(best, weighting=name) for name in names[1:]]):
        best = step
    found = model(best)
    chosen = {"weighting": best.weighting, "alpha": float(found.alpha.mean()), "alpha_by_class_size": best.relative}
    return Tuned(BayesView(candidates[best.candidate].weighting(best.weighting), found), best.candidate, chosen)


def _weightings(variant: str, weighting: str) -> list[str]:
    valid = ["binary"] if variant == "bernoulli" else sorted(WEIGHTINGS, key=lambda name: name != "tfidf")
    return choose(
        {"auto": valid} | {name: [name] for name in valid}, weighting, f"weighting for {variant} naive Bayes:"
    )


def given_alpha(alpha: Any, width: int) -> np.ndarray:
    counts = np.atleast_1d(priors.pseudo_counts(alpha))
    if counts.shape not in ((1,), (width,)):
        raise TextBayesError(f"alpha must be one number, or one for each of the {width} features.")
    return np.maximum(counts, SMALLEST_ALPHA)
