"""Exact answers for one network, from its junction tree. Evidence comes as likelihoods of shape (cases, states)."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.network import findings
from textbayes.network.discrete_model import DiscreteModel
from textbayes.network.factors import relevant_factors
from textbayes.network.junction import JunctionTree, TooLargeError
from textbayes.network.most_probable import JointExplanation, best_first
from textbayes.network.pearl import Polytree

if TYPE_CHECKING:
    from textbayes.network.propagation import Propagator


class Exact:
    """The tree of the whole network is built once. If it is too large, each question gets one for what bears on it."""

    def __init__(self, model: DiscreteModel) -> None:
        self.model = model

    def marginals(self, likelihoods: np.ndarray, targets: Sequence[int]) -> np.ndarray:
        """Of shape (cases, states), from compiled code. Only the states of `targets` are meaningful."""
        propagator = self._propagator or _compile(self._tree(likelihoods, targets))
        found = propagator.run(likelihoods)
        self._require_possible(likelihoods, found.log_evidence)
        return found.marginals

    def marginals_once(self, likelihoods: np.ndarray, targets: Sequence[int]) -> np.ndarray:
        """The same for one case, as a vector, with nothing to load or compile."""
        if self.model.is_polytree:
            return np.concatenate(self.polytree(likelihoods).beliefs)
        tree = self._tree_for(likelihoods, targets, ())
        beliefs, log_evidence = tree.beliefs(likelihoods)
        self._require_possible(likelihoods, log_evidence)
        return np.minimum(np.concatenate(beliefs[tree.first_leaf :])[:, 0], 1)

    def polytree(self, likelihoods: np.ndarray) -> Polytree:
        if not self.model.is_polytree:
            raise TextBayesError(
                "Pearl's messages need a polytree, and this network has two paths between some of its variables. "
                "Ask for marginals instead, which use a junction tree."
            )
        passed = Polytree(self.model, likelihoods[0])
        if not passed.possible:
            raise self._impossible(likelihoods, 0)
        return passed

    def log_evidence(self, likelihoods: np.ndarray) -> float:
        return float(self._tree(likelihoods, ()).collect(likelihoods)[1][0])

    def joint(self, likelihoods: np.ndarray, scope: Sequence[int]) -> np.ndarray:
        """P(scope | e), read off the root of a tree that holds those variables together."""
        tables, log_evidence = self._tree_for(likelihoods, scope, tuple(scope)).collect(likelihoods)
        self._require_possible(likelihoods, log_evidence)
        return np.exp(tables[0][..., 0])

    def explanations(self, likelihoods: np.ndarray, most: int) -> list[JointExplanation]:
        model, known = self.model, findings.observed(self.model, likelihoods)
        tree = self._tree(likelihoods, range(len(model.variables)))
        log_evidence = tree.collect(likelihoods)[1]
        self._require_possible(likelihoods, log_evidence)
        unknown = [(v, name, states) for v, (name, states) in enumerate(model.states.items()) if v not in known]
        found = []
        for log_joint, codes in best_first(tree, likelihoods, most):
            log_posterior = min(log_joint - float(log_evidence[0]), 0.0)
            chosen = {name: states[codes[v]] for v, name, states in unknown}
            found.append(JointExplanation(chosen, float(np.exp(log_posterior)), log_posterior))
        return found

    @cached_property
    def _whole(self) -> JunctionTree | None:
        try:
            return JunctionTree(self.model, self.model.families, self.model.cpts)
        except TooLargeError:
            return None

    @cached_property
    def _propagator(self) -> "Propagator | None":
        return _compile(self._whole) if self._whole else None

    def _tree(self, likelihoods: np.ndarray, targets: Sequence[int]) -> JunctionTree:
        return self._whole or self._tree_for(likelihoods, targets, ())

    def _tree_for(self, likelihoods: np.ndarray, targets: Sequence[int], together: tuple[int, ...]) -> JunctionTree:
        scopes, tables = zip(*relevant_factors(self.model, likelihoods, targets), strict=True)
        return JunctionTree(self.model, scopes, tables, together)

    def _require_possible(self, likelihoods: np.ndarray, log_evidence: np.ndarray) -> None:
        if log_evidence.min() == -np.inf:
            raise self._impossible(likelihoods, int(log_evidence.argmin()))

    def _impossible(self, likelihoods: np.ndarray, case: int) -> TextBayesError:
        cause = findings.impossible(self.model, likelihoods[case], self._may_be_possible)
        return findings.fault_in(case, len(likelihoods), cause)

    def _may_be_possible(self, likelihoods: np.ndarray) -> bool:
        try:
            return self.log_evidence(likelihoods) > -np.inf
        except TooLargeError:
            return True


def _compile(tree: JunctionTree) -> "Propagator":
    from textbayes.network.propagation import Propagator

    return Propagator(tree)
