"""Labels whose spelling suggests a slip: two names for one class, or several classes in one cell."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, takewhile

from textbayes.tags import split_labels

_SHORTEST, _LONGEST = 4, 60  # Shorter labels are often codes, such as cpi and ipi, and longer ones aren't typed.
_MOST_NEIGHBOURS = 5  # More labels than this, each a letter from the next, are a series and not slips.
_ANY_SEPARATOR = re.compile(r"[,;|/+&\s]+|\band\b")
_JOINER = re.compile(r"[,;|/+&]|\band\b")


def skeleton(label: str) -> str:
    """A label without case, accents, spaces or punctuation. Signs that tell classes apart, as in C++ and -1, stay."""
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", label).casefold())
    return re.sub(r"[\s_'\"()\[\]]|(?<=[^\W\d])[-./](?=\s*[^\W\d])|(?<=\s)-(?=\s)|(?<=[^\W\d])\.$", "", plain.strip())


def look_alikes(labels: Sequence[str]) -> list[tuple[int, int]]:
    """Pairs of labels that have one skeleton, differ by a slip of one letter, or are a word and its abbreviation."""
    skeletons = [skeleton(label) for label in labels]
    buckets: dict[str, set[int]] = defaultdict(set)
    for number, name in enumerate(skeletons):
        for key in name, *_without_a_letter(name):
            buckets[key].add(number)
    pairs = {
        (a, b)
        for bucket in buckets.values()
        if len(bucket) <= _MOST_NEIGHBOURS
        for a, b in combinations(sorted(bucket), 2)
        if skeletons[a] == skeletons[b] or (_one_slip(skeletons[a], skeletons[b]) and not _series(labels[a], labels[b]))
    }
    return sorted(pairs | set(_abbreviations(labels)))


def combinations_of_labels(labels: Sequence[str]) -> list[int]:
    """The labels that read as a list: of other labels, or of names that recur in such lists."""
    known = {skeleton(label) for label in labels}
    lists = [{skeleton(str(part)) for part in split_labels(label)} - {""} for label in labels]
    uses = Counter(part for parts in lists if len(parts) > 1 for part in parts)
    found = []
    for number, label in enumerate(labels):
        listed = len(lists[number]) > 1 and any(part in known or uses[part] > 1 for part in lists[number])
        cuts = _parts(_JOINER, label), _parts(_ANY_SEPARATOR, label)
        if listed or any(len(parts) > 1 and parts <= known for parts in cuts):
            found.append(number)
    return found


def _parts(separator: re.Pattern[str], label: str) -> set[str]:
    return {skeleton(part) for part in separator.split(label)} - {""}


def _without_a_letter(name: str) -> list[str]:
    if not _SHORTEST <= len(name) <= _LONGEST:
        return []
    return [name[:i] + name[i + 1 :] for i in range(len(name)) if name[i].isalpha() and name[i] < "\u2e80"]


def _one_slip(first: str, second: str) -> bool:
    """Whether a letter was added, changed, or swapped with its neighbour."""
    if len(first) != len(second):
        return True
    places = [i for i in range(len(first)) if first[i] != second[i]]
    return places[-1] - places[0] <= 1 and (len(places) == 1 or sorted(first) == sorted(second))


def _series(first: str, second: str) -> bool:
    """Whether the labels differ only in a short tag, as `plan a` and `plan b` do."""
    words = [set(re.findall(r"[^\W_]+", label.casefold())) for label in (first, second)]
    return all(len(word) < _SHORTEST for word in words[0] ^ words[1])


def _abbreviations(labels: Sequence[str]) -> Iterator[tuple[int, int]]:
    words = sorted((label.strip().casefold(), number) for number, label in enumerate(labels) if label.strip().isalpha())
    for place, (short, a) in enumerate(words):
        following = islice(words, place + 1, place + 1 + _MOST_NEIGHBOURS)
        for _, b in takewhile(lambda other: len(short) >= 3 and other[0].startswith(short), following):  # noqa: B023
            yield min(a, b), max(a, b)
