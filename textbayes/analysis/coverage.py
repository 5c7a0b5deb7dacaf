"""A few documents that stand for many: greedy facility location."""

import numpy as np

_BLOCK = 32


def representatives(points: np.ndarray, needs: np.ndarray, taken: np.ndarray, count: int) -> np.ndarray:
    """Rows of `points`, best first, each adding the most to sum_d needs[d] * max_s likeness(d, s).

    s runs over the chosen points and those already `taken`. All have unit length. A point's gain only falls as others
    are chosen, so an old gain is a bound, and only those that might still be the best are worked out again.
    """
    wanted = np.flatnonzero(needs)
    voters, needs = points[wanted], needs[wanted].astype(np.float32)
    covered, gains = np.zeros(len(voters), np.float32), np.full(len(points), np.inf)
    for first in range(0, len(taken), _BLOCK):
        covered = np.maximum(covered, _likeness(taken[first : first + _BLOCK], voters).max(axis=0))
    chosen = np.empty(min(count, len(points)), np.int64)
    for place in range(len(chosen)):
        stale = gains > 0
        while stale[best := int(gains.argmax())]:
            block = np.flatnonzero(stale)
            if len(block) > _BLOCK:
                block = block[np.argpartition(-gains[block], _BLOCK)[:_BLOCK]]
            gains[block], stale[block] = np.maximum(_likeness(points[block], voters) - covered, 0) @ needs, False
        chosen[place], gains[best] = best, -np.inf
        covered = np.maximum(covered, _likeness(points[best], voters))
    return chosen


def _likeness(points: np.ndarray, voters: np.ndarray) -> np.ndarray:
    """The squared cosine, so that a few close neighbours count for more than many distant ones."""
    return np.maximum(points @ voters.T, 0) ** 2
