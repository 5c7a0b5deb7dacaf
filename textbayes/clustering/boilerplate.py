"""Template text that many documents share, such as the prompts of a form or the footer of a mail."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice

_SAMPLE = 1000
_FEWEST_DOCUMENTS = 8
_FEWEST_LINES = 3
_FORM_SHARE = 0.02
"""A line, or a prompt that ends in a colon, is boilerplate once this share of the documents have it."""
_SENTENCE_SHARE = 0.4
"""A sentence in running text needs many more, since documents on one topic also repeat each other."""
_NEGLIGIBLE = 0.02
"""Boilerplate that makes up less than this share of the text is left in, which spares a pass over all of it."""
_FEWEST_OWN_WORDS = 3
"""With fewer words that the boilerplate lacks, a document is a near-duplicate rather than a filled-in form."""
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff]+")
"""Chinese and Japanese have no spaces, and their words have about two characters."""


def without_boilerplate(texts: list[str], forms_only: bool = False) -> list[str]:
    """The texts, less the lines and sentences that many of them share.

    `forms_only` leaves texts of one or two lines alone. Among search results, those that share a snippet are mirrors.
    """
    distinct = list(dict.fromkeys(texts))
    sample = distinct[:: 1 + len(distinct) // _SAMPLE]
    shared = _shared_segments(sample, forms_only)
    if not shared:
        return texts
    own_text = partial(_own_text, shared=shared, shared_words=set(_words("\n".join(shared))))
    removed = sum(len(text) - len(own_text(text)) for text in sample)
    if removed < _NEGLIGIBLE * sum(map(len, sample)):
        return texts
    return list(map(own_text, texts))


def _shared_segments(texts: list[str], forms_only: bool) -> set[str]:
    in_forms: Counter[str] = Counter()
    in_any_text: Counter[str] = Counter()
    for text in texts:
        lines = list(filter(None, map(str.strip, text.split("\n"))))
        is_form = len(lines) >= _FEWEST_LINES
        if forms_only and not is_form:
            continue
        segments = set(_segments(text))
        in_any_text.update(segments)
        in_forms.update(segment for segment in segments if segment.endswith(":") and (is_form or " " in segment))
        if is_form:
            in_forms.update({line for line in lines if not line.endswith(":")})

    def frequent(counts: Counter[str], share: float) -> list[str]:
        fewest = max(_FEWEST_DOCUMENTS, share * len(texts))
        return [text for text, count in counts.items() if count >= fewest]

    found = frequent(in_forms, _FORM_SHARE) + frequent(in_any_text, _SENTENCE_SHARE)
    return {segment for text in found for segment in _segments(text)}


def _own_text(text: str, shared: set[str], shared_words: set[str]) -> str:
    segments = _segments(text)
    if shared.isdisjoint(segments):
        return text
    own = "\n".join([segment for segment in segments if segment not in shared])
    own_words = (word for word in _words(own) if word not in shared_words)
    return own if len(list(islice(own_words, _FEWEST_OWN_WORDS))) == _FEWEST_OWN_WORDS else text


def _words(text: str) -> Iterator[str]:
    return (found[0] for found in _WORD.finditer(text))


def _segments(text: str) -> list[str]:
    """The lines of a text, cut again after each sentence and colon. This is several times quicker than a pattern."""
    for mark in ".?!:":
        text = text.replace(f"{mark} ", f"{mark}\n")
    if not text.isascii():
        for mark in "。？！":
            text = text.replace(mark, f"{mark}\n")
        text = text.replace("：", ":\n")
    return list(filter(None, map(str.strip, text.split("\n"))))
