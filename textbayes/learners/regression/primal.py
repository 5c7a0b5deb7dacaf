"""The primal form, for more rows than features: a QR factorisation, which never squares the condition number."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import linalg

from textbayes.learners.regression.covariance import Covariance, Factored
from textbayes.learners.regression.marginal_likelihood import Spectrum, Variances, above_rounding
from textbayes.learners.regression.observations import Observations, blocks


@dataclass(frozen=True, eq=False)
class TriangularSummary:
    """The sufficient statistics of some rows: their count, their means, and R in [A, targets] = QR."""

    R: np.ndarray
    count: float
    means: np.ndarray
    intercept: bool

    @classmethod
    def of(cls, data: Observations) -> Self:
        size = data.shape[1] + 1
        return cls(np.zeros((size, size)), 0.0, np.zeros(size), data.intercept).joined(data)

    @property
    def centre(self) -> np.ndarray:
        return self.means[:-1]

    @property
    def target_mean(self) -> float:
        return float(self.means[-1])

    def joined(self, more: Observations) -> Self:
        """With `more` folded in, a block at a time. One extra row carries the gap between the two parts' means."""
        R, count, means = self.R, self.count, self.means
        for rows in blocks(*more.shape, at_least=1024):
            part = more.densified(rows)
            gap = np.r_[part.centre, part.target_mean] - means
            fraction = part.count / (count + part.count)
            new_rows = np.c_[part.centred(), part.targets]
            R = _folded(R, np.vstack([new_rows, np.sqrt(count * fraction) * gap]))
            count += part.count
            means = means + fraction * gap
        return type(self)(R, count, means, self.intercept)


def _folded(R: np.ndarray, rows: np.ndarray, triangular: int = 0) -> np.ndarray:
    """The triangle of R stacked on `rows`, of which the last `triangular` are upper triangular themselves."""
    return linalg.lapack.dtpqrt(triangular, min(32, len(R)), R, rows)[0]


class Primal:
    def __init__(self, triangle: TriangularSummary, known: Variances) -> None:
        self._triangle, self._known = triangle, known
        self._R, self._targets = triangle.R[:-1, :-1], triangle.R[:, -1]

    @cached_property
    def _lengths(self) -> np.ndarray:
        lengths = np.linalg.norm(self._R, axis=0)
        return np.where(lengths > 0, lengths, 1.0)

    @cached_property
    def _svd(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Under a flat prior the columns' units mean nothing, so rank is judged with columns of length 1."""
        U, s, Vt = linalg.svd(self._R / self._lengths if self._known.penalty == 0 else self._R)
        kept = above_rounding(s, len(s))
        return U[:, kept], s[kept], Vt[kept].T

    @cached_property
    def spectrum(self) -> Spectrum:
        U, s, _ = self._svd
        return Spectrum.exact(s**2, np.vstack([U, np.zeros(len(s))]), self._targets)

    def solve(self, lam: float) -> tuple[np.ndarray, Covariance]:
        features = len(self._R)
        if lam == 0 and len(self._svd[1]) < features:
            return self._shortest()
        T = _folded(self._triangle.R, np.sqrt(lam) * np.eye(features, features + 1), features)
        factor = linalg.solve_triangular(T[:-1, :-1], np.eye(features))
        return linalg.solve_triangular(T[:-1, :-1], T[:-1, -1]), Factored(factor)

    def _shortest(self) -> tuple[np.ndarray, Covariance]:
        """Collinear columns leave many least-squares solutions. This is the shortest, as the pseudo-inverse gives."""
        U, s, V = self._svd
        span = np.linalg.qr(V * self._lengths[:, None])[0]
        factor = span @ (span.T @ (V / s / self._lengths[:, None]))
        return factor @ (self._targets[:-1] @ U), Factored(factor)
