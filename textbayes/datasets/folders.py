"""Documents that are whole files: folders with a subfolder a class, pages, mail, and NLTK's corpus readers."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from textbayes.datasets import limits
from textbayes.datasets.arrays import strings
from textbayes.datasets.mail import is_mail, is_mbox, mail_fields, read_mbox
from textbayes.datasets.records import Chunk, Need, Place, Places, ReadOptions
from textbayes.datasets.streams import (
    as_utf8,
    byte_blocks,
    decode,
    decoding,
    gather,
    in_blocks,
    is_binary,
    peek,
)
from textbayes.errors import TextBayesError
from textbayes.files import PathLike, extension, is_maildir, visible_files
from textbayes.messages import counted, listed, note

MAIL = (".eml", ".mbox", ".mbx")
PAGES = (".html", ".htm", ".xhtml")
_NOT_TEXT = re.compile(
    r"\.(7z|avi|bmp|css|docx?|exe|gif|ico|jpe?g|js|mov|mp[34]|msf|odt|parquet|pdf|png|pptx?|pyc|svg|tar|tiff?|ttf|wav"
    r"|webp|woff2?|xlsx?|zip)"
)

Document = tuple[Place, dict[str, str | None]]


def read_folder(folder: str, options: ReadOptions, need: Need, label: str | None) -> Iterator[Chunk]:
    """Each file is a document, labelled by the subfolder it is under. `label` is for a folder without subfolders."""
    subfolders = {path: _subfolder(path, folder) for path in visible_files(folder)}
    if is_maildir(folder) and label:
        return read_files(dict.fromkeys(subfolders, label), options)
    if is_maildir(folder) and any(subfolders.values()):
        return read_files({path: found or class_name(folder) for path, found in subfolders.items()}, options)
    if need == "label" and options.label is None and any(subfolders.values()):
        _note_skipped([path for path, found in subfolders.items() if not found], "outside the class folders")
        subfolders = {path: found for path, found in subfolders.items() if found}
    elif need == "label" and subfolders and not (label or options.label or options.usual.label):
        raise TextBayesError(
            f"{folder} has no subfolders, so its files have no labels. Make a subfolder for each class."
        )
    return read_files({path: found or label for path, found in subfolders.items()}, options)


def class_name(path: PathLike) -> str:
    """The label that a folder or a mailbox gives its documents: `spam` for `spam.mbox.gz` and for `.spam/cur`."""
    named = Path(os.path.abspath(path))
    if _is_part_of_maildir(named):
        named = named.parent
    return re.sub(r"(?i)^\.|(\.mbox|\.mbx|\.eml|\.sbd)?(\.gz)?$", "", named.name)


def is_document(path: str) -> bool:
    """Whether a file is one page or one message."""
    return extension(path) in (*PAGES, ".eml") or (_is_part_of_maildir(Path(path).parent) and os.path.isfile(path))


def read_files(
    labels: dict[str, str | None], options: ReadOptions, mbox: Iterator[bytes] | None = None
) -> Iterator[Chunk]:
    """The documents in these files, each with its file's label. `mbox` is the bytes of one that is open already."""
    skipped, damaged = dict.fromkeys(labels), []

    def documents() -> Iterator[Document]:
        labelled = any(labels.values())
        for path, label in labels.items():
            with decoding(path, options.encoding):
                for place, fields in read_mbox(path, mbox, options) if mbox else _documents(path, options):
                    skipped.pop(path, None)
                    if len(fields) > 1 and "\ufffd" in (fields["text"] or ""):  # a page or a message
                        damaged.append(str(place))
                    yield place, {"file": path, **fields, **({"label": label} if labelled else {})}

    yield from _chunks(documents())
    _note_skipped(list(skipped), "without readable text")
    if damaged:
        note(f"{listed(damaged, 1)}: some bytes did not decode. Where no charset is declared, try --encoding.")


def read_corpus(reader: Any) -> Iterator[Chunk]:
    """An NLTK corpus reader, labelled by its categories if it has them."""

    def document(fileid: str) -> Document:
        categories = reader.categories(fileid) if hasattr(reader, "categories") else []
        # The raw form of a tagged corpus has the tags in it.
        text = " ".join(reader.words(fileid)) if hasattr(reader, "tagged_words") else reader.raw(fileid)
        return Place(fileid), {"file": fileid, "text": text, "label": ", ".join(categories) or None}

    return _chunks(map(document, reader.fileids()))


def _subfolder(path: str, folder: str) -> str | None:
    """The class of the subfolder of `folder` that a file is under. A Maildir's `cur` and `new` are no subfolders."""
    first, *below = Path(path).relative_to(folder).parts
    return class_name(Path(folder, first)) if below and not _is_part_of_maildir(Path(folder, first)) else None


def _is_part_of_maildir(folder: Path) -> bool:
    return folder.name in ("cur", "new") and is_maildir(folder.parent)


def _documents(path: str, options: ReadOptions) -> Iterator[Document]:
    kind = extension(path)
    if _NOT_TEXT.fullmatch(kind) or not os.path.isfile(path):
        return
    # Mail and pages name their own charsets, so the encoding in `options` is not applied yet.
    head, blocks = peek(as_utf8(byte_blocks(path), "utf-8"))
    if kind != ".eml" and (kind in MAIL or is_mbox(head)):
        yield from read_mbox(path, blocks, options)
    elif kind == ".eml" or is_mail(head, expected=_is_part_of_maildir(Path(path).parent)):
        yield Place(path), mail_fields(gather(blocks, path, "a message", limits.DOCUMENT_BYTES), Place(path), options)
    elif kind in PAGES:
        from textbayes.datasets.pages import read_page

        page = read_page(gather(byte_blocks(path), path, "a page", limits.DOCUMENT_BYTES), options.encoding)
        yield Place(path), {"title": page.title, "text": page.text}
    elif kind == ".txt" or not is_binary(decode(head[:1024], None, options.encoding).encode()):
        data = gather(as_utf8(byte_blocks(path), options.encoding), path, "a document", limits.DOCUMENT_BYTES)
        yield Place(path), {"text": data.decode()}


def _chunks(documents: Iterable[Document]) -> Iterator[Chunk]:
    for run in in_blocks(documents, lambda document: 200 + len(document[1]["text"] or "")):
        places, rows = zip(*run, strict=True)
        names = list(dict.fromkeys(name for row in rows for name in row))
        columns = [strings(row.get(name) for row in rows) for name in names]
        yield Chunk(pa.Table.from_arrays(columns, names), Places.of(places))


def _note_skipped(paths: list[str], why: str) -> None:
    if paths:
        note(f"Skipped {counted(len(paths), 'file')} {why}: {listed(paths, 3)}.")
