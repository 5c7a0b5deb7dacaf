"""Documents that are whole files: folders with a subfolder a class, pages, mail, and NLTK's corpus readers."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from textbayes.datasets import limits
from textbayes.datasets.charsets import as_utf8, decode
from textbayes.datasets.mail import is_mail, is_mbox, mail_fields, mbox_messages
from textbayes.datasets.records import Chunk, Need, Place, ReadOptions
from textbayes.datasets.streams import BLOCK_BYTES, byte_blocks, decoding, gather, is_binary, peek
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


def read_files(labels: dict[str, str | None], options: ReadOptions) -> Iterator[Chunk]:
    """The documents in these files, each with its file's label."""
    return _labelled(labels, lambda path: _documents(path, options), options)


def read_mbox(name: str, blocks: Iterator[bytes], label: str | None, options: ReadOptions) -> Iterator[Chunk]:
    """The messages of an mbox that is open already, as a pipe has to be."""
    return _labelled({name: label}, lambda _: _messages(name, blocks, options), options)


def _labelled(
    labels: dict[str, str | None], documents_in: Callable[[str], Iterator[Document]], options: ReadOptions
) -> Iterator[Chunk]:
    skipped, damaged = [], []

    def documents() -> Iterator[Document]:
        labelled = any(labels.values())
        for path, label in labels.items():
            found = False
            with decoding(path, options):
                for place, fields in documents_in(path):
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
        yield from _messages(path, blocks, options)
    elif kind == ".eml" or is_mail(head, expected=_is_part_of_maildir(Path(path).parent)):
        yield Place(path), mail_fields(gather(blocks, path, "a message", limits.DOCUMENT_BYTES), Place(path), options)
    elif kind in PAGES:
        from textbayes.datasets.pages import read_page

        page = read_page(gather(byte_blocks(path), path, "a page", limits.DOCUMENT_BYTES), options.encoding)
        yield Place(path), {"title": page.title, "text": page.text}
    elif kind == ".txt" or not is_binary(decode(head[:1024], None, options.encoding).encode()):
        data = gather(as_utf8(byte_blocks(path), options.encoding), path, "a document", limits.DOCUMENT_BYTES)
        yield Place(path), {"text": data.decode()}


def _messages(path: str, blocks: Iterator[bytes], options: ReadOptions) -> Iterator[Document]:
    for number, message in enumerate(mbox_messages(path, blocks), 1):
        place = Place(path, "message", number)
        yield place, mail_fields(message, place, options)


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
        note(f"Skipped {counted(len(paths), 'file')} {why}: {listed(paths, 3)}.")
