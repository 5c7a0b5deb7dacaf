"""Which features would give away what one person wrote. docs/model-format.md says what a model still reveals.

A family is a text with its copies and near-copies. A word that only one family holds is private, and is saved as a
digest. A digest can't hide a number, since all numbers can be tried, so rare long numbers are not kept at all.
"""

from dataclasses import replace

import numpy as np

from textbayes.sparse import Rows, bounds_of
from textbayes.text.private_words import PrivateWords, is_private, key_of, unsealed
from textbayes.text.vocabulary import Vocabulary
from textbayes.text.words import Words

FEWEST_TO_SHARE = 2
"""The families that must hold a word for it to be readable, and a phrase or a piece of a word for it to be kept."""
FEWEST_FOR_A_NUMBER = 5
"""One customer may give the same card or phone number in several different texts."""
_LONG_NUMBER = 6  # Digits.
_SHORTEST_GROUP = 2  # Digits.


def may_be_in_long_number(vocabulary: Vocabulary, counts: Rows) -> np.ndarray:
    """Return a mask of the features that may be a long number, or a part of one that was typed in groups.

    Those are the words, phrases and pieces with a group of digits, unless some text has the feature and too few digits
    in all to make a long number, as "error 404" does.
    """
    digits = vocabulary.sum_over_words(_digits(vocabulary.words), _digits(vocabulary.pieces, are_pieces=True))
    numeric = np.flatnonzero(digits)
    numbers = counts.select(numeric)
    word_digits = digits[numeric] * (vocabulary.lengths()[numeric] == 1)
    text_digits = numbers.with_values(numbers.values * word_digits.take(numbers.indices)).row_sums()
    suspect = digits >= _SHORTEST_GROUP
    suspect[numeric] &= numbers.column_sums(text_digits < _LONG_NUMBER, presence=True) == 0
    return suspect


def with_private_words(vocabulary: Vocabulary, families: np.ndarray) -> Vocabulary:
    """Return the vocabulary with its words marked as private where too few `families` hold their column."""
    private = vocabulary.of_each_word(families < FEWEST_TO_SHARE)
    return replace(vocabulary, words=PrivateWords.marked(vocabulary.words, private))


def shuffled_last(vocabulary: Vocabulary, kept: np.ndarray, private: np.ndarray) -> np.ndarray:
    """Return the `kept` columns, with the `private` words shuffled and after the other words. Both are masks.

    In alphabetical order, a digest's neighbours would tell how its word begins.
    """
    words = vocabulary.single_words()
    columns, others = np.flatnonzero(kept[: len(words)]), len(words) + np.flatnonzero(kept[len(words) :])
    shuffled = np.random.default_rng(key_of(words.take(columns))).permutation(columns[private[columns]])
    return np.concatenate([columns[~private[columns]], shuffled, others])


def joined_privately(known: Vocabulary, new: Vocabulary) -> tuple[Vocabulary, list[np.ndarray]]:
    """Return `Vocabulary.union` of a model's features and a batch's, in the order in which they come.

    A word is private unless one of the two shows it. A word that is private in both stays so, since the batch's text
    may be a copy of the one that the model saw.
    """
    salt = known.words.salt if isinstance(known.words, PrivateWords) else None
    known = replace(known, words=unsealed(known.words, new.words))
    united, columns = Vocabulary.union([known, new], sort=False)
    private = np.ones(len(united.words), bool)
    for part in (known, new):
        private[united.words.find(part.words)[~is_private(part.words)]] = False
    return replace(united, words=PrivateWords.marked(united.words, private, salt)), columns


def _digits(words: Words, *, are_pieces: bool = False) -> np.ndarray:
    """The number of digits, in any script, of each word that could be a number or a group of one, and 0 for the rest.

    Such a word has a long run of digits. Or else it is at least half digits, and starts with one, or is the four
    characters that start an IBAN. A code such as `rx580` is an ordinary word. A piece may start anywhere in its word.
    """
    data = words.data[:-8]
    bounds = bounds_of(data & 0xC0 != 0x80)[words.offsets] if data.max(initial=0) > 127 else words.offsets.astype(int)
    is_digit = np.strings.isdecimal(np.frombuffer(data.tobytes().decode().encode("utf-32-le"), "<U1"))
    places = np.flatnonzero(is_digit)
    holders = np.searchsorted(bounds, places, "right") - 1
    digits, sizes = np.bincount(holders, minlength=len(words)), np.diff(bounds)

    is_number = 2 * digits >= sizes
    if not are_pieces:
        third, fourth = (is_digit.take(bounds[:-1] + place, mode="clip") for place in (2, 3))
        starts_iban = (sizes == 4) & (digits == 2) & third & fourth
        is_number &= is_digit[bounds[:-1]] | starts_iban
    span = _LONG_NUMBER - 1
    ends_run = (places[span:] - places[:-span] == span) & (holders[span:] == holders[:-span])
    is_number[holders[span:][ends_run]] = True
    return digits * is_number
