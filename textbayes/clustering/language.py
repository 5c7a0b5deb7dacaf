"""A collection's language, and what grouping and naming know about English words beyond its stop words."""

import functools

import numpy as np

from textbayes.errors import choose
from textbayes.text.stop_words import LISTS
from textbayes.text.tokens import Tokens, scan
from textbayes.text.words import Words

_MINORITY = 0.1
_FEWEST_WORDS = 2
_SAMPLE = 500_000
_OF_THE_WEB = """
    amazon asp aspx blog britannica browse click com comment contact copyright disambiguation ebay edu encyclopaedia
    encyclopedia facebook faq forum free google gov home homepage htm html http https inc index info information
    instagram link linkedin llc login ltd myspace net official online org page pdf php pinterest post profile reddit
    redirect search site twitter web website welcome wiki wikipedia www yahoo youtube
"""
_OF_DESCRIPTIONS = """
    add answer article available base best big call category check come complete contain content create day definition
    description detail different feature find first follow form full general get give go good great guide help high
    image include kind know known large last latest learn like list little locate long look main major make mean name
    need new news number offer old original overview part people photo picture popular provide read really refer
    relate resource result review right said say second section see set share small source special start take term
    thing time today top topic type update use various video view visit want way word work world write year
"""
_OF_DATES = """
    january february march april june july august september october november december
    jan feb mar apr jun jul aug sep oct nov dec
"""
_OF_REQUESTS = """
    come get give go good got hello hi know let like make need new please said say see take tell thank think try use
    want way
"""
_OF_ADDRESSES = "com edu gov htm html http https net org www"

WEB_WORDS = (_OF_THE_WEB + _OF_DESCRIPTIONS + _OF_DATES).split()
"""Words that turn up in search results on any topic. A hundred results are too few to tell that by counting."""
GENERAL_WORDS = (_OF_REQUESTS + _OF_ADDRESSES).split()
"""Words that turn up in any kind of text."""

NEGATIONS = ("cannot", "never", "no", "not")
_PARTICLES = ("down", "off", "out", "up")
_VERBS_WITH_IN = ("check", "log", "opt", "plug", "sign")
_LINKING_WORDS = ("a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with")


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


def is_particle(word: str, after: str) -> bool:
    """Whether a stop word completes the word before it, as in "top up" and "log in"."""
    return word in _PARTICLES or (word in ("in", "on") and after.startswith(_VERBS_WITH_IN))


def without_linking_ends(words: list[str]) -> list[str]:
    """The words, less any articles, prepositions and conjunctions at either end."""
    kept = [
        i
        for i, word in enumerate(words)
        if word.lower() not in _LINKING_WORDS or (i > 0 and is_particle(word.lower(), after=words[i - 1].lower()))
    ]
    return words[kept[0] : kept[-1] + 1] if kept else []
