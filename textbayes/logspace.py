"""Arithmetic on the logarithms of probabilities. scipy has some of it, but takes longer to import than to run."""

import numpy as np


def log(values: np.ndarray) -> np.ndarray:
    """The natural logarithm, which is minus infinity at 0 without a warning."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def log_sum_exp(logs: np.ndarray, axis: int | tuple[int, ...] = -1) -> np.ndarray:
    """log sum exp(logs) along `axis`, which is minus infinity for a sum of zeros."""
    peak = logs.max(axis=axis, keepdims=True)
    peak[peak == -np.inf] = 0
    return log(np.exp(logs - peak).sum(axis=axis)) + peak.squeeze(axis)


def log_divide(logs: np.ndarray, divisors: np.ndarray) -> np.ndarray:
    """logs - divisors, with 0 / 0 = 0."""
    return logs - np.where(divisors == -np.inf, 0, divisors)
