"""Arcs from data. A method gives the parents of each variable."""

import heapq
import itertools
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from textbayes import trees
from textbayes.messages import progress
from textbayes.network import graph
from textbayes.network.independence import Given, IndependenceTests

Pair = tuple[int, int]


def chow_liu(tests: IndependenceTests, significance: float) -> list[set[int]]:
    """The most likely tree (Chow and Liu 1968), rooted at the first variable. It makes no test of significance."""
    parents = trees.orient(len(tests.sizes), trees.maximum_spanning_forest(tests.information))
    return [{parent} - {-1} for parent in parents.tolist()]


def cheng(tests: IndependenceTests, significance: float) -> list[set[int]]:
    """The three phases of Cheng, Greiner, Kelly, Bell and Liu (2002), with three departures.

    They call a pair independent when its information is under a fixed threshold. Here the threshold is that of a
    G-test, so it follows the number of cases and the size of the table. `_trim` keeps the tables within
    what the data can fill. And `_restore` puts back arcs that were cut in error.
    """
    skeleton = _Skeleton(tests, _threshold(significance))
    skeleton.thicken(skeleton.draft())
    skeleton.thin()
    progress("Orienting the edges")
    parents = _orient_the_rest(skeleton.neighbours, skeleton.colliders())
    parents = [_trim(y, given, tests) for y, given in enumerate(parents)]
    _restore(parents, list(skeleton.separating_sets), tests, significance)
    return parents


METHODS: dict[str, Callable[[IndependenceTests, float], list[set[int]]]] = {"cheng": cheng, "chow-liu": chow_liu}


def _threshold(significance: float) -> float:
    return -NormalDist().inv_cdf(significance)


class _Skeleton:
    """The undirected graph, and the set that separated each pair which is dependent on its own."""

    def __init__(self, tests: IndependenceTests, threshold: float) -> None:
        self.tests, self.threshold = tests, threshold
        self.neighbours: list[set[int]] = [set() for _ in tests.sizes]
        self.separating_sets: dict[Pair, Given] = {}

    def draft(self) -> list[Pair]:
        """Span the dependent pairs with a forest, and give those left over, the most informative first."""
        weights = np.where(self.tests.scores > self.threshold, self.tests.information, 0)
        for x, y in trees.maximum_spanning_forest(weights, floor=0).tolist():
            self._join(x, y)
        pairs = [(x, y) for x, y in np.argwhere(np.triu(weights)).tolist() if y not in self.neighbours[x]]
        return sorted(pairs, key=lambda pair: -weights[pair])

    def thicken(self, pairs: list[Pair]) -> None:
        """Join each pair that the graph so far cannot separate."""
        for done, (x, y) in enumerate(pairs):
            if done % 200 == 0:
                progress(f"Thickening: {done:,} of {len(pairs):,} pairs")
            self._join_unless_separated(x, y)

    def thin(self) -> None:
        """Try each edge again, the weakest first, now that the others are there."""
        progress("Thinning")
        edges = [(x, y) for x, around in enumerate(self.neighbours) for y in sorted(around) if x < y]
        for x, y in sorted(edges, key=lambda edge: self.tests.information[edge]):
            self.neighbours[x].remove(y)
            self.neighbours[y].remove(x)
            self._join_unless_separated(x, y)

    def colliders(self) -> list[set[int]]:
        """The arcs x -> z <- y where knowing z makes x and y dependent. The clearest come first and block cycles."""
        found = []
        for z, around in enumerate(self.neighbours):
            for x, y in itertools.combinations(sorted(around), 2):
                cut = self.separating_sets.get((x, y), frozenset())
                if y not in self.neighbours[x] and z not in cut and self.tests.affordable(x, y, cut | {z}):
                    found.append((self.tests(x, y, cut | {z}).score, x, z, y))
        parents: list[set[int]] = [set() for _ in self.neighbours]
        for score, x, z, y in sorted(found, reverse=True):
            fits = self.tests.supports(z, parents[z] | {x, y}) or not parents[z]
            if score > self.threshold and fits and z not in graph.reachable(parents, (x, y)):
                parents[z] |= {x, y}
        return parents

    def _join(self, x: int, y: int) -> None:
        self.neighbours[x].add(y)
        self.neighbours[y].add(x)

    def _join_unless_separated(self, x: int, y: int) -> None:
        for side in sorted((self._on_paths(x, y), self._on_paths(y, x)), key=len):
            if cut := self._find_separating_set(x, y, side):
                self.separating_sets[x, y] = cut
                return
        self._join(x, y)

    def _on_paths(self, x: int, y: int) -> Given:
        """The neighbours of x on paths to y. If a test cannot afford them all, those that say most about both."""
        information = self.tests.information
        found = self.neighbours[x] & graph.reachable(self.neighbours, [y], avoiding=[x])
        side: Given = frozenset()
        for v in sorted(found, key=lambda v: (-min(information[x, v], information[y, v]), v)):
            if self.tests.affordable(x, y, side | {v}):
                side |= {v}
        return side

    def _find_separating_set(self, x: int, y: int, cut: Given) -> Given | None:
        """A collider in `cut` opens a path, so members are dropped for as long as that lowers the information."""
        while cut and (present := self.tests(x, y, cut)).score > self.threshold:
            cut = min((cut - {v} for v in sorted(cut)), key=lambda smaller: self.tests(x, y, smaller).nats)
            if self.tests(x, y, cut).nats > present.nats:
                return None
        return cut


def _orient_the_rest(neighbours: list[set[int]], colliders: list[set[int]]) -> list[set[int]]:
    """Direct every edge, with no cycle and as few new colliders as can be (after Dor and Tarsi 1992).

    A variable with no arc out of it takes all its edges inwards and leaves the graph, until none remains.
    """
    left = {v: set(around) for v, around in enumerate(neighbours)}
    parents: list[set[int]] = [set() for _ in neighbours]

    def n_new_colliders(v: int) -> int:
        return sum(len(left[v] - left[u]) - 1 for u in left[v] - colliders[v])

    while left:
        sinks = [v for v in reversed(left) if not any(v in colliders[u] for u in left[v])]
        sink = min(sinks, key=n_new_colliders)
        parents[sink] = left.pop(sink)
        for u in parents[sink]:
            left[u].remove(sink)
    return parents


def _trim(y: int, parents: set[int], tests: IndependenceTests) -> set[int]:
    """Where tests separate little, a variable gets more parents than the data can serve. Keep those that raise
    the marginal likelihood.
    """
    if tests.supports(y, parents):
        return parents
    kept: Given = frozenset()
    while options := [x for x in sorted(parents - kept) if not kept or tests.affordable(x, y, kept)]:
        gain, best = max((tests.log_bayes_factor(x, y, kept), x) for x in options)
        if gain <= 0:
            break
        kept |= {best}
    return set(kept)


def _restore(parents: list[set[int]], separated: list[Pair], tests: IndependenceTests, significance: float) -> None:
    """Put back arcs that were cut in error, the clearest first, and drop the parents that they make needless.

    A set that all but determines x hides its link to y. In a right graph, though, y is independent of x given its
    parents, unless x descends from it. Many pairs are tried, so the significance is shared among them.
    """

    def score(x: int, y: int) -> float:
        others = frozenset(parents[y] - {x})
        return tests(x, y, others).score if tests.affordable(x, y, others) else -np.inf

    def may_add(x: int, y: int) -> bool:
        return tests.supports(y, parents[y] | {x}) and y not in graph.reachable(parents, [x])

    arcs = [arc for pair in separated for arc in (pair, pair[::-1])]
    queue = sorted((-score(x, y), x, y) for x, y in arcs if may_add(x, y))
    strict = _threshold(significance / max(len(queue), 1))
    while queue and -queue[0][0] > strict:
        earlier, x, y = heapq.heappop(queue)
        if score(x, y) < -earlier:  # y has had a change of parents since.
            heapq.heappush(queue, (-score(x, y), x, y))
        elif may_add(x, y):
            parents[y].add(x)
            for other in sorted(parents[y]):
                if score(other, y) < _threshold(significance):
                    parents[y].remove(other)
