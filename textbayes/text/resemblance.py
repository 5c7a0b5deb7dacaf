"""Families of texts that say the same thing, whatever numbers, greetings and signatures come with it.

The Jaccard index can't tell them in short texts. A question shares less with its own copy under a greeting than
"what is the capital of Peru" does with "what is the capital of Chad". So what differs is weighed as well:

- Numbers are passed over.
- A word in a phrase that many texts have, such as a disclaimer or the start of a question, weighs little.
- A clause that is added, such as a name or `Re:`, counts far less than a word that is changed within a clause.
"""

from typing import NamedTuple

import numpy as np

from textbayes.compiled import kernel, prefetch
from textbayes.sparse import bounds_of
from textbayes.text.wording import Wording

_FEWEST_WORDS = 3
_RARE = 8
"""A word weighs 1 if its phrases are in at most this many texts, and less in proportion if they are in more."""
_MOST_CHANGED = 0.1
"""The most that changed words may weigh, as a fraction of the shared ones."""
_MOST_ADDED = 1.5
"""The same for added clauses. It holds up to `_SHORT` shared words, and more of those make no more room."""
_SHORT = 15
_EXTENSION = 2.0
"""Words that lengthen a shared clause count this many times as much as an added clause."""
_LONG = 40
_MOST_DIFFERENT = 0.3
"""From `_LONG` shared words on, this fraction may differ in any way."""
_SAMPLED_FROM, _SAMPLED = 80, 8
"""Of a text with this many words, one phrase in so many is looked up."""
_PROBES, _MOST_HOLDERS, _CANDIDATES = 8, 24, 3
_ODD = np.uint64(0xD6E8FEB86659FD93)


class _Overlap(NamedTuple):
    """What a text has in common with another. All but `words` are weights of words."""

    words: int
    """The number of shared words."""
    shared: float
    telling: float
    """The shared words again, where each weighs as the rarest phrase of its clause does."""
    changed: float
    """The words that differ in among the shared ones."""
    before: float
    after: float
    """The words that differ at either end, within the first or last shared clause."""
    added: float
    """The clauses that are not shared."""


def family_heads(wording: Wording) -> np.ndarray:
    """Return for each text the position of the head of its family, which is its own if it has no near-copy.

    Every member resembles the head, its family's shortest text, directly. So a chain of small edits does not join
    texts that differ. The families don't depend on the order of the texts.
    """
    # Of the texts with the same words, the one with most clauses stands for all.
    by_clauses = np.argsort(-wording.clauses, kind="stable")
    _, firsts, same_words = np.unique(wording.digests[by_clauses], return_index=True, return_inverse=True)
    firsts = by_clauses[firsts]
    order = np.argsort(wording.lengths[firsts], kind="stable")
    order = order[wording.lengths[firsts[order]] >= _FEWEST_WORDS]
    compared = firsts[order]

    heads = np.full(len(firsts), -1)
    heads[order] = compared[_heads(wording.words, wording.starts[compared], wording.lengths[compared])]
    found = np.empty(len(by_clauses), np.int64)
    found[by_clauses] = heads[same_words]
    return np.where(found < 0, np.arange(len(found)), found)


def _heads(words: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """For each of these runs of words, shortest first, the number of the earlier one that it copies, or its own."""
    bounds = bounds_of(lengths + 2)
    looked_up = np.where(lengths < _SAMPLED_FROM, lengths + 2, lengths // _SAMPLED).sum()
    bits = min(int(4 * looked_up + (1 << 16)).bit_length(), 26)
    slots = _phrase_slots(words, starts, starts + lengths, bounds, bits)
    return _match(words, starts, starts + lengths, slots, bounds, _count_holders(slots, bounds, bits), bits)


@kernel
def _phrase_slots(
    words: np.ndarray, starts: np.ndarray, stops: np.ndarray, bounds: np.ndarray, bits: int
) -> np.ndarray:
    """A hash of every three words in a row, or 0 for those that are not looked up.

    Texts are padded, so word i of a text is in its phrases i to i + 2.
    """
    slots = np.empty(bounds[-1], np.uint32)
    for d in range(len(starts)):
        text, own = words[starts[d] : stops[d]], slots[bounds[d] : bounds[d + 1]]
        mask = np.uint64(0 if len(text) < _SAMPLED_FROM else _SAMPLED - 1)
        first = second = np.uint64(0)
        for i in range(len(own)):
            third = np.uint64(text[i] >> 1 if i < len(text) else 0)
            phrase = ((first * _ODD + second) * _ODD + third) * _ODD
            own[i] = (phrase >> np.uint64(64 - bits)) * np.uint64(phrase >> np.uint64(32) & mask == 0)
            first, second = second, third
    return slots


@kernel
def _count_holders(slots: np.ndarray, bounds: np.ndarray, bits: int) -> np.ndarray:
    """For each phrase of each text, about how many texts have it. One that is not looked up gets the last count."""
    table = np.zeros(2 << bits, np.uint16)  # Each slot's count, and the low bits of the last text that was counted.
    for d in range(len(bounds) - 1):
        mark = d % 0xFFFF + 1
        for i in range(bounds[d], bounds[d + 1]):
            prefetch(table, 2 * np.int64(slots[min(i + 24, len(slots) - 1)]))
            place = 2 * np.int64(slots[i])
            if place and table[place + 1] != mark and table[place] < 0xFFFF:
                table[place] += 1
                table[place + 1] = mark
    holders = np.empty(len(slots), np.uint16)
    for d in range(len(bounds) - 1):
        last = np.uint16(1)
        for i in range(bounds[d], bounds[d + 1]):
            count = table[2 * np.int64(slots[i])]
            holders[i] = last = count if count else last
    return holders


@kernel
def _weight(holders: np.ndarray, i: int) -> float:
    """The weight of word i of a text, given the holders of the text's phrases."""
    return _RARE / max(holders[i], holders[i + 1], holders[i + 2], _RARE)


@kernel
def _match(
    words: np.ndarray, starts: np.ndarray, stops: np.ndarray, slots: np.ndarray, bounds: np.ndarray,
    holders: np.ndarray, bits: int,
) -> np.ndarray:  # fmt: skip
    """Do the work of `_heads`. A text is compared with the few earlier heads that have most of its rarest phrases."""
    heads = np.arange(len(starts))
    latest = np.zeros(1 << bits, np.int32)  # Each phrase's heads are a list, linked through `earlier`.
    earlier, owners, entries = np.empty(len(slots) + 1, np.int32), np.empty(len(slots) + 1, np.int32), 0
    votes, voted = np.zeros(len(starts), np.int32), np.empty(_PROBES * _MOST_HOLDERS, np.int64)
    for d in range(len(starts)):
        own, own_holders = words[starts[d] : stops[d]], holders[bounds[d] : bounds[d + 1]]
        own_slots = slots[bounds[d] : bounds[d + 1]]
        shared = 0
        for count in own_holders:  # `np.count_nonzero` would have every command import numba's linear algebra.
            shared += count > 1
        if len(own) >= _SAMPLED_FROM and 2 * shared < len(own):
            continue  # Most of this long text is in no other.
        count = _vote(own_slots, own_holders, latest, earlier, owners, votes, voted)
        for _ in range(min(count, _CANDIDATES)):
            other = voted[0]
            for candidate in voted[1:count]:
                other = candidate if votes[candidate] > votes[other] else other
            votes[other] = 0
            other_holders = holders[bounds[other] : bounds[other + 1]]
            if _are_near_copies(own, own_holders, words[starts[other] : stops[other]], other_holders):
                heads[d] = other
                break
        for candidate in voted[:count]:
            votes[candidate] = 0
        if heads[d] == d:
            for i in range(len(own_slots)):
                if own_slots[i] and own_holders[i] > 1:
                    entries += 1
                    earlier[entries], owners[entries] = latest[own_slots[i]], d
                    latest[own_slots[i]] = entries
    return heads


@kernel
def _vote(
    slots: np.ndarray, holders: np.ndarray, latest: np.ndarray, earlier: np.ndarray, owners: np.ndarray,
    votes: np.ndarray, voted: np.ndarray,
) -> int:  # fmt: skip
    """Vote for the heads that have a text's rarest phrases, by their rarity. List them in `voted`, and count them."""
    probes = np.full(_PROBES, -1)
    for i in range(len(slots)):
        if holders[i] > 1 and (probes[-1] < 0 or holders[i] < holders[probes[-1]]) and latest[slots[i]]:
            place = _PROBES - 1
            while place and (probes[place - 1] < 0 or holders[i] < holders[probes[place - 1]]):
                probes[place] = probes[place - 1]
                place -= 1
            probes[place] = i
    count = 0
    for i in probes:
        entry = latest[slots[i]] if i >= 0 else 0
        for _ in range(_MOST_HOLDERS):
            if not entry:
                break
            voted[count] = owners[entry]
            count += votes[owners[entry]] == 0
            votes[owners[entry]] += 1 + 0xFFFF // holders[i]
            entry = earlier[entry]
    return count


@kernel
def _are_near_copies(text: np.ndarray, holders: np.ndarray, head: np.ndarray, head_holders: np.ndarray) -> bool:
    one = _overlap(head, head_holders, text)
    if one.words < _FEWEST_WORDS or one.changed > _MOST_DIFFERENT * one.shared:
        return False
    other = _overlap(text, holders, head)
    shared, changed = min(one.shared, other.shared), one.changed + other.changed
    ends = one.before + one.after + other.before + other.after
    if one.words >= _LONG and changed + ends + one.added + other.added <= _MOST_DIFFERENT * shared:
        return True

    # Where both texts go on past what they share, one has changed the other's words.
    # A sign-off that no mark sets apart is common, if less so than its first word, and squaring all but drops it.
    swapped = min(one.before, other.before), min(one.after, other.after)
    changed += 2 * (min(swapped[0], swapped[0] ** 2) + min(swapped[1], swapped[1] ** 2))
    added = one.added + _EXTENSION * (one.before + one.after)
    other_added = other.added + _EXTENSION * (other.before + other.after)
    room = _MOST_ADDED * min(one.telling, other.telling, _SHORT)
    is_unchanged = changed <= _MOST_CHANGED * shared
    return is_unchanged and max(added, other_added) <= room and min(added, other_added) <= room / 2


@kernel
def _overlap(text: np.ndarray, holders: np.ndarray, other: np.ndarray) -> _Overlap:
    """A word is shared if it is in a pair that both texts have, and a clause if most of its weight is."""
    is_shared = _in_shared_pairs(text, other)
    words, shared, telling, changed, before, after, added = 0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    first = 0
    for stop in range(1, len(text) + 1):
        if stop < len(text) and not text[stop] & 1:
            continue
        count, inside, outside, fewest_holders = 0, 0.0, 0.0, 0xFFFF
        for i in range(first, stop):
            count += is_shared[i]
            inside += _weight(holders, i) * is_shared[i]
            outside += _weight(holders, i) * (not is_shared[i])
            if i >= first + 2 and is_shared[i - 2] and is_shared[i - 1] and is_shared[i]:
                fewest_holders = min(fewest_holders, holders[i])
        if inside <= outside and 2 * count <= stop - first:
            added += outside
        else:
            telling += max(inside, count * _RARE / max(fewest_holders, _RARE))
            for i in range(first, stop):
                if is_shared[i]:
                    words, shared, changed, after = words + 1, shared + _weight(holders, i), changed + after, 0.0
                elif words:
                    after += _weight(holders, i)
                else:
                    before += _weight(holders, i)
        first = stop
    return _Overlap(words, shared, telling, changed, before, after, added)


@kernel
def _in_shared_pairs(text: np.ndarray, other: np.ndarray) -> np.ndarray:
    bits = 12
    while 1 << bits < 32 * len(other):
        bits += 1
    has_pair = np.zeros(1 << bits, np.bool_)
    for i in range(1, len(other)):
        has_pair[_pair_slot(other, i, bits)] = True
    is_shared = np.zeros(len(text), np.bool_)
    for i in range(1, len(text)):
        if has_pair[_pair_slot(text, i, bits)]:
            is_shared[i - 1] = is_shared[i] = True
    return is_shared


@kernel
def _pair_slot(text: np.ndarray, i: int, bits: int) -> np.uint64:
    """A hash of the pair of words that ends at word i."""
    return (np.uint64(text[i - 1] >> 1) * _ODD + np.uint64(text[i] >> 1)) * _ODD >> np.uint64(64 - bits)
