"""Telling a collection's language from its stop words."""

import functools

import numpy as np

from textbayes.errors import choose
from textbayes.text.stop_words import LISTS
from textbayes.text.tokens import Tokens, scan
from textbayes.text.words import Words

_MINORITY = 0.1
_FEWEST_WORDS = 2
_SAMPLE = 500_000


def languages_of(tokens: Tokens, given: str | None = None) -> list[str]:
    """The main language, and then others with a tenth of its evidence, as mixed search results have.

    Each occurrence of a stop word is one vote, shared among the languages that have the word. A language needs more
    than one word's worth of different voters, so that "Los Angeles" is not Spanish. Without any, the answer is English.
    """
    if given is not None:
        choose(LISTS, given, "language")
        return [given]
    words, vote_weights = _table()
    word_ids = tokens.words.find(words)
    sample = tokens.ids[:: 1 + len(tokens.ids) // _SAMPLE]
    frequencies = np.bincount(sample, minlength=len(tokens.words))
    votes = np.r_[frequencies, 0][word_ids]  # A stop word that the texts lack has the id -1.
    evidence = votes @ vote_weights
    too_few_words = (votes > 0) @ vote_weights < _FEWEST_WORDS
    evidence[too_few_words & (np.array(list(LISTS)) != "english")] = 0
    ranked = np.argsort(-evidence, kind="stable")
    return [list(LISTS)[i] for i in ranked if evidence[i] > _MINORITY * evidence.max()] or ["english"]


def is_stop_word(words: Words, languages: list[str]) -> np.ndarray:
    """Which of `words` are stop words in one of the languages."""
    stops, vote_weights = _table()
    listed = vote_weights[:, [list(LISTS).index(language) for language in languages]].any(axis=1)
    return np.r_[listed, False][stops.find(words)]


@functools.cache
def _table() -> tuple[Words, np.ndarray]:
    """All the stop words, and words by languages: the share of each word's vote."""
    tokens = scan(list(LISTS.values()), html=False)
    listed = np.zeros((len(tokens.words), len(LISTS)))
    listed[tokens.ids, tokens.documents()] = 1
    return tokens.words, listed / listed.sum(axis=1, keepdims=True)
