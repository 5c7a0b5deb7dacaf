"""Web pages as they are saved, in the encoding that they declare."""

from textbayes.datasets.streams import decode, find_encoding
from textbayes.text.html import Page, declared_charset, is_page, parse_page

__all__ = ["is_page", "page_text", "read_page"]

_HEAD_BYTES = 4096


def page_text(markup: str | bytes) -> str:
    """A page's title, headings and body, without scripts, styles or navigation."""
    return (read_page(markup) if isinstance(markup, bytes) else parse_page(markup)).text


def read_page(data: bytes, encoding: str = "utf-8") -> Page:
    """A page's title and visible text. `encoding` is for a page that declares none."""
    declared = declared_charset(data[:_HEAD_BYTES].decode("latin-1"))
    found = find_encoding(declared or "")
    if found and found.name.startswith("utf-16"):  # The tag was legible as ASCII, so HTML takes it to mean UTF-8.
        declared = "utf-8"
    return parse_page(decode(data, declared, encoding))
