"""Documents that are whole files: folders with a subfolder a class, pages, mail, and NLTK's corpus readers."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePath
from typing import Any

from textbayes.datasets import limits
from textbayes.datasets.mail import is_mail, is_mbox, mail_fields, split_mbox
from textbayes.datasets.pages import parse_page
from textbayes.datasets.records import Chunk, Need, Place, ReadOptions
from textbayes.datasets.streams import BLOCK_BYTES, byte_blocks, extension, gather, is_binary, undecodable
from textbayes.errors import TextBayesError
from textbayes.files import visible_files
from textbayes.messages import listed, note

PAGES = (".html", ".htm", ".xhtml")
MAIL = (".eml", ".mbox", ".mbx")
_NOT_TEXT = re.compile(
    r"\.(7z|avi|bmp|css|docx?|exe|gif|ico|jpe?g|js|mov|mp[34]|odt|parquet|pdf|png|pptx?|pyc|svg|tar|tiff?|ttf|wav|webp"
    r"|woff2?|xlsx?|zip)"
)

Document = tuple[Place, dict[str, str | None]]


def read_folder(folder: str, options: ReadOptions, need: Need, label: str | None) -> Iterator[Chunk]:
    """Each file is a document, labelled by the subfolder it is under. `label` is for a folder without subfolders."""
    files = {path: PurePath(path).relative_to(folder).parts for path in visible_files(folder)}
    if need == "label" and any(len(parts) > 1 for parts in files.values()):
        _note_skipped([path for path, parts in files.items() if len(parts) == 1], "outside the class folders")
        files = {path: parts for path, parts in files.items() if len(parts) > 1}
    elif need == "label" and files and label is None:
        raise TextBayesError(
            f"{folder} has no subfolders, so its files have no labels. Make a subfolder for each class."
        )
    labels = {path: parts[0] if len(parts) > 1 else label for path, parts in files.items()}
    return read_files(labels, options)


def read_files(labels: dict[str, str | None], options: ReadOptions) -> Iterator[Chunk]:
    """The documents in these files, each with its file's label."""
    skipped, damaged = [], []

    def documents() -> Iterator[Document]:
        labelled = any(labels.values())
        for path, label in labels.items():
            found = False
            for place, fields in _documents(path, options):
                found = True
                if len(fields) > 1 and "\ufffd" in (fields["text"] or ""):  # a page or a message
                    damaged.append(place)
                yield place, {"file": path, **fields, **({"label": label} if labelled else {})}
            if not found:
                skipped.append(path)

    yield from _chunks(documents())
    _note_skipped(skipped, "without readable text")
    if damaged:
        where = listed(map(str, damaged), 1)
        note(f"{where}: some bytes did not decode. Where no charset is declared, try --encoding.")


def read_corpus(reader: Any) -> Iterator[Chunk]:
    """An NLTK corpus reader, labelled by its categories if it has them."""

    def document(fileid: str) -> Document:
        categories = reader.categories(fileid) if hasattr(reader, "categories") else []
        # The raw form of a tagged corpus has the tags in it.
        text = " ".join(reader.words(fileid)) if hasattr(reader, "tagged_words") else reader.raw(fileid)
        return Place(fileid), {"file": fileid, "text": text, "label": ", ".join(categories) or None}

    return _chunks(map(document, reader.fileids()))


def _documents(path: str, options: ReadOptions) -> Iterator[Document]:
    kind = extension(path)
    if _NOT_TEXT.fullmatch(kind) or not os.path.isfile(path):
        return
    blocks = byte_blocks(path)
    head = next(blocks, b"")
    blocks = chain([head], blocks)
    if kind in (".mbox", ".mbx") or (kind != ".eml" and is_mbox(head)):
        for number, message in enumerate(split_mbox(blocks, path), 1):
            place = Place(path, "message", number)
            yield place, mail_fields(message, place, options.encoding)
        return
    if is_binary(head) and options.is_utf8 and kind not in (".txt", *PAGES):
        return
    data = gather(blocks, path, "a document", limits.DOCUMENT_BYTES)
    if kind == ".eml" or is_mail(head):
        yield Place(path), mail_fields(data, Place(path), options.encoding)
    elif kind in PAGES:
        page = parse_page(data if options.is_utf8 else _decoded(data, path, options))
        yield Place(path), {"title": page.title, "text": page.text}
    else:
        yield Place(path), {"text": _decoded(data, path, options)}


def _decoded(data: bytes, path: str, options: ReadOptions) -> str:
    try:
        return data.decode(options.encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise undecodable(path, options, error) from None


def _chunks(documents: Iterable[Document]) -> Iterator[Chunk]:
    rows, size = [], 0
    for place, fields in documents:
        rows.append((place, fields))
        size += 200 + len(fields["text"] or "")
        if size >= BLOCK_BYTES:
            yield Chunk.of(rows)
            rows, size = [], 0
    if rows:
        yield Chunk.of(rows)


def _note_skipped(paths: list[str], why: str) -> None:
    if paths:
        count = "1 file" if len(paths) == 1 else f"{len(paths):,} files"
        note(f"Skipped {count} {why}: {', '.join(paths[:3])}{', ...' if len(paths) > 3 else ''}.")
