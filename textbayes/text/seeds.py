"""Seed words: checking them, and finding the documents that hold them."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.labels import is_missing
from textbayes.messages import note
from textbayes.sparse import Rows, bounds_of
from textbayes.text.tokens import Tokenizer, Tokens
from textbayes.text.words import Words

_EXAMPLE = '{"sport": ["match", "world cup"], "money": ["bank"]}'
_OTHER_FORM = 0.5
_MOST_NOTES = 10
_MOST_SPELLINGS = 100_000


def seed_lists(seeds: Any) -> dict[Any, list[str]]:
    """Check a user's seeds, and return a list of phrases for each class. One phrase may stand without a list."""
    if seeds is None:
        return {}
    if not hasattr(seeds, "items"):
        raise TextBayesError(f"Seeds map each class to its words, as in {_EXAMPLE}.")
    lists = {}
    for label, given in seeds.items():
        phrases = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        if hasattr(given, "items") or not all(isinstance(phrase, str) for phrase in phrases):
            raise TextBayesError(f"The seeds of {label!r} must be words or phrases, as in {_EXAMPLE}.")
        if is_missing(label) or not str(label).strip():
            raise TextBayesError(f"The seeds {phrases!r} have no class.")
        lists[label] = list(dict.fromkeys(phrases))
    return lists


def mentions(
    tokens: Tokens,
    seeds: Sequence[Sequence[str]],
    classes: Sequence[Any],
    labelled: Collection[int],
    stem: str | None = None,
) -> Rows:
    """Return how strongly each document mentions each class, as a matrix of documents by classes.

    A cell is the sum over the class's `seeds` of log(1 + occurrences) times the seed's idf. An English plural or
    singular of a seed counts half. With a `stem` language, stems are compared. A seed that occurs nowhere gets a note.
    A class that is left with no seed is an error, unless it is one of the `labelled`.
    """
    phrases = [(c, phrase) for c, given in enumerate(seeds) for phrase in given]
    words = _words_of([phrase for _, phrase in phrases], stem)
    _check_distinct(phrases, words, classes)
    finder = _Finder(tokens.stemmed(stem) if stem else tokens, words)
    cells, amounts = [np.empty(0, np.int64)], [np.empty(0)]
    missing = []
    for number, (c, phrase) in enumerate(phrases):
        exact, *others = finder.documents(number)
        if not len(exact):
            missing.append((c, phrase))
            continue
        documents, place = np.unique(np.concatenate([exact, *others]), return_inverse=True)
        is_exact = np.arange(len(place)) < len(exact)
        times = np.bincount(place, np.where(is_exact, 1, _OTHER_FORM))
        cells.append(documents * len(classes) + c)
        amounts.append(np.log1p(times) * np.log(len(tokens.bounds) / len(documents)))
    found, cell = np.unique(np.concatenate(cells), return_inverse=True)
    documents, columns = np.divmod(found, len(classes))
    covered = {*np.unique(columns).tolist(), *labelled}
    _report(missing, [c for c in range(len(classes)) if c not in covered], classes, tokens)
    bounds = bounds_of(np.bincount(documents, minlength=len(tokens.bounds) - 1))
    values = np.bincount(cell, np.concatenate(amounts)).astype(float)
    return Rows(bounds, columns.astype(np.int32), values, len(classes))


class _Finder:
    """Finds phrases among tokens. A search takes time in proportion to how often the phrase's first word occurs."""

    def __init__(self, tokens: Tokens, phrases: list[list[str]]) -> None:
        self._tokens, self._forms = tokens, []
        for words in phrases:
            endings = _forms(words[-1]) if words else []
            self._forms.append([tokens.words.find(Words.of([*words[:-1], last])) for last in endings])
        first = np.zeros(len(tokens.words) + 1, bool)
        first[[ids[0] for forms in self._forms for ids in forms]] = True
        places = np.flatnonzero(first.take(tokens.ids))
        self._places = places[np.argsort(tokens.ids[places], kind="stable")]
        self._firsts = tokens.ids[self._places]

    def documents(self, number: int) -> list[np.ndarray]:
        """The document of each occurrence of a phrase: as it was given, and then in each of its other forms."""
        return [self._search(ids) for ids in self._forms[number]] or [np.empty(0, np.int64)]

    def _search(self, ids: np.ndarray) -> np.ndarray:
        start, stop = np.searchsorted(self._firsts, [ids[0], ids[0] + 1])
        places = self._places[start:stop]
        documents = np.searchsorted(self._tokens.bounds, places, side="right") - 1
        whole = places + len(ids) <= self._tokens.bounds[documents + 1]
        for offset in range(1, len(ids)):
            whole &= self._tokens.ids.take(places + offset, mode="clip") == ids[offset]
        return documents[whole]


def _check_distinct(phrases: list[tuple[int, str]], words: list[list[str]], classes: Sequence[Any]) -> None:
    own: dict[int, set[tuple[str, ...]]] = {}
    for (c, _), phrase in zip(phrases, words, strict=True):
        own.setdefault(c, set()).add(tuple(phrase))
    first: dict[frozenset, int] = {}
    for c, seeds in own.items():
        if (other := first.setdefault(frozenset(seeds), c)) != c:
            raise TextBayesError(
                f"The classes {classes[other]!r} and {classes[c]!r} have the same seeds. Give each a word of its own."
            )


def _words_of(phrases: list[str], stem: str | None = None) -> list[list[str]]:
    if not phrases:
        return []
    tokens = Tokenizer(stem=stem, html=False).scan(phrases)
    words = np.array(tokens.words.strings(), object)[tokens.ids]
    return [part.tolist() for part in np.split(words, tokens.bounds[1:-1])]


def _forms(word: str) -> list[str]:
    """The word, and what may be its plural or singular. A wrong guess is seldom a word at all."""
    if len(word) < 3 or not word.isascii():
        return [word]
    if word.endswith("s") and not word.endswith("ss"):
        singular = word[:-3] + "y" if word.endswith("ies") else word[:-1]
        return [word, singular] if len(word) > 3 else [word]
    return [word, word + "s", word[:-1] + "ies" if word.endswith("y") else word + "es"]


def _report(missing: list[tuple[int, str]], uncovered: list[int], classes: Sequence[Any], tokens: Tokens) -> None:
    """Note the `missing` seeds, or refuse if there are `uncovered` classes, which have neither a seed nor a label."""
    if not missing and not uncovered:
        return
    from difflib import get_close_matches

    commonest = np.argsort(-np.bincount(tokens.ids, minlength=len(tokens.words)), kind="stable")[:_MOST_SPELLINGS]
    known = tokens.words.take(commonest).strings()

    def absent(c: int, phrase: str) -> str:
        unknown = [word for word in _words_of([phrase])[0] if word not in known]
        near = get_close_matches(unknown[0], known, cutoff=0.7) if unknown else []
        advice = f" Near spellings: {', '.join(near)}." if near else ""
        return f"The seed {phrase!r} of {classes[c]!r} is in no document.{advice}"

    if uncovered:
        first, *rest = uncovered
        reasons = [absent(c, phrase) for c, phrase in missing if c == first][:_MOST_NOTES]
        verdict = f"The class {classes[first]!r} has no usable seed: give it a word that its documents use, or a label."
        others = f" The same goes for {', '.join(repr(classes[c]) for c in rest[:5])}." if rest else ""
        raise TextBayesError(" ".join([*reasons, verdict]) + others)
    for c, phrase in missing[:_MOST_NOTES]:
        note(absent(c, phrase))
    if len(missing) > _MOST_NOTES:
        note(f"{len(missing) - _MOST_NOTES:,} more seeds are in no document.")
