"""The directions in which vectors vary most. Along them the features are uncorrelated, which speeds up every solver."""

import numpy as np

_LEAST_VARIANCE = 1e-5  # As a fraction of the largest. Below it lies the rounding error of float32.


def principal_axes(vectors: np.ndarray, scales: np.ndarray, most: int) -> np.ndarray:
    """A matrix that multiplies each column of `vectors` by its scale, and then projects on `most` principal axes.

    The vectors must be centred. Where they span fewer dimensions than `most`, there are fewer axes.
    """
    if len(vectors) < vectors.shape[1]:
        _, roots, axes = np.linalg.svd(vectors * scales, full_matrices=False)
        variances, axes = roots**2, axes.T
    else:
        variances, axes = np.linalg.eigh((vectors.T @ vectors) * np.outer(scales, scales))
        variances, axes = variances[::-1], axes[:, ::-1]
    count = np.count_nonzero(variances > _LEAST_VARIANCE * variances[0])
    return (scales[:, None] * axes[:, : np.clip(count, 1, most)]).astype(np.float32)
