"""Central intervals of a Gaussian belief."""

from numbers import Real
from statistics import NormalDist

import numpy as np

from textbayes.errors import TextBayesError

LEVEL = 0.9
"""The probability of an interval, by default."""


def interval(mean: np.ndarray, std: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    """The bounds between which the value lies with probability `level`."""
    if not isinstance(level, Real) or not 0 < level < 1:
        raise TextBayesError(f"An interval's level lies between 0 and 1, and {level!r} doesn't. For 90%, give 0.9.")
    half_width = -NormalDist().inv_cdf((1 - level) / 2) * std
    return mean - half_width, mean + half_width
