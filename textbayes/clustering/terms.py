"""The terms that documents are grouped by: stems and pairs of stems, weighted by their words' roles."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from textbayes.clustering.language import GENERAL_WORDS, WEB_WORDS, is_stop_word
from textbayes.compiled import in_threads
from textbayes.sparse import Rows
from textbayes.text.scanner import GLUED, PUNCTUATION, SYMBOL
from textbayes.text.stemming import LANGUAGES, stemmer
from textbayes.text.tokens import Tokens
from textbayes.text.words import Keys, Words

STOP, QUERY, COMMON, CONTENT = range(4)
"""The roles of a word: a stop word or punctuation, one of the query's, one found under any topic, and the rest."""

_WORD_WEIGHTS = np.array([0, 0, 0.35, 1])
_PAIR_WEIGHT = 0.5
_DOCUMENTS_A_TASK = 512
_EVERYWHERE = 0.8
_FEWEST_TO_TELL = 4
_ENDINGS = (b"ies", b"y"), (b"s", b""), (b"es", b""), (b"ed", b"e"), (b"ed", b""), (b"ing", b"e"), (b"ing", b"")


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Each of `words` has a stem, numbered from 0, and a role."""

    words: Words
    stems: np.ndarray
    roles: np.ndarray

    @staticmethod
    def of(tokens: Tokens, query: Words, languages: list[str], from_web: bool = False) -> "Lexicon":
        common_words = (WEB_WORDS if from_web else GENERAL_WORDS) if "english" in languages else []
        words, ids = Words.union([tokens.words, query, Words.of(common_words)])
        stems, query_stems, common = map(_stems(words, languages[0]).take, ids)
        by_stem = np.full(len(words), CONTENT, np.int8)
        by_stem[common], by_stem[query_stems] = COMMON, QUERY
        roles = by_stem[stems]
        roles[(roles == CONTENT) & (np.diff(tokens.words.offsets) == 1)] = COMMON
        if len(languages) > 1:
            roles[(roles != QUERY) & is_stop_word(tokens.words, languages[1:])] = STOP
        roles[is_stop_word(tokens.words, languages[:1])] = STOP
        roles[tokens.ids[(tokens.kinds == PUNCTUATION) | (tokens.kinds == SYMBOL)]] = STOP
        # A stop word shares its stem with no other word: "being" is no bee.
        stops = np.flatnonzero(roles == STOP)
        stems[stops] = len(words) + np.arange(len(stops))
        return Lexicon(tokens.words, stems, roles)


def count_terms(tokens: Tokens, lexicon: Lexicon, short: bool) -> tuple[Rows, np.ndarray]:
    """Documents by terms, and each term's weight.

    Neighbouring characters of unspaced scripts always form pairs; in a `short` list, so do neighbouring words. A pair
    may hold one word of the query, since "Helena Cain" says more than "Helena". In a large collection stop words are
    counted too, with weight 0.
    """
    weights = np.zeros(lexicon.stems.max(initial=0) + 1)
    weights[lexicon.stems] = _WORD_WEIGHTS[lexicon.roles]
    firsts = range(0, max(len(tokens.bounds) - 1, 1), _DOCUMENTS_A_TASK)
    blocks = [_part(tokens, first, first + _DOCUMENTS_A_TASK) for first in firsts]
    found = in_threads(lambda block: _pairs(block, lexicon, short), blocks)
    keys = np.sort(np.concatenate([keys for _, keys in found]))
    keys = keys[run_starts(keys)]
    pairs, width = Keys(keys), len(weights) + len(keys)

    def count(block: Tokens, ends: np.ndarray, own_keys: np.ndarray) -> Rows:
        roles = lexicon.roles.take(block.ids)
        counted = roles > QUERY if short else (roles != QUERY) & (block.kinds != PUNCTUATION)
        positions = np.flatnonzero(counted)
        word_terms = lexicon.stems.take(block.ids.take(positions))
        pair_terms = pairs.find(own_keys, len(weights))
        terms = np.insert(word_terms, np.searchsorted(positions, ends), pair_terms)
        bounds = np.searchsorted(positions, block.bounds) + np.searchsorted(ends, block.bounds)
        counts = sparse.csr_array((np.ones(len(terms)), terms, bounds.astype(np.int32)), (len(bounds) - 1, width))
        counts.sum_duplicates()
        return Rows(counts.indptr.astype(np.int64), counts.indices, counts.data, width)

    counts = Rows.stack(in_threads(lambda i: count(blocks[i], *found[i]), range(len(blocks))))
    return counts, np.append(weights, np.full(len(keys), _PAIR_WEIGHT))


def without_likely_query(counts: Rows, weights: np.ndarray, lexicon: Lexicon) -> tuple[np.ndarray, Lexicon]:
    """Where no query is given, the terms that nearly all documents have are taken for it."""
    everywhere = (counts.column_sums(presence=True) > _EVERYWHERE * len(counts)) & (len(counts) >= _FEWEST_TO_TELL)
    roles = np.where(everywhere[lexicon.stems], np.minimum(lexicon.roles, QUERY), lexicon.roles)
    return weights * ~everywhere, replace(lexicon, roles=roles)


def run_starts(values: np.ndarray) -> np.ndarray:
    """Where each run of equal values starts."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def _part(tokens: Tokens, first: int, stop: int) -> Tokens:
    bounds = tokens.bounds[first : stop + 1]
    run = slice(bounds[0], bounds[-1])
    return Tokens(tokens.words, tokens.ids[run], tokens.kinds[run], bounds - bounds[0])


def _pairs(tokens: Tokens, lexicon: Lexicon, short: bool) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the tokens that end a pair, and the two stems of each as one key."""
    follows = np.append(short | (tokens.kinds >= GLUED), False)
    follows[tokens.bounds] = False
    ends = np.flatnonzero(follows)
    first, second = tokens.ids[ends - 1], tokens.ids[ends]
    roles = lexicon.roles[first], lexicon.roles[second]
    kept = (np.minimum(*roles) > STOP) & (np.maximum(*roles) == CONTENT)
    return ends[kept], lexicon.stems[first[kept]].astype(np.int64) << 32 | lexicon.stems[second[kept]]


def _stems(words: Words, language: str) -> np.ndarray:
    """A number for each word, shared by those with one Snowball stem."""
    if language == "english":
        return _english_bases(words)
    if language not in LANGUAGES:
        return np.arange(len(words), dtype=np.int32)
    return Words.union([Words.of(map(stemmer(language), words.strings()))])[1][0]


def _english_bases(words: Words) -> np.ndarray:
    """Each word's id, or that of the word without its ending if that occurs too.

    This groups English results as well as Snowball does, and spares the command the second that NLTK takes to load.
    """
    bases = np.arange(len(words), dtype=np.int32)
    starts, stops = words.offsets[:-1], words.offsets[1:]
    for ending, replacement in reversed(_ENDINGS):
        found = np.flatnonzero(stops - starts > 2 + len(ending) - len(replacement))
        for back, letter in enumerate(reversed(ending), 1):
            found = found[words.data[stops[found] - back] == letter]
        data, cuts = words.data.copy(), stops[found] - len(ending)
        if replacement:
            data[cuts] = replacement[0]
        shorter, ids = Words.distinct(data, starts[found], cuts + len(replacement))
        known = words.find(shorter)[ids]
        bases[found[known >= 0]] = known[known >= 0]
    return bases[bases]
