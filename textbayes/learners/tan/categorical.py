"""TAN on categorical columns. `codes[row, i]` is a state below `sizes[i]`, or -1 where the value is unknown."""

from dataclasses import dataclass

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.learners.examples import Examples
from textbayes.learners.tan.pairs import count_classes, table_information
from textbayes.learners.tan.presence import fit_presence
from textbayes.learners.tan.tree import MAX_FEATURE_CLASSES, MAX_FEATURES, Settings, Tree, check_size, grow_tree, smooth
from textbayes.logspace import mutual_information
from textbayes.sparse import Rows, bounds_of
from textbayes.trees import parents_first

MAX_STATE_PAIRS = MAX_FEATURES**2 // 2
MAX_CELLS = 4 * MAX_FEATURE_CLASSES
_BATCH_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class TableTAN:
    """`tables[i][c, a, b]` is P(x_i = b | class c, x_parent = a). A root's parent has the one state 0."""

    tree: Tree
    tables: list[np.ndarray]

    def scores(self, codes: np.ndarray) -> np.ndarray:
        """log P(the known values | class), of shape (rows, classes), with the unknown ones summed out."""
        logs = [np.log(table).transpose(1, 2, 0) for table in self.tables]
        states = sum(sum(self.tables[node].shape[1:]) for node in np.flatnonzero((codes < 0).any(axis=0)))
        step = max(1, _BATCH_CELLS // (len(self.tables[0]) * (states + 1)))
        return np.concatenate([self._collect(logs, codes[row : row + step]) for row in range(0, len(codes), step)])

    def _collect(self, logs: list[np.ndarray], codes: np.ndarray) -> np.ndarray:
        """Pearl's lambda messages, in logs, from the leaves to the roots.

        A message to a known parent is one number a class, and goes straight to the score. One to an unknown
        parent has a number for each of its states, and waits in `pending` until that parent is summed out.
        """
        scores = np.zeros((len(codes), len(self.tables[0])))
        pending: dict[int, np.ndarray] = {}  # (the rows in which the node is unknown, its states, classes)
        for node in parents_first(self.tree.parents)[::-1]:
            parent, log = self.tree.parents[node], logs[node]
            states, parent_states = codes[:, node], _parent_codes(codes, parent)
            unknown, parent_unknown = states < 0, parent_states < 0
            if not (unknown.any() or parent_unknown.any()):
                scores += log[parent_states, states]
                continue
            summed = _sum_out(self.tables[node], pending.pop(node, None), int(unknown.sum()))
            both_known = ~unknown & ~parent_unknown
            scores[both_known] += log[parent_states[both_known], states[both_known]]
            only_parent_known = unknown & ~parent_unknown
            scores[only_parent_known] += summed[~parent_unknown[unknown], parent_states[only_parent_known]]
            if parent_unknown.any():
                message = log.swapaxes(0, 1)[states[parent_unknown]]
                message[unknown[parent_unknown]] = summed[parent_unknown[unknown]]
                pending[parent] = pending.get(parent, 0) + message
        return scores


def _sum_out(table: np.ndarray, evidence: np.ndarray | None, rows: int) -> np.ndarray:
    """log sum_b P(b | c, a) exp(evidence[row, b, c]), of shape (rows, a, c). With no evidence the sum is 1."""
    if evidence is None:
        return np.zeros((rows, table.shape[1], len(table)))
    top = evidence.max(axis=1, keepdims=True)
    return np.log(table @ np.exp(evidence - top).T).T + top


def fit_table(
    codes: np.ndarray, sizes: np.ndarray, labels: np.ndarray, weights: np.ndarray, classes: int, settings: Settings
) -> TableTAN:
    """Each count uses the rows in which the columns that it concerns are known."""
    check_size(len(sizes), classes)
    if sizes.max() <= 2 and codes.min() >= 0:
        return _fit_binary(codes, sizes, labels, weights, classes, settings)
    _check_cells(classes * sizes)
    _check_pairs(sizes, np.bincount(labels).max())

    def count(node: int, parent: int) -> np.ndarray:
        states, parent_states = codes[:, node], _parent_codes(codes, parent)
        shape = classes, sizes[parent] if parent >= 0 else 1, sizes[node]
        cells = np.where(
            (states < 0) | (parent_states < 0), -1, (labels * shape[1] + parent_states) * shape[2] + states
        )
        return np.bincount(cells + 1, weights, shape[0] * shape[1] * shape[2] + 1)[1:].reshape(shape)

    marginal_counts = [count(node, -1)[:, 0] for node in range(len(sizes))]
    relevance = np.array([mutual_information(counts) for counts in marginal_counts])
    n_states_seen = np.array([(counts > 0).sum(axis=1) for counts in marginal_counts])
    nats = table_information(count_classes(one_hot(codes, sizes), labels, weights, classes), sizes)
    tree = grow_tree(nats, weights.sum(), relevance, n_states_seen, settings)
    _check_cells(classes * sizes * np.where(tree.parents >= 0, sizes[tree.parents], 1))
    tables = [
        smooth(count(node, parent), marginal_counts[node].sum(axis=0), settings)
        for node, parent in enumerate(tree.parents)
    ]
    return TableTAN(tree, tables)


def one_hot(codes: np.ndarray, sizes: np.ndarray) -> Rows:
    """Rows with a column for each state of each column. An unknown value leaves no entry."""
    return _entries(codes >= 0, codes + bounds_of(sizes)[:-1].astype(np.int32), int(sizes.sum()))


def _entries(stored: np.ndarray, columns: np.ndarray, width: int) -> Rows:
    indices = columns[stored].astype(np.int32, copy=False)
    return Rows(bounds_of(stored.sum(axis=1)), indices, np.ones(len(indices)), width)


def _fit_binary(
    codes: np.ndarray, sizes: np.ndarray, labels: np.ndarray, weights: np.ndarray, classes: int, settings: Settings
) -> TableTAN:
    """Fit the same model more quickly where every column has two states and no gaps, as presence of the rarer one."""
    flipped = 2 * codes.sum(axis=0) > len(codes)
    columns = np.broadcast_to(np.arange(len(sizes), dtype=np.int32), codes.shape)
    rows = _entries(codes != flipped, columns, len(sizes))
    model = fit_presence(Examples.of_observations(rows, labels, weights, classes), 1.0, settings)
    tables = []
    order = [
        slice(1) if size == 1 else slice(None, None, -1 if flip else 1)
        for size, flip in zip(sizes, flipped, strict=True)
    ]
    for node, parent in enumerate(model.tree.parents):
        table = model.tables[node, :, order[parent] if parent >= 0 else slice(1), order[node]]
        tables.append(table if sizes[node] == 2 else np.ones(table.shape))
    return TableTAN(model.tree, tables)


def _check_pairs(sizes: np.ndarray, largest_class: int) -> None:
    n_pairs = sum(np.minimum(size * sizes[:i], largest_class).sum() for i, size in enumerate(sizes))
    if n_pairs > MAX_STATE_PAIRS:
        raise TextBayesError(
            f"TAN counts every pair of values, and these {len(sizes):,} columns with {sizes.sum():,} values in all "
            f"make more than {MAX_STATE_PAIRS:,} pairs. Keep fewer columns, or group their values."
        )


def _check_cells(cells: np.ndarray) -> None:
    if cells.sum() > MAX_CELLS:
        raise TextBayesError(
            f"TAN's tables would hold more than {MAX_CELLS:,} numbers, {cells.max():,} of them for column "
            f"{cells.argmax()} (counting from 0). Drop columns that identify rows, or group their values."
        )


def _parent_codes(codes: np.ndarray, parent: int) -> np.ndarray:
    return codes[:, parent] if parent >= 0 else np.zeros(len(codes), codes.dtype)
