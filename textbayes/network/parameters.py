"""Tables from data, for given arcs. Each method gives posterior means under Dirichlet priors.

EM and Gibbs sampling take cells to be missing at random: whether one is empty does not depend on its own value.
Only they load compiled code.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.logspace import log
from textbayes.messages import note, progress
from textbayes.network import findings
from textbayes.network.cases import count
from textbayes.network.discrete_model import DiscreteModel
from textbayes.network.factors import project
from textbayes.network.junction import JunctionTree
from textbayes.priors import Dirichlet, posterior_mean, pseudo_counts

Tables = list[np.ndarray]

_EM_STEPS, _EM_TOLERANCE = 500, 1e-7
"""EM stops when a step gains less than the tolerance, in nats a case."""
_WARM_UP, _DRAWS = 100, 300
_CELLS_A_PART = 2**21


def priors_for(model: DiscreteModel, prior: Any) -> Tables:
    """The pseudo-count of every cell. A mapping gives them by variable, and those it leaves out get one a cell."""
    if not isinstance(prior, Mapping):
        prior = dict.fromkeys(model.variables, prior)
    alphas = [np.ones(cpt.shape) for cpt in model.cpts]
    for variable, given in prior.items():
        alpha, shape = pseudo_counts(given), alphas[model.number(variable)].shape
        if alpha.shape != shape[len(shape) - alpha.ndim :]:
            raise TextBayesError(f"The prior of {variable!r} has the shape {alpha.shape}, but its table has {shape}.")
        alphas[model.number(variable)][...] = alpha
    return alphas


def family_counts(model: DiscreteModel, codes: np.ndarray) -> Tables:
    """For each table, the counts of the cases that have all its variables."""
    codes = np.ascontiguousarray(codes)
    return [count(codes, family, model.shape(family)) for family in model.families]


def fit_tables(model: DiscreteModel, codes: np.ndarray, alphas: Tables, method: "Method", seed: int | None) -> Tables:
    """Complete cases are only counted. Their counts join the prior, from which `method` fits the other cases."""
    incomplete = (codes == findings.MISSING).any(axis=0)
    prior_counts = list(map(np.add, alphas, family_counts(model, codes[:, ~incomplete])))
    if not incomplete.any():
        return [posterior_mean(counts, 0) for counts in prior_counts]
    rng = np.random.default_rng(seed)
    cases = np.ascontiguousarray(codes[:, incomplete].T)
    return method(model, cases, prior_counts, _initial_tables(model, codes, rng), rng)


def _initial_tables(model: DiscreteModel, codes: np.ndarray, rng: np.random.Generator) -> Tables:
    """Positive tables from the cells that are there. Where there are none, the network's own table decides.

    A uniform one gives way to a random one, as a hidden variable would never learn to tell its states apart.
    """
    guesses = [cpt if np.ptp(cpt) else Dirichlet(np.ones(cpt.shape)).sample(rng) for cpt in model.cpts]
    return [posterior_mean(n, guess + 0.01) for n, guess in zip(family_counts(model, codes), guesses, strict=True)]


def _drop(
    model: DiscreteModel, cases: np.ndarray, prior_counts: Tables, tables: Tables, rng: np.random.Generator
) -> Tables:
    note(f"Left out {len(cases):,} rows with empty cells.")
    return [posterior_mean(counts, 0) for counts in prior_counts]


def _em(
    model: DiscreteModel, cases: np.ndarray, prior_counts: Tables, tables: Tables, rng: np.random.Generator
) -> Tables:
    """Lauritzen (1995): add each incomplete case's posterior over each family to the counts, and repeat.

    Each step raises sum_cases log P(case) + sum_cells prior_counts * log theta.
    """
    from textbayes.network.propagation import Propagator

    tree = JunctionTree(model, model.families, tables)
    propagator = Propagator(tree)
    tolerance, best = _EM_TOLERANCE * len(cases), -np.inf
    cases, repeats = np.unique(cases, axis=0, return_counts=True)
    parts = np.array_split(np.arange(len(cases)), 1 + len(cases) * len(model.owners) // _CELLS_A_PART)
    for step in range(_EM_STEPS):
        progress(f"EM step {step + 1}")
        objective = sum(n[n > 0] @ log(table[n > 0]) for n, table in zip(prior_counts, tables, strict=True))
        totals = np.zeros(len(propagator.potentials))
        for part in parts:
            found = propagator.run(findings.indicators(model, cases[part]), repeats[part].astype(float))
            objective += found.log_evidence @ repeats[part]
            totals += found.totals
        expected_counts = [
            project(propagator.clique_total(totals, home), tree.cliques[home].scope, family)
            for home, family in zip(tree.homes, model.families, strict=True)
        ]
        tables = list(map(posterior_mean, expected_counts, prior_counts))
        if objective - best < tolerance:
            return tables
        best = objective
        tree.load(tables)
        propagator.load()
    note(f"EM was still improving after {_EM_STEPS} steps. The data may say little about some tables.")
    return tables


def _gibbs(
    model: DiscreteModel, cases: np.ndarray, prior_counts: Tables, tables: Tables, rng: np.random.Generator
) -> Tables:
    """Data augmentation (Tanner and Wong 1987): draw the empty cells given the tables, then the tables given the cells.

    The estimate averages the posterior means of the completed data.
    """
    from textbayes.network.imputation import Imputer

    if not all((n > 0).all() for n in prior_counts):
        raise TextBayesError("Gibbs sampling needs a prior above 0. For maximum likelihood, use EM.")
    theta, prior = (np.concatenate([part.ravel() for part in parts]) for parts in (tables, prior_counts))
    imputer, sums = Imputer(model, cases, theta, rng), np.zeros(len(theta))
    # Rows of one length are drawn together, whichever tables they are in.
    widths = np.repeat(model.sizes, [table.size for table in tables])
    groups = [np.flatnonzero(widths == size).reshape(-1, size) for size in sorted(set(model.sizes))]
    for step in range(_WARM_UP + _DRAWS):
        progress(f"Gibbs sweep {step + 1} of {_WARM_UP + _DRAWS}")
        counts = prior + imputer.sweep(theta)
        for rows in groups:
            belief = Dirichlet(counts[rows])
            theta[rows] = belief.sample(rng)
            sums[rows] += belief.mean * (step >= _WARM_UP)
    parts = np.split(sums / _DRAWS, imputer.starts[1:])
    return [part.reshape(table.shape) for part, table in zip(parts, tables, strict=True)]


Method = Callable[[DiscreteModel, np.ndarray, Tables, Tables, np.random.Generator], Tables]
MISSING_METHODS: dict[str, Method] = {"em": _em, "gibbs": _gibbs, "drop": _drop}
