"""How far to trust each of several models, given a handful of held-out documents."""

from itertools import product
from typing import NamedTuple

import numpy as np

from textbayes.learners.calibration import softmax
from textbayes.learners.em.settings import DEFAULTS, EMSettings

_STEPS = 6
_SCALES = np.geomspace(0.04, 2.4, 45)
_MOST_SCORES = 60_000


class Trust(NamedTuple):
    """The models' logits are mixed in these proportions, and multiplied by `scale`."""

    mix: np.ndarray
    scale: float


def importance(labels: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Weights that make these documents stand for a pool with classes of these `sizes`.

    They add up to the number of documents that they are worth (Kish's effective sample size).
    """
    weights = (sizes / np.maximum(np.bincount(labels, minlength=len(sizes)), 1))[labels]
    return weights * weights.sum() / (weights @ weights) if len(labels) else weights


def weigh(
    held_out: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    guess: np.ndarray,
    usual_scale: float,
    settings: EMSettings = DEFAULTS,
) -> Trust:
    """The posterior mean of the mix and scale, on a grid. `held_out` is logits: models by documents by classes.

    The mix has a Dirichlet prior around `guess`, and the scale a log-normal one around `usual_scale`. A best fit would
    follow every accident of ten documents; the mean moves only as far as they can support.
    """
    kept = slice(max(_MOST_SCORES // held_out.shape[2], 500))
    held_out, labels, weights = held_out[:, kept].astype(np.float32), labels[kept], weights[kept]
    # The labels are smoothed by one more document of any class, since a few right answers don't justify certainty.
    smoothing = 1 / (weights.sum() + 2)
    mixes = np.array([mix for mix in product(range(_STEPS + 1), repeat=len(guess)) if sum(mix) == _STEPS]) / _STEPS

    def log_posterior(mix: np.ndarray, scales: np.ndarray) -> np.ndarray:
        logits = np.tensordot(mix.astype(np.float32), held_out, 1)
        logits -= logits.max(axis=1, keepdims=True)
        right = weights @ ((1 - smoothing) * logits[np.arange(len(labels)), labels] + smoothing * logits.mean(axis=1))
        totals = [weights @ np.log(np.einsum("dc->d", np.exp(scale * logits))) for scale in scales.tolist()]
        prior = np.log(mix + 0.5 / _STEPS) @ (settings.mix_concentration * guess / guess.sum() - 1)
        return scales * right - totals + prior - (np.log(scales / usual_scale) / settings.scale_deviation) ** 2 / 2

    posterior = softmax(np.ravel([log_posterior(mix, _SCALES[::4]) for mix in mixes])[None])
    mix = posterior.reshape(len(mixes), -1).sum(axis=1) @ mixes
    return Trust(mix, float(np.exp(softmax(log_posterior(mix, _SCALES)[None])[0] @ np.log(_SCALES))))


def correction(
    logits: np.ndarray, labels: np.ndarray, weights: np.ndarray, precision: float = DEFAULTS.bias_precision
) -> np.ndarray:
    """The most probable change to the bias of each class among `labels`, under a normal prior around no change."""
    tested, labels = np.unique(labels, return_inverse=True)
    wanted, step, change = np.bincount(labels, weights), np.zeros(len(tested)), np.zeros(logits.shape[1])
    for _ in range(15):
        p = softmax(logits[:, tested] + step)
        step += 0.5 * (wanted - weights @ p - precision * step) / (weights @ (p - p * p) + precision)
    change[tested] = step
    return change
