"""Bytes as text. A byte-order mark decides the encoding, and otherwise its name does."""

import codecs
from collections.abc import Iterator
from itertools import chain

import webencodings


def find_encoding(name: str) -> webencodings.Encoding | None:
    """What a name means in the WHATWG Encoding standard, where `iso-8859-1` is Windows-1252, or else in Python."""
    try:
        found = webencodings.lookup(name)
        if found is None or found.name == "replacement":  # Browsers refuse these, but old mail uses them.
            b"\xff".decode(name, "replace")  # This refuses codecs that are not for text, such as base64.
            return webencodings.Encoding(name, codecs.lookup(name))
    except (LookupError, ValueError):
        return None
    # The standard decodes GBK as GB18030, which contains it.
    return webencodings.lookup("gb18030") if found.name == "gbk" else found


def decode(data: bytes, declared: str | None, default: str) -> str:
    """A page or a part of a message as text. Bytes that don't decode become U+FFFD."""
    return webencodings.decode(data, find_encoding(declared or default) or find_encoding(default))[0]


def as_utf8(blocks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """A stream as UTF-8 without a byte-order mark. One that is UTF-8 already is passed on unchecked, for speed."""
    head = next(blocks, b"")
    if name.lower().replace("-", "").startswith("utf32"):  # The web has no UTF-32, and takes its mark for UTF-16's.
        return map(str.encode, codecs.iterdecode(chain([head], blocks), name))
    _, encoding = webencodings.decode(head[:3], find_encoding(name))
    if encoding is webencodings.UTF8:
        return chain([head.removeprefix(codecs.BOM_UTF8)], blocks)
    texts, _ = webencodings.iter_decode(chain([head], blocks), encoding, "strict")
    return map(str.encode, texts)
