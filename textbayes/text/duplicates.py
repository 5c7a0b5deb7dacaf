"""Near-duplicates, by MinHash signatures and locality-sensitive hashing (Broder 1997; Gionis et al. 1999)."""

import numpy as np

from textbayes.compiled import in_threads, kernel
from textbayes.text.scanner import PUNCTUATION
from textbayes.text.tokens import Tokens

RESEMBLANCE = 0.7
"""Two documents are copies when they share this much of their word pairs, as the Jaccard index."""

_HASHES = 128
_BAND = 5
_DOCUMENTS_A_TASK = 512
_ODD = np.uint64(0xD6E8FEB86659FD93)


def originals(tokens: Tokens) -> np.ndarray:
    """Return for each document the earlier one that it is a copy of, or else the document itself.

    A copy resembles its original directly, so a chain of small edits does not join documents that differ. A document
    without words is no copy.
    """
    words, ids, kinds, bounds = tokens.words.hashes(), tokens.ids, tokens.kinds, tokens.bounds
    count = len(bounds) - 1
    multipliers = np.random.default_rng(0).integers(1 << 32, size=_HASHES, dtype=np.uint32) | np.uint32(1)
    signatures = np.full((count, _HASHES), 0xFFFFFFFF, np.uint32)

    def sign(start: int) -> None:
        stop = start + _DOCUMENTS_A_TASK
        _sign(words, ids, kinds, bounds[start : stop + 1], multipliers, signatures[start:stop])

    in_threads(sign, range(0, count, _DOCUMENTS_A_TASK))
    found = np.arange(count)
    buckets = np.full((_HASHES // _BAND, 3 * count), -1, np.int32)
    _match(signatures, buckets, found)
    return found


@kernel
def _sign(
    words: np.ndarray, ids: np.ndarray, kinds: np.ndarray, bounds: np.ndarray, multipliers: np.ndarray, out: np.ndarray
) -> None:
    """Write each document's MinHash signature: the least value of each hash function over its word pairs.

    The chance that two documents agree on a value is the Jaccard index of their pairs.
    """
    for d in range(len(out)):
        least, previous = out[d], np.uint64(1)
        for i in range(bounds[d], bounds[d + 1]):
            if kinds[i] != PUNCTUATION:
                word = words[ids[i]] ^ words[ids[i]] >> np.uint64(29)
                pair = np.uint32((previous * _ODD + word) * _ODD >> np.uint64(32))
                for h in range(len(least)):
                    least[h] = min(least[h], np.uint32(pair * multipliers[h]))
                previous = word


@kernel
def _match(signatures: np.ndarray, buckets: np.ndarray, found: np.ndarray) -> None:
    """Write each document's original into `found`.

    A bucket holds the latest original whose band hashed to it, so a document is compared with one candidate a band.
    """
    slots = np.empty(len(buckets), np.int64)
    for d in range(len(signatures)):
        own = signatures[d]
        if own[0] == own[1] == 0xFFFFFFFF:
            continue
        best = RESEMBLANCE * len(own)
        for band in range(len(buckets)):
            key = np.uint64(0)
            for h in range(band * _BAND, (band + 1) * _BAND):
                key = (key + own[h]) * _ODD
            slots[band] = (key >> np.uint64(32)) * np.uint64(buckets.shape[1]) >> np.uint64(32)
            other = buckets[band, slots[band]]
            if other >= 0 and signatures[other, band * _BAND] == own[band * _BAND]:
                same = 0
                for h in range(len(own)):
                    same += signatures[other, h] == own[h]
                if same > best:
                    best, found[d] = same, other
        if found[d] == d:
            for band in range(len(buckets)):
                buckets[band, slots[band]] = d
