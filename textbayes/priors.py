"""Conjugate priors for counts: the Dirichlet, and the Beta as its two-state case.

Every learner smooths through this module. States lie along the last axis; leading axes hold separate distributions.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from textbayes.errors import TextBayesError, choose

NAMED = {"uniform": 1.0, "jeffreys": 0.5}
"""Pseudo-counts a state. The uniform prior is the Dirichlet of maximum entropy."""


def pseudo_counts(prior: str | ArrayLike) -> np.ndarray:
    """The pseudo-counts that `prior` stands for: a name in `NAMED`, a number, or an array of them."""
    alpha = np.asarray(choose(NAMED, prior, "prior") if isinstance(prior, str) else prior, dtype=float)
    if not (np.isfinite(alpha) & (alpha >= 0)).all():
        raise TextBayesError("Pseudo-counts must be finite and not negative.")
    return alpha


def posterior_mean(counts: ArrayLike, prior: str | ArrayLike) -> np.ndarray:
    """theta_k = (n_k + alpha_k) / sum_j (n_j + alpha_j). With no counts and no pseudo-counts it is uniform."""
    alpha = np.asarray(counts, dtype=float) + pseudo_counts(prior)
    total = alpha.sum(axis=-1, keepdims=True)
    return np.divide(alpha, total, out=np.full(alpha.shape, 1 / max(alpha.shape[-1], 1)), where=total > 0)


def log_evidence(counts: ArrayLike, prior: str | ArrayLike) -> np.ndarray:
    """log P(a sequence with these counts) = log B(alpha + n) - log B(alpha), with theta integrated out."""
    from scipy.special import gammaln

    n = np.asarray(counts, dtype=float)
    alpha = np.broadcast_to(pseudo_counts(prior), n.shape)
    strength = alpha.sum(axis=-1)
    return gammaln(strength) - gammaln(strength + n.sum(axis=-1)) + (gammaln(alpha + n) - gammaln(alpha)).sum(axis=-1)


def best_strength(counts: ArrayLike, mean: ArrayLike | None = None) -> float:
    """The strength s that maximises the evidence of all rows of `counts` under Dirichlet(s * mean).

    `mean` is uniform unless given. Rows that are all alike ask for an infinite strength, so s stays in [1e-3, 1e6].
    """
    from scipy.optimize import minimize_scalar

    n = np.asarray(counts, dtype=float)
    centre = 1 / n.shape[-1] if mean is None else np.asarray(mean, dtype=float)
    found = minimize_scalar(
        lambda log_s: -log_evidence(n, np.exp(log_s) * centre).sum(), bounds=np.log([1e-3, 1e6]), method="bounded"
    )
    return float(np.exp(found.x))


@dataclass(frozen=True, eq=False)
class Dirichlet:
    """A belief about the probabilities of several states.

    Parameters
    ----------
    alpha : array-like of shape (..., n_states)
        A positive pseudo-count for each state. Leading axes hold separate distributions.

    Attributes
    ----------
    alpha : ndarray of shape (..., n_states)
        The pseudo-counts.
    mean : ndarray of shape (..., n_states)
        The expected probability of each state.

    Examples
    --------
    >>> import textbayes as tb
    >>> belief = tb.Dirichlet.uniform(3).update([5, 2, 0])
    >>> belief.mean.tolist()
    [0.6, 0.3, 0.1]
    """

    alpha: np.ndarray

    def __post_init__(self) -> None:
        object.__setattr__(self, "alpha", pseudo_counts(self.alpha))
        if self.alpha.ndim == 0 or not (self.alpha > 0).all():
            raise TextBayesError("A Dirichlet needs one positive pseudo-count for each state.")

    @classmethod
    def uniform(cls, states: int = 2) -> Self:
        """Return the uniform prior.

        Parameters
        ----------
        states : int, default=2
            The number of states.

        Returns
        -------
        Dirichlet
            It has a pseudo-count of 1 for each state.
        """
        return cls(np.full(states, NAMED["uniform"]))

    @classmethod
    def jeffreys(cls, states: int = 2) -> Self:
        """Return Jeffreys' prior.

        Parameters
        ----------
        states : int, default=2
            The number of states.

        Returns
        -------
        Dirichlet
            It has a pseudo-count of 1/2 for each state.
        """
        return cls(np.full(states, NAMED["jeffreys"]))

    @classmethod
    def from_data(cls, counts: ArrayLike) -> Self:
        """Estimate a prior from several sets of counts, by empirical Bayes.

        Parameters
        ----------
        counts : array-like of shape (n_sets, n_states)
            How often each state occurred in each set.

        Returns
        -------
        Dirichlet
            It is centred on the pooled counts, with the strength that maximises their marginal likelihood.
        """
        rows = np.atleast_2d(pseudo_counts(counts))
        mean = posterior_mean(rows.sum(axis=0), "jeffreys")
        return cls(best_strength(rows, mean) * mean)

    def update(self, counts: ArrayLike) -> Self:
        """Return the posterior after some observations.

        Parameters
        ----------
        counts : array-like of shape (..., n_states)
            How often each state was seen.

        Returns
        -------
        Dirichlet
            A new distribution of the same class.
        """
        seen = pseudo_counts(counts)
        if seen.shape[-1:] != self.alpha.shape[-1:]:
            raise TextBayesError(f"Give one count for each of the {self.alpha.shape[-1]} states.")
        return type(self)(self.alpha + seen)

    @property
    def mean(self) -> np.ndarray:
        """The expected probability of each state."""
        return posterior_mean(0, self.alpha)

    def interval(self, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """Return the equal-tailed credible interval of each state's probability.

        Parameters
        ----------
        level : float, default=0.95
            The probability that an interval holds the value.

        Returns
        -------
        low, high : ndarray of shape (..., n_states)
            The bounds.
        """
        from scipy.special import betaincinv

        rest = self.alpha.sum(axis=-1, keepdims=True) - self.alpha
        return betaincinv(self.alpha, rest, (1 - level) / 2), betaincinv(self.alpha, rest, (1 + level) / 2)

    def sample(self, rng: np.random.Generator) -> np.ndarray:
        """Draw the states' probabilities once.

        Parameters
        ----------
        rng : numpy.random.Generator
            The source of randomness.

        Returns
        -------
        ndarray of shape (..., n_states)
            Probabilities that sum to 1.
        """
        return posterior_mean(rng.standard_gamma(self.alpha), 0)


class Beta(Dirichlet):
    """A belief about one rate: a Dirichlet over success and failure.

    Parameters
    ----------
    alpha : array-like of shape (..., 2)
        The positive pseudo-counts of successes and of failures.

    Attributes
    ----------
    alpha : ndarray of shape (..., 2)
        The pseudo-counts.
    mean : ndarray of shape (..., 2)
        The expected rates of success and of failure.

    Examples
    --------
    >>> import textbayes as tb
    >>> belief = tb.Beta.uniform().update([7, 1])
    >>> belief.mean.tolist()
    [0.8, 0.2]
    >>> low, high = belief.interval(0.95)
    >>> print(f"{low[0]:.2f} to {high[0]:.2f}")
    0.52 to 0.97
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.alpha.shape[-1] != 2:
            raise TextBayesError("A Beta has two pseudo-counts: successes and failures.")


def rate_interval(successes: float, trials: float, level: float = 0.95) -> tuple[float, float]:
    """Wilson's interval of a rate. It is close to the Jeffreys one, and spares commands the import of scipy."""
    z, failures = NormalDist().inv_cdf((1 + level) / 2), max(trials - successes, 0)
    centre = (successes + z**2 / 2) / (trials + z**2)
    half = z * (successes * failures / (trials or 1) + z**2 / 4) ** 0.5 / (trials + z**2)
    return float(centre - half) if successes > 0 else 0.0, float(centre + half) if failures else 1.0
