"""Drawing cases parents first, and likelihood weighting (Fung and Chang 1990; Shachter and Peot 1990)."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.logspace import log, log_sum_exp
from textbayes.messages import note
from textbayes.network import findings, graph
from textbayes.network.discrete_model import DiscreteModel
from textbayes.network.posteriors import Marginals, WeightedEstimate

_CELLS_A_DRAW = 2**22
_FEW_SAMPLES = 100


def draw(
    model: DiscreteModel,
    count: int,
    rng: np.random.Generator,
    order: Iterable[int],
    likelihood: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """States of shape (variables, count) for the variables in `order`, and the log weight of each case.

    A variable is drawn in proportion to P(x | parents) likelihood(x), and the sum of these joins the weight.
    """
    codes = np.zeros((len(model.sizes), count), dtype=np.int32)
    log_weights = np.zeros(count)
    for v in order:
        given = model.parent_numbers[v]
        parent_states = tuple(codes[list(given)])
        rows = np.ravel_multi_index(parent_states, model.shape(given)) if given else np.zeros(count, int)
        table = model.cpts[v].reshape(-1, model.sizes[v])
        if likelihood is not None:
            table = table * likelihood[model.spans[v]]
        bounds = table.cumsum(axis=1)
        totals = bounds[:, -1].take(rows)
        point = (1 - rng.random(count)) * totals  # In (0, total], so a state of probability 0 is never drawn.
        for bound in bounds.T[:-1]:
            codes[v] += bound.take(rows) < point
        if likelihood is not None:
            log_weights += log(bounds[:, -1]).take(rows)
    return codes, log_weights


def draw_in_batches(
    model: DiscreteModel, count: int, seed: int | None, order: Sequence[int], likelihood: np.ndarray | None = None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """`draw`, in batches of bounded size."""
    rng, step = np.random.default_rng(seed), max(256, _CELLS_A_DRAW // len(model.sizes))
    return (draw(model, min(step, count - start), rng, order, likelihood) for start in range(0, count, step))


def likelihood_weighting(
    model: DiscreteModel, likelihoods: np.ndarray, targets: Sequence[int], samples: int, seed: int | None
) -> WeightedEstimate:
    relevant = graph.reachable(model.parent_numbers, [*targets, *findings.with_evidence(model, likelihoods)])
    order = [v for v in model.order if v in relevant]
    log_sums = np.full(likelihoods.shape[1], -np.inf)
    log_total = log_squares = -np.inf
    for codes, log_weights in draw_in_batches(model, samples, seed, order, likelihoods[0]):
        if (peak := log_weights.max()) == -np.inf:
            continue
        weights = np.exp(log_weights - peak)
        for v in targets:
            sums = np.bincount(codes[v], weights, model.sizes[v])
            log_sums[model.spans[v]] = np.logaddexp(log_sums[model.spans[v]], peak + log(sums))
        log_total = np.logaddexp(log_total, log_sum_exp(log_weights, 0))
        log_squares = np.logaddexp(log_squares, log_sum_exp(2 * log_weights, 0))
    if log_total == -np.inf:
        described = findings.describe(model, likelihoods[0], findings.with_evidence(model, likelihoods))
        raise TextBayesError(
            f"None of {samples:,} samples agrees with the evidence ({described}): its probability is 0 or very small. "
            "Check it, or use Gibbs sampling."
        )
    effective = float(np.exp(2 * log_total - log_squares))
    if effective < _FEW_SAMPLES:
        note(f"The weighted samples are worth only {effective:.0f} plain ones. Draw more, or use Gibbs sampling.")
    marginals = Marginals(model.by_name(np.exp(np.minimum(log_sums - log_total, 0)), targets))
    return WeightedEstimate(marginals, effective, float(log_total - np.log(samples)))
