"""The penalty and the noise that maximise the evidence (MacKay 1992, "Bayesian interpolation").

With e the eigenvalues of AA', b the targets' coordinates along its eigenvectors and m the degrees of freedom,

    -2 log evidence = m log(noise) + sum log(1 + e / lam) + Q / noise + constant,   Q = sum b^2 lam / (e + lam).

One decomposition therefore gives the evidence of every penalty. The search is global, as there can be several peaks.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

EPSILON = float(np.finfo(float).eps)


def above_rounding(s: np.ndarray, size: int) -> np.ndarray:
    """Which of the falling singular values `s` are more than rounding error. `size` is the matrix's longer side."""
    return s > s[0] * EPSILON * max(size, 64)


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Positive eigenvalues of AA', each with how often it occurs and how much of the squared targets lies along it.

    `residual` is the rest of the squared targets, which no weights can fit.
    """

    values: np.ndarray
    counts: np.ndarray
    squares: np.ndarray
    residual: float

    @classmethod
    def exact(cls, values: np.ndarray, vectors: np.ndarray, targets: np.ndarray) -> Self:
        along = targets @ vectors
        return cls(values, np.ones(len(values)), along**2, float(np.square(targets - vectors @ along).sum()))

    def parameters(self, lam: float) -> float:
        """The effective number of weights that the data determine: gamma = sum e / (e + lam)."""
        return float(self.counts @ (self.values / (self.values + lam)))

    def misfit(self, lam: float) -> float:
        """Q: the squared residuals plus lam |w|^2, at the best weights."""
        return self.residual + float(self.squares @ (lam / (self.values + lam)))

    def squared_residuals(self, lam: float) -> float:
        return self.residual + float(self.squares @ (lam / (self.values + lam)) ** 2)


@dataclass(frozen=True)
class Variances:
    """What is known beforehand of the prior variance, the noise variance and their ratio. None is to be estimated.

    A penalty of 0 is a flat prior. A penalty that is searched for stays at or above `least_penalty`.
    """

    prior: float | None = None
    noise: float | None = None
    penalty: float | None = None
    least_penalty: float = 0.0

    @property
    def fixed_penalty(self) -> float | None:
        return self.noise / self.prior if self.prior and self.noise else self.penalty

    def best_noise(self, spectrum: Spectrum, freedom: float, lam: float) -> float:
        """The noise variance that goes with `lam`. It is infinite when no degree of freedom is left to measure it."""
        if self.noise:
            return self.noise
        if self.prior:
            return self.prior * lam
        if lam == 0:
            freedom -= spectrum.counts.sum()
        return spectrum.misfit(lam) / freedom if freedom > 0 else np.inf

    def best_penalty(self, spectrum: Spectrum, freedom: float) -> float:
        if self.fixed_penalty is not None:
            return self.fixed_penalty
        total_squares = spectrum.residual + spectrum.squares.sum()
        values = spectrum.values if len(spectrum.values) else np.ones(1)
        low, high = values.min() * 1e-10, values.max() * 1e6
        if total_squares == 0 or freedom <= 0 or not (len(spectrum.values) or self.prior):
            # Nothing varies, so the free variance is as small as the search allows.
            return max(low if self.prior else high, self.least_penalty)
        if self.prior:
            guess = total_squares / freedom / self.prior
            low, high = min(low, guess * 1e-10), max(high, guess * 10)
        elif self.noise:
            low = min(low, values.min() * self.noise / total_squares)
        low = max(low, self.least_penalty)
        return self._peak(spectrum, freedom, low, max(high, low))

    def _peak(self, spectrum: Spectrum, freedom: float, low: float, high: float) -> float:
        """The best point of a grid, then bisection on the slope, which finds all the digits where values find half."""

        def cost(lam: float) -> float:
            noise = self.best_noise(spectrum, freedom, lam)
            log_determinant = spectrum.counts @ np.log1p(spectrum.values / lam)
            return float(freedom * np.log(noise) + log_determinant + spectrum.misfit(lam) / noise)

        def slope(lam: float) -> float:
            noise = self.best_noise(spectrum, freedom, lam)
            if self.prior:
                return freedom - spectrum.parameters(lam) - spectrum.squared_residuals(lam) / noise
            shrunk = lam / (spectrum.values + lam)
            penalty_term = spectrum.squares @ (shrunk * spectrum.values / (spectrum.values + lam))
            return float(penalty_term / noise - spectrum.parameters(lam))

        grid = np.geomspace(low, high, 2 + int(2 * (np.log(high) - np.log(low))))
        best = int(np.argmin([cost(lam) for lam in grid]))
        low, high = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
        for _ in range(52):
            middle = (low + high) / 2
            low, high = (low, middle) if slope(middle) > 0 else (middle, high)
        return float(low)
