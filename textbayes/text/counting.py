"""The loop that turns the features found in some documents into rows of counts."""

import numpy as np

from textbayes.compiled import kernel


@kernel
def count_nodes(
    nodes: np.ndarray, streams: int, bounds: np.ndarray, extra: np.ndarray, extra_bounds: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Count each document's nodes, by their columns `places`, into the arrays of a CSR matrix.

    `nodes` is that many `streams` end to end, and `extra` holds the pieces. A small hash table finds a row's repeats.
    """
    indptr = np.empty(len(bounds), np.int64)
    indices = np.empty(len(nodes) + len(extra) + 1, np.int32)
    values = np.empty(len(indices))
    slots = np.empty(0, np.int64)
    n = indptr[0] = 0
    for d in range(len(bounds) - 1):
        for stream in range(streams + (len(extra_bounds) > 0)):
            base = stream * bounds[-1]
            run = (
                nodes[base + bounds[d] : base + bounds[d + 1]]
                if stream < streams
                else extra[extra_bounds[d] : extra_bounds[d + 1]]
            )
            bits = 6
            while 1 << bits < (16 if bits < 14 else 2) * len(run):
                bits += 1
            if len(slots) < 1 << bits:
                slots = np.empty(1 << bits, np.int64)
                slots[:] = -1
            first = n  # A slot holds a place in `indices`, so anything below this is free.
            for node in run:
                column = places[node] if len(places) and node >= 0 else node
                if column < 0:
                    continue
                slot = (column * 0x9E3779B1 & 0xFFFFFFFF) >> (32 - bits)
                indices[n], values[n] = column, 0
                place = slots[slot] if slots[slot] >= first else n
                while indices[place] != column:
                    slot = (slot + 1) & ((1 << bits) - 1)
                    place = slots[slot] if slots[slot] >= first else n
                slots[slot] = place
                values[place] += 1
                n += place == n
        indptr[d + 1] = n
    return indptr, indices[:n], values[:n]
