"""EM for naive Bayes as published by Nigam, McCallum, Thrun and Mitchell (2000), "Text classification from labeled and
unlabeled documents using EM": basic EM, EM-lambda, and several mixture components a class.

With r_dj the responsibility of component j for document d, and L_d its weight (lambda if it is unlabelled):

    theta_wj = (alpha + sum_d L_d r_dj x_dw) / (alpha |V| + sum_w sum_d L_d r_dj x_dw)
    pi_j     = (beta + sum_d L_d r_dj) / (beta |J| + sum_d L_d)
    r_dj     = pi_j prod_w theta_wj^x_dw, normalised; for a labelled document, over its own class's components only

The paper has alpha = beta = 1.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from textbayes.learners.calibration import softmax
from textbayes.learners.weights import WeightTable
from textbayes.logspace import log_sum_exp
from textbayes.sparse import Rows
from textbayes.validation import require, require_array

LAMBDAS = (0.0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
MOST_ROUNDS = 100
_SETTLED = 0.05  # The paper's limit on a round's gain in log posterior.


class Estimate(NamedTuple):
    """The parameters after an M step, as sums with their pseudo-counts, and the responsibilities behind them."""

    counts: np.ndarray
    sizes: np.ndarray
    responsibilities: np.ndarray
    log_posterior: float

    @property
    def log_theta(self) -> np.ndarray:
        return np.log(self.counts / self.counts.sum(axis=0))

    @property
    def log_pi(self) -> np.ndarray:
        return np.log(self.sizes / self.sizes.sum())


@dataclass(frozen=True, eq=False)
class NigamEM:
    """A problem: rows of `values` with class numbers (-1 for unlabelled). Component j is of class j // `components`."""

    values: Rows
    labels: np.ndarray
    weights: np.ndarray
    n_classes: int
    components: int = 1
    alpha: float = 1.0
    beta: float = 1.0

    def rounds(self, unlabelled_weight: float) -> Iterator[Estimate]:
        """Naive Bayes on the labelled documents, and then the estimate after each round of EM, without end."""
        x, labelled = self.values.csr(), self.labels >= 0
        responsibilities = (
            self._allowed * labelled[:, None] * (1 - np.random.default_rng(0).random(self._allowed.shape))
        )
        responsibilities[labelled] *= self.weights[labelled, None] / responsibilities[labelled].sum(
            axis=1, keepdims=True
        )
        while True:
            estimate = Estimate(
                x.T @ responsibilities + self.alpha, responsibilities.sum(axis=0) + self.beta, responsibilities, 0.0
            )
            log_theta, log_pi = estimate.log_theta, estimate.log_pi
            responsibilities, log_likelihood = self.expect(log_theta, log_pi, unlabelled_weight)
            yield estimate._replace(log_posterior=self.log_prior(log_theta, log_pi) + log_likelihood)

    def expect(self, log_theta: np.ndarray, log_pi: np.ndarray, unlabelled_weight: float) -> tuple[np.ndarray, float]:
        """The E step: L_d r_dj, and the log likelihood."""
        weights = self.weights * np.where(self.labels >= 0, 1, unlabelled_weight)
        joint = np.where(self._allowed, self.values.csr() @ log_theta + log_pi, -np.inf)
        return softmax(joint) * weights[:, None], float(weights @ log_sum_exp(joint))

    def log_prior(self, log_theta: np.ndarray, log_pi: np.ndarray) -> float:
        return float(self.alpha * log_theta.sum() + self.beta * log_pi.sum())

    def fit(self, unlabelled_weight: float, most_rounds: int = MOST_ROUNDS) -> tuple[Estimate, int]:
        return settled(self.rounds(unlabelled_weight), most_rounds)

    def left_out(self, estimate: Estimate, rows: np.ndarray) -> np.ndarray:
        """log P(c, d) for these rows, each with its own counts taken out of `estimate`.

        As in the paper, EM isn't rerun, so a label lives on in the documents that it drew to its class.
        """
        values, own = self.values.take(rows), estimate.responsibilities[rows]
        lengths, totals = values.row_sums(), estimate.counts.sum(axis=0)
        joint = np.log(np.maximum(estimate.sizes - own, self.beta))
        for j, counts in enumerate(estimate.counts.T):
            rest = np.maximum(counts.take(values.indices) - values.spread(own[:, j]) * values.values, self.alpha)
            joint[:, j] += values.with_values(values.values * np.log(rest)).row_sums()
            joint[:, j] -= lengths * np.log(np.maximum(totals[j] - own[:, j] * lengths, self.alpha))
        return log_sum_exp(joint.reshape(len(rows), self.n_classes, self.components))

    def held_out(self, folds: np.ndarray, rows: np.ndarray, unlabelled_weight: float, most_rounds: int) -> np.ndarray:
        """log P(c, d) for these labelled rows, each from a fit without its fold."""
        scores = np.zeros((len(rows), self.n_classes))
        for fold in np.unique(folds[rows]):
            estimate, _ = replace(self, weights=self.weights * (folds != fold)).fit(unlabelled_weight, most_rounds)
            scores[folds[rows] == fold] = self.left_out(estimate, rows[folds[rows] == fold])
        return scores

    def best_lambda(self, most_rounds: int = MOST_ROUNDS) -> float:
        """The weight of unlabelled documents with the best leave-one-out accuracy; the largest of equals."""
        rows = np.flatnonzero(self.labels >= 0)

        def accuracy(weight: float) -> float:
            answers = self.left_out(self.fit(weight, most_rounds)[0], rows).argmax(axis=1)
            return float(self.weights[rows] @ (answers == self.labels[rows]))

        return max(reversed(LAMBDAS), key=accuracy)

    @cached_property
    def _allowed(self) -> np.ndarray:
        """Documents by components."""
        return (self.labels[:, None] == np.arange(self.n_classes).repeat(self.components)) | (self.labels[:, None] < 0)


def settled(rounds: Iterator[Estimate], most_rounds: int) -> tuple[Estimate, int]:
    """The estimate once the log posterior has settled, and the number of rounds that took."""
    estimate, taken = next(rounds), 0
    for following in islice(rounds, most_rounds):
        gain, estimate, taken = following.log_posterior - estimate.log_posterior, following, taken + 1
        if gain < _SETTLED:
            break
    return estimate, taken


@dataclass(frozen=True, eq=False)
class MixtureView:
    """Class scores log sum_j pi_j P(d | j) over each class's components. `table` scores the components.

    If `length` isn't 0, every document's counts are scaled to add up to it.
    """

    table: WeightTable
    components: int
    length: float

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.table.cells), self.table.cells.width // self.components

    def scores(self, counts: Rows) -> np.ndarray:
        return log_sum_exp(self._joint(of_length(counts, self.length)))

    def contributions(self, counts: Rows, direction: np.ndarray) -> np.ndarray:
        """Words weigh as they do under the components' posterior; what that leaves over is shared by their counts."""
        values = of_length(counts, self.length)
        joint, empty = self._joint(values), log_sum_exp(self.table.offset.reshape(-1, self.components))
        scores = log_sum_exp(joint)
        within = np.exp(joint - scores[:, :, None]) * np.asarray(direction)[..., None]
        parts = self.table.contributions(values, within.reshape(len(values), -1))
        rest = ((scores - empty) * direction).sum(axis=1) - values.with_values(parts).row_sums()
        return parts + values.spread(rest) * of_length(values, 1).values

    def validate(self) -> None:
        require(self.components >= 1 and not self.table.cells.width % self.components, "the components are uneven")
        require_array(np.array([self.length], float), np.float64, (1,))

    def _joint(self, values: Rows) -> np.ndarray:
        return self.table.scores(values).reshape(len(values), self.shape[1], self.components)


def of_length(counts: Rows, length: float) -> Rows:
    """Each row scaled to add up to `length`, or left as it is if that is 0."""
    return counts.with_values(counts.values * length / counts.spread(counts.row_sums())) if length else counts
