"""Each class's precision and recall on new documents, as a model's own evidence foretells them.

Labels that were chosen for being hard make the held-out rates far too low. So, as for the accuracy, the unlabelled pool
says how often and how surely each class is given, and the held-out labels say what the mistakes really are.
"""

import numpy as np

from textbayes.models.abstention import CLASS_STRENGTH
from textbayes.models.evidence import UNSEEN, Evidence, Forecast

Rates = list[float | None]


def class_rates(evidence: Evidence | None, n_classes: int) -> tuple[Rates, Rates]:
    """The precisions and the recalls. A rate is None where there are no documents to work it out from."""
    if evidence is None:
        return [None] * n_classes, [None] * n_classes
    is_right = evidence.truth == evidence.predicted
    hits = np.bincount(evidence.predicted, is_right, n_classes)
    given = np.bincount(evidence.predicted, minlength=n_classes)
    members = np.bincount(evidence.known_truth, minlength=n_classes)
    forecast = evidence.forecast
    if forecast is not None and len(forecast.pool_predicted):
        held_out = np.stack([hits, given, members]) / len(evidence.truth)
        expected = (1 - forecast.pool_part) * held_out + forecast.pool_part * _of_pool(evidence, forecast, n_classes)
        hits, given, members = expected * (members > 0)  # The confidence in a class without held-out rows is untested.
    return _ratios(hits, given), _ratios(hits, members)


def _of_pool(evidence: Evidence, forecast: Forecast, n_classes: int) -> np.ndarray:
    """For each class, the fractions of the pool that are rightly given it, that are given it, and that belong to it."""
    is_wrong = evidence.truth != evidence.predicted
    seen = np.bincount(evidence.predicted, is_wrong, n_classes)
    due = np.bincount(evidence.predicted, 1 - evidence.confidence, n_classes)
    factors = (CLASS_STRENGTH + seen) / (CLASS_STRENGTH + due)

    pooled = len(forecast.pool_predicted)
    given = np.bincount(forecast.pool_predicted, minlength=n_classes) / pooled
    mistakes = factors * np.bincount(forecast.pool_predicted, 1 - forecast.pool_confidence, n_classes) / pooled
    mistakes *= (1 - forecast.accuracy) / max(mistakes.sum(), 1e-12)
    mistakes = np.minimum(mistakes, given)
    hits = given - mistakes
    return np.stack([hits, given, hits + _missed(evidence, mistakes, given)])


def _missed(evidence: Evidence, mistakes: np.ndarray, given: np.ndarray) -> np.ndarray:
    """The `mistakes` among each class's answers, moved to the classes that those documents belong to.

    They go where that class's held-out mistakes went. One more is imagined, shared among the other classes by size.
    """
    n_classes = len(mistakes)
    is_wrong = (evidence.truth != evidence.predicted) & (evidence.truth != UNSEEN)
    taken_for, truth = evidence.predicted[is_wrong], evidence.truth[is_wrong]
    for_each = mistakes / (np.bincount(taken_for, minlength=n_classes) + 1)
    observed = np.bincount(truth, for_each[taken_for], n_classes)
    sizes = given + 1e-6
    for_each_size = for_each / (sizes.sum() - sizes)
    return observed + sizes * (for_each_size.sum() - for_each_size)


def _ratios(parts: np.ndarray, wholes: np.ndarray) -> Rates:
    return [part / whole if whole else None for part, whole in zip(parts.tolist(), wholes.tolist(), strict=True)]
