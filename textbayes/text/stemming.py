"""Snowball stems, through NLTK, worked out once a word."""

import functools
from collections.abc import Callable

from textbayes.errors import choose

LANGUAGES = (
    "arabic", "danish", "dutch", "english", "finnish", "french", "german", "hungarian", "italian", "norwegian",
    "portuguese", "romanian", "russian", "spanish", "swedish",
)  # fmt: skip
FORMAT_1_STEMMERS = {"arabic": "arabic-format-1", "romanian": "romanian-format-1"}
"""The stemmers that differed when model format 1 was written. A model keeps the one that it was trained with."""

_LONGEST_WORD = 64
_COMMA_TO_CEDILLA = str.maketrans("șț", "şţ")  # NLTK's Romanian rules know only the older spelling.


def check_language(language: str) -> None:
    choose(dict.fromkeys(LANGUAGES), language, "stemming language")


@functools.cache
def stemmer(language: str) -> Callable[[str], str]:
    """A function from a case-folded word to its stem, which is never empty and depends on that word alone."""
    from nltk.stem.snowball import SnowballStemmer

    if language not in FORMAT_1_STEMMERS.values():
        check_language(language)
    algorithm = type(SnowballStemmer(language.partition("-")[0]).stemmer)

    @functools.lru_cache(1 << 20)
    def stem(word: str) -> str:
        if language == "romanian":
            word = word.translate(_COMMA_TO_CEDILLA)
        if len(word) > _LONGEST_WORD:
            return word
        # Each word gets a stemmer of its own, because NLTK's Arabic one carries flags from one word to the next.
        snowball = algorithm()
        if language == FORMAT_1_STEMMERS["arabic"]:
            # These models shared one stemmer, in which the first word with a pronoun suffix set this flag for good.
            snowball.suffixes_verb_step1_success = True
        return snowball.stem(word) or word

    return stem
