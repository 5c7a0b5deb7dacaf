"""Finds the web pages among a chunk of documents, and puts their text in their place."""

import numpy as np

from textbayes.compiled import kernel
from textbayes.text import strings
from textbayes.text.strings import Texts

_HEAD = 2048


def plain(text: str) -> str:
    """What the tokenizer reads: the text of a web page, or any other document as it is."""
    from textbayes.text.html import is_page, page_text

    return page_text(text) if is_page(text) else text


def without_markup(chunk: Texts, data: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`strings.utf8` of the `plain` documents, given that of the raw ones."""
    suspects = _with_tags(data, offsets)
    if not len(suspects):
        return data, offsets
    from textbayes.text.html import is_page, page_text

    raw = strings.as_strings(strings.take(chunk, suspects))
    pages = {d: page_text(text) for d, text in zip(suspects.tolist(), raw, strict=True) if is_page(text)}
    if not pages:
        return data, offsets
    return strings.utf8([pages.get(d, text) for d, text in enumerate(strings.as_strings(chunk))])


@kernel
def _with_tags(data: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The documents with something like a tag near the start. Only these are worth a call to `is_page`."""
    found = np.empty(len(offsets) - 1, np.int64)
    count = 0
    for d in range(len(found)):
        head = data[offsets[d] : min(offsets[d + 1], offsets[d] + _HEAD)]
        tagged = False
        for block in range(0, len(head), 64):
            part, any_open = head[block : block + 64], False
            for i in range(len(part)):  # With no early exit, this compiles to vector instructions.
                any_open |= part[i] == 60
            if not any_open:
                continue
            for i in range(block, block + len(part)):
                if head[i] == 60:  # "<", then "!", "/" or "?", or a name that ends as a tag's name does.
                    j = i + 1
                    while j < len(head) and (97 <= head[j] | 32 <= 122 or (j > i + 1 and 49 <= head[j] <= 54)):
                        j += 1
                    after = head[j] if j < len(head) else 62
                    tagged |= after == 47 or (after == 62 or after <= 32 if j > i + 1 else after == 33 or after == 63)
        found[count] = d
        count += tagged
    return found[:count]
