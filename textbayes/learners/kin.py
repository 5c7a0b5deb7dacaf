"""Taking a document's near-copies, or its whole group, out of the class sums along with it.

Copies have the document's own values, so `Bayes` takes them out by weight alone. These documents have other values.
"""

from typing import NamedTuple

import numpy as np

from textbayes.compiled import kernel
from textbayes.learners.sums import ClassSums
from textbayes.sparse import Rows

MULTINOMIAL, COMPLEMENT, BERNOULLI = range(3)


class Kin(NamedTuple):
    """Documents to score, and the members of their units. A unit is what is held out as one. Both are in its order."""

    places: np.ndarray
    """Where the documents stand among all those that are left out."""
    query: Rows
    units: np.ndarray
    """Each document's unit, numbered from 0."""
    rows: np.ndarray
    """The members' rows in the corpus."""
    values: Rows
    labels: np.ndarray
    weights: np.ndarray
    member_units: np.ndarray

    def removed(self, n_classes: int, amounts: np.ndarray | float = 1.0) -> np.ndarray:
        """Documents by classes: the weighted sum of the members' `amounts`, over the document's unit."""
        cells = self.member_units * n_classes + self.labels
        sums = np.bincount(cells, self.weights * amounts, (self.units[-1] + 1) * n_classes)
        return sums.reshape(-1, n_classes)[self.units]

    def word_terms(self, variant: int, sums: ClassSums, alphas: np.ndarray, alpha_scales: np.ndarray) -> np.ndarray:
        """Documents by classes: the part of each score that depends on the cells of `sums`, once its unit has left.

        With R for what is left of a sum, and a for a pseudo-count, each variant adds up these over a query's words:

        - multinomial: log((R_wc + a) / (N_wc + a)), which is the change from the full model;
        - complement: log((R_w + a) / (R_w - R_wc + a));
        - Bernoulli: log((R_wc + a) / a) - log((R_c - R_wc + a) / (R_c + a)). It also gets, over all words, the change
          in log(R_c - N_wc + a) as N_wc becomes R_wc.
        """
        edges = np.arange(self.units[-1] + 2)
        sizes = np.maximum(sums.sizes - self.removed(len(sums.sizes)), 0)
        terms = np.zeros(sizes.shape)
        _word_terms(
            variant, np.searchsorted(self.units, edges), self.query.indptr, self.query.indices, self.query.values,
            np.searchsorted(self.member_units, edges), self.values.indptr, self.values.indices, self.values.values,
            self.labels, self.weights, sums.cells.indptr, sums.cells.indices, sums.cells.values,
            sizes, alphas, alpha_scales, terms,
        )  # fmt: skip
        return terms


@kernel
def _word_terms(
    variant: int, document_bounds: np.ndarray, indptr: np.ndarray, indices: np.ndarray, query: np.ndarray,
    member_bounds: np.ndarray, member_indptr: np.ndarray, member_indices: np.ndarray, values: np.ndarray,
    labels: np.ndarray, weights: np.ndarray, starts: np.ndarray, classes: np.ndarray, sums: np.ndarray,
    sizes: np.ndarray, alphas: np.ndarray, alpha_scales: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """Fill `out` for `Kin.word_terms`. Each unit in turn is taken out of `rest`, a copy of the sums, and put back."""
    rest, cells = sums.copy(), np.empty(len(values), np.int64)
    for unit in range(len(document_bounds) - 1):
        first, stop = document_bounds[unit], document_bounds[unit + 1]
        count = 0
        for m in range(member_bounds[unit], member_bounds[unit + 1]):
            for k in range(member_indptr[m], member_indptr[m + 1]):
                cell, span = starts[member_indices[k]], starts[member_indices[k] + 1] - starts[member_indices[k]]
                while span > 1:  # A binary search for the member's class among the feature's cells.
                    cell += span // 2 * (classes[cell + span // 2] <= labels[m])
                    span -= span // 2
                if span and classes[cell] == labels[m]:
                    rest[cell] = max(rest[cell] - weights[m] * values[k], 0.0)
                    cells[count] = cell
                    count += 1

        for d in range(first, stop):
            for k in range(indptr[d], indptr[d + 1]):
                if query[k]:
                    own = slice(starts[indices[k]], starts[indices[k] + 1])
                    alpha = alphas[indices[k]]
                    _add_word(
                        variant, query[k], classes[own], sums[own], rest[own], sizes[d], alpha, alpha_scales, out[d]
                    )

        absent = np.zeros(sizes.shape[1])
        for cell in cells[:count]:
            if variant == BERNOULLI and rest[cell] != sums[cell]:
                size, alpha = sizes[first, classes[cell]], alphas[0]
                change = (max(size - rest[cell], 0.0) + alpha) / (max(size - sums[cell], 0.0) + alpha)
                absent[classes[cell]] += np.log(change)
            rest[cell] = sums[cell]
        for d in range(first, stop):
            for c in range(len(absent)):
                out[d, c] += absent[c]


@kernel
def _add_word(
    variant: int, value: float, classes: np.ndarray, sums: np.ndarray, rest: np.ndarray, sizes: np.ndarray,
    alpha: float, alpha_scales: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """Add one word's terms to a document's, given the word's cells."""
    total = rest.sum() if variant == COMPLEMENT else 0.0
    for cell, c in enumerate(classes):
        if variant == COMPLEMENT:
            out[c] += value * np.log((total + alpha) / (max(total - rest[cell], 0.0) + alpha))
        elif variant == BERNOULLI:
            out[c] += np.log((1 + rest[cell] / alpha) * (sizes[c] + alpha) / (max(sizes[c] - rest[cell], 0.0) + alpha))
        elif rest[cell] != sums[cell]:
            out[c] += value * np.log((rest[cell] + alpha * alpha_scales[c]) / (sums[cell] + alpha * alpha_scales[c]))
