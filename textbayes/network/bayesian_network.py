"""The public face of a network. Compiled code is imported only by the methods that run it."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from textbayes.errors import TextBayesError, choose, whole_number
from textbayes.frames import is_columnar, named_columns
from textbayes.network import forward_sampling, interchange
from textbayes.network.decisions import Decision, Utilities
from textbayes.network.discrete_model import DiscreteModel
from textbayes.network.exact import Exact
from textbayes.network.findings import MISSING, Evidence, indicators, likelihoods_of
from textbayes.network.most_probable import JointExplanation, JointExplanations
from textbayes.network.pearl import Messages
from textbayes.network.posteriors import BatchMarginals, GibbsEstimate, JointDistribution, Marginals, WeightedEstimate
from textbayes.results import index_of

if TYPE_CHECKING:
    import pyarrow as pa

Chosen = str | Iterable[str] | None
"""One variable, several, or None for all."""
Marks = str | Iterable[Any]
"""One value that marks an empty cell, or several."""

MAX_ANSWERS = 2**20
"""The most rows of a joint table, and the most explanations."""
MAX_CHAINS = 256


class BayesianNetwork(DiscreteModel):
    """A discrete Bayesian network, which never changes once built.

    Queries take evidence: a mapping from each observed variable to its state, to None if it is unknown, or to a
    likelihood. A likelihood is a number for each state, as a list or by name; a state left out gets 0.

    Parameters
    ----------
    states : mapping of str to iterable
        The states of each variable. They are kept as text.
    parents : mapping of str to iterable of str, default=None
        The parents of each variable that has any.
    tables : mapping of str to array-like, default=None
        P(variable | parents), with an axis for each parent, in order, and then one for the variable. A table may also
        be a list of rows, with the last parent changing fastest. By default all are uniform, ready to be fitted.
    name : str, default="network"
        The name that is written to files.

    Attributes
    ----------
    variables : tuple of str
        The variables, in the order given.
    states, parents : mapping of str to tuple of str
        The states and the parents of each variable.
    arcs : list of (str, str)
        Each arc as (parent, child).
    tables : mapping of str to ndarray
        The table of each variable, which is read-only.
    is_polytree : bool
        Whether at most one path, whatever its directions, joins any two variables.

    Examples
    --------
    >>> import textbayes as tb
    >>> net = tb.BayesianNetwork(
    ...     states={"rain": ["yes", "no"], "lawn": ["wet", "dry"]},
    ...     parents={"lawn": ["rain"]},
    ...     tables={"rain": [0.2, 0.8], "lawn": [[0.9, 0.1], [0.1, 0.9]]},
    ... )
    >>> round(net.marginals({"lawn": "wet"})["rain"]["yes"], 3)
    0.692
    >>> net.most_probable({"lawn": "wet"}).states
    {'rain': 'yes'}
    >>> net.decide({"lawn": "wet"}, {"rain": ["yes", "no"], "umbrella": [70, 80], "none": [0, 100]}).action
    'umbrella'
    >>> len(tb.BayesianNetwork.learn(net.sample(1000)).arcs)
    1
    """

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a network from a file.

        Parameters
        ----------
        path : str or path
            A BIF or XMLBIF file, gzipped or not.

        Returns
        -------
        BayesianNetwork
            The network in the file.
        """
        try:
            name, states, parents, tables = interchange.read(Path(path))
            return cls(states, parents, tables, name=name or "network")
        except TextBayesError as error:
            raise TextBayesError(f"{path}: {error}") from None

    def save(self, path: str | PathLike[str]) -> None:
        """Write the network to a file.

        Parameters
        ----------
        path : str or path
            Its ending chooses BIF (.bif), XMLBIF (.xml, .xmlbif, .bifxml) or DOT (.dot), gzipped if .gz follows.
        """
        interchange.write(self, Path(path))

    def to_dot(self) -> str:
        """Draw the graph.

        Returns
        -------
        str
            The graph in the DOT language of Graphviz.
        """
        return "".join(interchange.dot(self))

    def marginals(
        self, evidence: Evidence | None = None, variables: Chosen = None, *, compiled: bool = True
    ) -> Marginals:
        """Compute the exact posterior of each variable.

        Parameters
        ----------
        evidence : mapping, default=None
            The findings, as the class describes.
        variables : str or iterable of str, default=None
            The variables to give. By default, all.
        compiled : bool, default=True
            For a single question, False saves loading compiled code. It runs Pearl's messages on a polytree, and the
            junction tree in NumPy on any other network.

        Returns
        -------
        Marginals
            A dictionary `{variable: {state: probability}}`.
        """
        likelihoods, targets = likelihoods_of(self, [evidence]), self._chosen(variables)
        if compiled:
            probabilities = self._exact.marginals(likelihoods, targets)[0]
        else:
            probabilities = self._exact.marginals_once(likelihoods, targets)
        return Marginals(self.by_name(probabilities, targets))

    def batch_marginals(
        self, cases: Iterable[Evidence] | Any, variables: Chosen = None, *, na: Marks = ()
    ) -> BatchMarginals:
        """Compute the exact posterior of each variable in many cases at once.

        Parameters
        ----------
        cases : iterable of mapping, or table
            The evidence of each case, or a table of states with an empty cell for each unknown.
        variables : str or iterable of str, default=None
            The variables to give. By default, all.
        na : str or iterable, default=()
            Further values that mark an empty cell of a table, such as "?".

        Returns
        -------
        BatchMarginals
            A dictionary `{variable: array of shape (n_cases, n_states)}`.
        """
        if is_columnar(cases):
            likelihoods = self._likelihoods_in(cases, na)
        elif na:
            likelihoods = self._likelihoods_in(list(cases), na)
        else:
            likelihoods = likelihoods_of(self, list(cases))
        targets = self._chosen(variables)
        found = self._exact.marginals(likelihoods, targets) if len(likelihoods) else likelihoods
        arrays = {self.variables[v]: found[:, self.spans[v]] for v in targets}
        return BatchMarginals.of(arrays, self.states, index_of(cases))

    def messages(self, evidence: Evidence | None = None) -> Messages:
        """Compute Pearl's pi and lambda messages. The network must be a polytree.

        Parameters
        ----------
        evidence : mapping, default=None
            The findings, as the class describes.

        Returns
        -------
        Messages
            The message along every arc in both directions, and the beliefs that follow.
        """
        return self._exact.polytree(likelihoods_of(self, [evidence])).messages()

    def joint(self, evidence: Evidence | None, variables: Chosen) -> JointDistribution:
        """Compute the exact posterior of several variables together.

        Parameters
        ----------
        evidence : mapping or None
            The findings, as the class describes.
        variables : iterable of str or None
            The variables. None stands for all.

        Returns
        -------
        JointDistribution
            A dictionary of probabilities, keyed by the states in the order asked for.
        """
        scope = self._chosen(variables)
        if (rows := math.prod(self.shape(scope))) > MAX_ANSWERS:
            raise TextBayesError(f"A joint table may have {MAX_ANSWERS:,} rows, not {rows:,}. Ask for fewer variables.")
        table = self._exact.joint(likelihoods_of(self, [evidence]), scope)
        keys = itertools.product(*(self.codes[v] for v in scope))
        return JointDistribution.of(self.names(scope), keys, table.ravel().tolist())

    def probability(self, evidence: Evidence | None) -> float:
        """Compute the probability of the evidence.

        Parameters
        ----------
        evidence : mapping or None
            The findings, as the class describes.

        Returns
        -------
        float
            It is 0 for impossible evidence. Below 1e-308, only `log_probability` can hold it.
        """
        return float(np.exp(self.log_probability(evidence)))

    def log_probability(self, evidence: Evidence | None) -> float:
        """Compute the natural logarithm of the probability of the evidence.

        Parameters
        ----------
        evidence : mapping or None
            The findings, as the class describes.

        Returns
        -------
        float
            A likelihood counts as P(what was seen | state).
        """
        likelihoods = likelihoods_of(self, [evidence])
        return self._exact.log_evidence(likelihoods) if (likelihoods != 1).any() else 0.0

    def most_probable(self, evidence: Evidence | None = None) -> JointExplanation:
        """Find the likeliest states of all unobserved variables together.

        Parameters
        ----------
        evidence : mapping, default=None
            The findings, as the class describes.

        Returns
        -------
        JointExplanation
            The most probable explanation.
        """
        return self.explanations(evidence, 1)[0]

    def explanations(self, evidence: Evidence | None = None, n: int = 5) -> JointExplanations:
        """Find the most probable explanations.

        Parameters
        ----------
        evidence : mapping, default=None
            The findings, as the class describes.
        n : int, default=5
            How many to find. There are fewer if fewer are possible.

        Returns
        -------
        JointExplanations
            A list, the most probable first.
        """
        whole_number("The number of explanations", n, 1, MAX_ANSWERS)
        return JointExplanations(self._exact.explanations(likelihoods_of(self, [evidence]), n))

    def decide(self, evidence: Evidence | None, utilities: Any) -> Decision:
        """Find the action of greatest expected utility.

        Parameters
        ----------
        evidence : mapping or None
            The findings, as the class describes.
        utilities : data frame or mapping of columns
            A column for each variable that matters, a row for each combination of their states, and a column for each
            action, as in `{"rain": ["yes", "no"], "umbrella": [70, 80], "none": [0, 100]}`.

        Returns
        -------
        Decision
            The best action, and the expected utility of each.
        """
        table = Utilities(self, utilities)
        return table.best(self._exact.joint(likelihoods_of(self, [evidence]), table.scope))

    def gibbs(
        self,
        evidence: Evidence | None = None,
        variables: Chosen = None,
        *,
        samples: int = 20_000,
        chains: int = 4,
        seed: int | None = 0,
    ) -> GibbsEstimate:
        """Estimate marginals by blocked Gibbs sampling, which suits unlikely evidence.

        Parameters
        ----------
        evidence : mapping, default=None
            The findings, as the class describes.
        variables : str or iterable of str, default=None
            The variables to give. By default, all.
        samples : int, default=20000
            The sweeps to keep, shared among the chains.
        chains : int, default=4
            The number of independent chains.
        seed : int or None, default=0
            The seed of the random draws. None draws afresh.

        Returns
        -------
        GibbsEstimate
            The marginals, and how well the chains agree.
        """
        from textbayes.network.gibbs import gibbs

        whole_number("The number of chains", chains, 1, MAX_CHAINS)
        whole_number("The number of samples", samples, 10 * chains)
        likelihoods = likelihoods_of(self, [evidence])
        return gibbs(self, likelihoods, self._chosen(variables), samples // chains, chains, seed)

    def likelihood_weighting(
        self,
        evidence: Evidence | None = None,
        variables: Chosen = None,
        *,
        samples: int = 100_000,
        seed: int | None = 0,
    ) -> WeightedEstimate:
        """Estimate marginals from samples that are held to the evidence and weighted by its likelihood.

        Parameters
        ----------
        evidence : mapping, default=None
            The findings, as the class describes.
        variables : str or iterable of str, default=None
            The variables to give. By default, all.
        samples : int, default=100000
            The number of samples.
        seed : int or None, default=0
            The seed of the random draws. None draws afresh.

        Returns
        -------
        WeightedEstimate
            The marginals, and the effective number of samples.
        """
        whole_number("The number of samples", samples, 1)
        likelihoods = likelihoods_of(self, [evidence])
        return forward_sampling.likelihood_weighting(self, likelihoods, self._chosen(variables), samples, seed)

    def sample(self, n: int, *, seed: int | None = 0) -> dict[str, np.ndarray]:
        """Draw random cases.

        Parameters
        ----------
        n : int
            The number of cases.
        seed : int or None, default=0
            The seed of the random draws. None draws afresh.

        Returns
        -------
        dict of str to ndarray
            A column of states for each variable.
        """
        whole_number("The number of cases", n, 1)
        codes = np.hstack([part for part, _ in forward_sampling.draw_in_batches(self, n, seed, self.order)])
        return {name: np.array(states, dtype=object)[codes[v]] for v, (name, states) in enumerate(self.states.items())}

    def sample_tables(self, n: int, *, seed: int | None = 0) -> Iterator["pa.Table"]:
        """Draw the cases of `sample` a batch at a time, so that any number of them can be written.

        Parameters
        ----------
        n : int
            The number of cases.
        seed : int or None, default=0
            The seed of the random draws. None draws afresh.

        Returns
        -------
        iterator of pyarrow.Table
            Tables with a column of states for each variable.
        """
        from textbayes.datasets.arrays import from_numpy, strings
        from textbayes.datasets.writing import make_table

        whole_number("The number of cases", n, 1)
        states = list(map(strings, self.states.values()))
        for codes, _ in forward_sampling.draw_in_batches(self, n, seed, self.order):
            yield make_table({name: states[v].take(from_numpy(codes[v])) for v, name in enumerate(self.variables)})

    def with_tables_from(
        self, data: Any, *, prior: Any = "uniform", missing: str = "em", na: Marks = (), seed: int | None = 0
    ) -> Self:
        """Learn new tables for the states and arcs of this network.

        Parameters
        ----------
        data : data frame, Arrow table, mapping of columns or list of mappings
            A row for each case and a column for each variable. None, NaN and "" are empty cells.
        prior : {"uniform", "jeffreys"}, float or mapping, default="uniform"
            The Dirichlet pseudo-count of each cell: 1, 1/2, or a number, where 0 gives maximum likelihood. A mapping
            gives each variable its own, which may be an array shaped like its table.
        missing : {"em", "gibbs", "drop"}, default="em"
            How to treat empty cells: by EM, by Gibbs sampling, or by leaving their rows out.
        na : str or iterable, default=()
            Further values that mark an empty cell of a table, such as "?".
        seed : int or None, default=0
            The seed of the random draws. None draws afresh.

        Returns
        -------
        BayesianNetwork
            A new network.
        """
        from textbayes.network.cases import encode

        return self._fitted(encode(named_columns(data), self.states, na).codes, prior, missing, seed)

    @classmethod
    def learn(
        cls,
        data: Any,
        *,
        method: str = "cheng",
        significance: float = 0.01,
        prior: Any = "uniform",
        missing: str = "em",
        na: Marks = (),
        seed: int | None = 0,
    ) -> Self:
        """Learn the arcs and the tables of a network. Every column is a variable.

        Parameters
        ----------
        data : data frame, Arrow table, mapping of columns or list of mappings
            A row for each case and a column for each variable. None, NaN and "" are empty cells.
        method : {"cheng", "chow-liu"}, default="cheng"
            Cheng's tests of conditional independence, or the most likely tree.
        significance : float, default=0.01
            The level of Cheng's tests. A lower one gives fewer arcs.
        prior : {"uniform", "jeffreys"}, float or mapping, default="uniform"
            The Dirichlet pseudo-count of each cell: 1, 1/2, or a number, where 0 gives maximum likelihood. A mapping
            gives each variable its own, which may be an array shaped like its table.
        missing : {"em", "gibbs", "drop"}, default="em"
            How to treat empty cells: by EM, by Gibbs sampling, or by leaving their rows out.
        na : str or iterable, default=()
            Further values that mark an empty cell of a table, such as "?".
        seed : int or None, default=0
            The seed of the random draws. None draws afresh.

        Returns
        -------
        BayesianNetwork
            The learnt network.
        """
        from textbayes.network import structure
        from textbayes.network.cases import encode
        from textbayes.network.independence import IndependenceTests

        find_parents = choose(structure.METHODS, method, "method")
        if not 0 < significance < 0.5:
            raise TextBayesError(f"The significance must lie between 0 and 0.5, not {significance}.")
        cases = encode(named_columns(data), na=na)
        names = list(cases.states)
        found = find_parents(IndependenceTests(cases), significance)
        parents = {name: [names[u] for u in sorted(given)] for name, given in zip(names, found, strict=True)}
        return cls(cases.states, parents)._fitted(cases.codes, prior, missing, seed)

    def _fitted(self, codes: np.ndarray, prior: Any, missing: str, seed: int | None) -> Self:
        from textbayes.network.parameters import MISSING_METHODS, fit_tables, priors_for

        method = choose(MISSING_METHODS, missing, "way to treat missing cells")
        tables = fit_tables(self, codes, priors_for(self, prior), method, seed)
        return type(self)(self.states, self.parents, dict(zip(self.variables, tables, strict=True)), name=self.name)

    @cached_property
    def _exact(self) -> Exact:
        return Exact(self)

    def _chosen(self, variables: Chosen) -> Sequence[int]:
        if variables is None:
            return range(len(self.variables))
        return list(dict.fromkeys(map(self.number, [variables] if isinstance(variables, str) else variables)))

    def _likelihoods_in(self, table: Any, na: Marks) -> np.ndarray:
        from textbayes.network.cases import encode

        columns = named_columns(table)
        given = self._chosen(columns)
        found = encode(columns, {name: self.states[name] for name in columns}, na).codes
        codes = np.full((found.shape[1], len(self.variables)), MISSING)
        codes[:, given] = found.T
        return indicators(self, codes)
