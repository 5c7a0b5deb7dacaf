"""How sure an answer must be for held-out evidence to support a precision, class by class."""

from numbers import Real

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.messages import listed, note
from textbayes.models.classifier import Classifier
from textbayes.models.evidence import Evidence

CREDIBILITY = 0.8
"""How probable the evidence must make it that the precision is reached."""


def thresholds(model: Classifier, precision: float) -> np.ndarray:
    """The least probability at which each class is answered, or infinity where it never is; a note names those.

    Of the held-out documents given class c with probability t or more, r were right and w wrong, so the precision of
    such answers is Beta(1 + r, 1 + w). The threshold is the lowest t at which that reaches `precision` with
    probability `CREDIBILITY`. Where the classes' shares will differ from the labels', mistakes are weighted to match.

    An easy class could carry even its worst guesses that way. So a calibrated answer must also be as likely as not.
    """
    from scipy.special import betainc, betaincinv

    if not (isinstance(precision, Real) and 0 < precision < 1):
        raise TextBayesError(f"The precision must be above 0 and below 1, such as 0.95, not {precision!r}.")
    least, evidence = np.full(len(model.labels), np.inf), model.evidence
    if evidence is None:
        advice = "Train it on more labels."
        if model.training.from_clusters:
            advice = "Its classes are clusters that no person checked: correct their labels, and train on those."
        note(f"This model has no held-out evidence to support any precision, so it abstains. {advice}")
        return least
    order = np.lexsort((-evidence.confidence, evidence.predicted))
    truth, predicted, confidence = evidence.truth[order], evidence.predicted[order], evidence.confidence[order]
    weights, first = _class_weights(model, evidence), np.searchsorted(predicted, predicted)

    def so_far(values: np.ndarray) -> np.ndarray:
        running = np.r_[0, np.cumsum(values)]
        return running[1:] - running[first]

    right, wrong = so_far(truth == predicted), so_far((truth != predicted) * weights[truth]) / weights[predicted]
    ends_a_tie = np.r_[(np.diff(predicted) != 0) | (np.diff(confidence) != 0), True]
    supported = ends_a_tie & (1 - betainc(1 + right, 1 + wrong, precision) >= CREDIBILITY)
    np.minimum.at(least, predicted[supported], confidence[supported])
    if len(never := np.flatnonzero(np.isinf(least))):
        most, cuts = np.zeros(len(least)), ends_a_tie & np.isinf(least)[predicted]
        np.maximum.at(most, predicted[cuts], betaincinv(1 + right[cuts], 1 + wrong[cuts], 1 - CREDIBILITY))
        names = (f"{model.labels[c]!r} (it supports {np.floor(1000 * most[c]) / 1000:g})" for c in never)
        needed = int(np.ceil(np.log(1 - CREDIBILITY) / np.log(precision))) - 1
        note(
            f"The held-out evidence is too thin to support a precision of {precision:g} for {len(never):,} of "
            f"{len(least):,} classes, which are never answered: {listed(names)}. A class needs at least {needed:,} "
            "held-out answers without a mistake. Label more examples, or ask for less."
        )
    return least.clip(min(precision, 0.5)) if model.settings.restored().calibrate else least


def _class_weights(model: Classifier, evidence: Evidence) -> np.ndarray:
    """How much commoner each class will be than it is among the labels: by a given prior, or by unlabelled texts."""
    weights = np.ones(len(model.labels))
    if (prior := model.head.prior) is not None and "class_prior" in model.settings.options:
        return np.exp(prior - prior.max()).clip(1e-12) / np.maximum(model.training.class_sizes, 1)
    if evidence.weights is not None:
        weights[evidence.truth] = evidence.weights
    return weights
