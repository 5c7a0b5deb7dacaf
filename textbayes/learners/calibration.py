"""Scores to probabilities, fitted on held-out scores.

Several views of a document are summed with one weight each. The sum is tempered, and each class gets a bias.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from textbayes.compiled import kernel
from textbayes.errors import TextBayesError, choose
from textbayes.labels import class_values
from textbayes.learners.holdout import Holdout
from textbayes.validation import require, require_array

IMPOSSIBLE = -1e30
"""The log probability of a class that can't occur. It is finite, so that sums and products with it stay numbers."""
POWERS = (0.0, 0.25, 0.5, 0.75)
_BIAS_PRECISION = 1.0
_MOST_BIASES = 200  # With more classes, each has too few held-out documents to improve on its prior.
_LARGEST_GUESS = 3.0  # The spread of the logits.
_UNTESTED_SCALE = 0.6
# A few documents can look like noise by chance. That must not silence the words and leave only the biases, so the
# guessed weights count as evidence of this strength.
_TRUST, _NO_TRUST = 2.0, 1e-3


@dataclass(frozen=True, eq=False)
class Calibration:
    """logits = temperature * scores + bias, with temperature = scale * (1 + var(scores) / knee^2)^(-power / 2).

    Naive Bayes counts correlated words as fresh evidence, so large scores overstate more than small ones;
    `power` bends them back. The temperature is one positive number a document, so explanations stay additive.
    """

    bias: np.ndarray
    scale: float = 1.0
    power: float = 0.0
    knee: float = 1.0

    def temperature(self, scores: np.ndarray) -> np.ndarray:
        return _temperature(np.ascontiguousarray(scores), self.scale, self.power, self.knee)

    def logits(self, scores: np.ndarray) -> np.ndarray:
        return self.temperature(scores)[:, None] * scores + self.bias

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.logits(scores))

    def shifted(self, change: np.ndarray) -> "Calibration":
        return replace(self, bias=self.bias + change)

    def validate(self) -> None:
        require_array(self.bias, np.float64, (None,))
        require(
            0 <= self.scale < 1e30 and 0 <= self.power <= 1 and 1e-30 < self.knee < 1e30, "a number is out of range"
        )


class Blend(NamedTuple):
    """`calibration` applies to the sum of the views times `weights`. `scores` is that sum for the held-out rows."""

    weights: np.ndarray
    calibration: Calibration
    scores: np.ndarray
    loss: float


def softmax(logits: np.ndarray) -> np.ndarray:
    """Each row as probabilities."""
    return _softmax(np.ascontiguousarray(logits, float))


def log_proportions(sizes: np.ndarray) -> np.ndarray:
    """log(sizes / their sum), or `IMPOSSIBLE` for an empty class."""
    return np.log(sizes / sizes.sum(), out=np.full(len(sizes), IMPOSSIBLE), where=sizes > 0)


def is_possible(log_prior: np.ndarray) -> np.ndarray:
    return log_prior > IMPOSSIBLE / 10


def class_prior(given: Any, classes: Sequence[Any], sizes: np.ndarray) -> np.ndarray:
    """The log class prior: from `sizes`, or `given` as "uniform", a mapping, or numbers in the order of `classes`."""
    if given is None:
        return log_proportions(sizes)
    if isinstance(given, str):
        given = choose({"uniform": np.ones(len(classes))}, given, "class prior")
    elif hasattr(given, "keys"):
        given = class_values(given, list(classes), "class_prior")
    prior = np.asarray(given, float)
    if prior.shape != (len(classes),) or not (np.isfinite(prior).all() and prior.min() >= 0 and prior.any()):
        raise TextBayesError(f"class_prior needs a share of 0 or more for each of the {len(classes)} classes.")
    return log_proportions(prior)


def calibrated(holdout: Holdout, views: Sequence[np.ndarray], prior: np.ndarray, guess: Sequence[float]) -> Blend:
    """`blend` the scores of the held-out rows, then move the biases from those rows' prior to the log class `prior`."""
    seen = held_out_prior(holdout)
    found = blend(views, holdout.truth, seen, guess, singleton_rate=holdout.singleton_rate)
    return found._replace(calibration=found.calibration.shifted(prior - np.where(is_possible(seen), seen, prior)))


def held_out_loss(holdout: Holdout, scores: np.ndarray) -> float:
    """How settings are compared: the log loss of the first held-out rows, once their `scores` are calibrated."""
    return blend([scores], holdout.truth[: len(scores)], held_out_prior(holdout), powers=[0.5]).loss


def held_out_prior(holdout: Holdout) -> np.ndarray:
    """The log prior among the labelled families, which is what calibration sees."""
    return log_proportions(holdout.class_families.astype(float))


def blend(
    views: Sequence[np.ndarray],
    labels: np.ndarray,
    prior: np.ndarray,
    guess: Sequence[float] | None = None,
    powers: Sequence[float] = POWERS,
    singleton_rate: float = 0.0,
) -> Blend:
    """Fit by log loss. Each view is held-out scores, documents by classes, and `prior` is the log class prior.

    `guess` is the weights to use with no evidence. The fewer the documents, the nearer the result stays to it and to
    `prior`. `singleton_rate` is the fraction of documents that couldn't be held out, for being the only one of their
    class. They count as errors.
    """
    weights = np.ones(len(views)) if guess is None else np.array(guess, float)
    if not len(labels) or singleton_rate >= 0.5:
        return Blend(weights, Calibration(prior, _UNTESTED_SCALE), np.tensordot(weights, views, 1), 0.0)
    stack = np.stack([view - view.mean(axis=1, keepdims=True) for view in views])
    bias, trust = prior, _NO_TRUST if guess is None else _TRUST
    if len(views) > 1:
        weights, bias, _ = _regress(stack, labels, prior, weights, bias, singleton_rate, trust)
    scores = np.tensordot(weights, stack, 1)
    knee = float(np.sqrt(np.mean(scores**2))) / 2 or 1.0
    best = None
    for power in powers:
        tempered = Calibration(prior, 1.0, power, knee).temperature(scores)[:, None] * scores
        (scale,), bias, loss = _regress(tempered[None], labels, prior, np.ones(1), bias, singleton_rate, trust)
        if best is not None and loss > best.loss - 1:
            break
        best = Blend(weights, Calibration(bias, float(scale), power, knee), scores, loss)
    assert best is not None
    return best


def _regress(
    views: np.ndarray,
    labels: np.ndarray,
    prior: np.ndarray,
    guess: np.ndarray,
    bias: np.ndarray,
    singleton_rate: float,
    trust: float,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Newton's method for softmax(sum_v w_v views_v + bias), on views scaled to unit spread.

    Targets are smoothed as by Platt (1999), with about two errors in all, so that separable scores give finite
    weights. A barrier keeps the weights positive: a difference of two views would magnify whatever held-out scores
    leak of the label, as they do in small classes and among documents that quote each other.
    """
    n_views, n, n_classes = views.shape
    spreads = np.sqrt(np.einsum("vdc,vdc->v", views, views) / (n * n_classes))
    live = spreads > 1e-12
    if not live.any():
        return guess, prior, float(-prior[labels].sum())
    views, spreads, n_views = views[live] / spreads[live, None, None], spreads[live], int(live.sum())
    smoothing = 2 / (n_classes * np.bincount(labels)[labels] + 4)
    smoothing += singleton_rate * (1 - 1 / n_classes - smoothing)
    targets = np.repeat((smoothing / (n_classes - 1))[:, None], n_classes, axis=1) * is_possible(prior)
    targets[np.arange(n), labels] = 1 - smoothing
    flat = views.reshape(n_views, -1)
    wanted = np.r_[flat @ targets.ravel(), targets.sum(axis=0)]
    # With the barrier, each weight has a gamma prior whose mode is its guess, within reason.
    mode = guess[live] * spreads
    mode *= min(1, _LARGEST_GUESS / mode.sum())
    barrier = trust / n_views
    centre = np.r_[np.zeros(n_views), prior]
    precision = np.r_[np.zeros(n_views), np.full(n_classes, _BIAS_PRECISION)]

    def evaluate(theta: np.ndarray) -> tuple[float, np.ndarray]:
        w = theta[:n_views]
        logits = (w @ flat).reshape(n, n_classes) + theta[n_views:]
        top = logits.max(axis=1, keepdims=True)
        odds = np.exp(logits - top, out=logits)
        totals = odds.sum(axis=1, keepdims=True)
        loss = np.log(totals).sum() + top.sum() - wanted @ theta + precision @ (theta - centre) ** 2 / 2
        return loss + barrier * (w / mode - np.log(w / mode) - 1).sum(), odds / totals

    theta = np.r_[mode, bias]
    loss, p = evaluate(theta)
    for _ in range(50):
        weighted = views * p
        means = weighted.sum(axis=2)
        gradient = np.r_[means.sum(axis=1), p.sum(axis=0)] - wanted + precision * (theta - centre)
        corner = weighted.reshape(n_views, -1) @ flat.T - means @ means.T
        gradient[:n_views] += barrier * (1 / mode - 1 / theta[:n_views])
        corner += np.diag(barrier / theta[:n_views] ** 2)
        hessian, step = corner, np.zeros(len(theta))
        if n_classes <= _MOST_BIASES:
            cross = weighted.sum(axis=1) - means @ p
            hessian = np.block([[corner, cross], [cross.T, np.diag(p.sum(axis=0)) - p.T @ p]])
        free = slice(len(hessian))
        step[free] = np.linalg.solve(hessian + np.diag(precision[free]), gradient[free])
        if step @ gradient < 1e-5 * max(loss, 1):
            break
        step /= max(1, (step[:n_views] / theta[:n_views]).max() / 0.9)  # Stop short of the barrier.
        for _ in range(30):
            new_loss, new_p = evaluate(theta - step)
            if new_loss < loss:
                break
            step /= 2
        else:
            break
        theta, loss, p = theta - step, new_loss, new_p
    weights = guess.copy()
    weights[live] = theta[:n_views] / spreads
    return weights, theta[n_views:], float(loss)


@kernel
def _temperature(scores: np.ndarray, scale: float, power: float, knee: float) -> np.ndarray:
    temperatures = np.empty(len(scores))
    for d in range(len(scores)):
        mean = variance = 0.0
        for score in scores[d]:
            mean += score / scores.shape[1]
        for score in scores[d]:
            variance += (score - mean) ** 2 / scores.shape[1]
        temperatures[d] = scale * (1 + variance / knee**2) ** (-power / 2) if power else scale
    return temperatures


@kernel
def _softmax(logits: np.ndarray) -> np.ndarray:
    probabilities = np.empty(logits.shape)
    for d in range(len(logits)):
        top, total = -np.inf, 0.0
        for logit in logits[d]:
            top = max(top, logit)
        for c in range(logits.shape[1]):
            probabilities[d, c] = np.exp(logits[d, c] - top)
            total += probabilities[d, c]
        for c in range(logits.shape[1]):
            probabilities[d, c] /= total
    return probabilities
