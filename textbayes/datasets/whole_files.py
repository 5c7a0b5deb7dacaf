"""Documents that are whole files: folders with a subfolder a class, pages, mail, and NLTK's corpus readers."""

import email
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from email.message import Message
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

import pyarrow as pa

from textbayes.datasets import limits, streams
from textbayes.datasets.arrays import strings
from textbayes.datasets.records import Chunk, Need, Place, Places, ReadOptions
from textbayes.datasets.streams import as_utf8, byte_blocks, decode, gather, peek
from textbayes.errors import TextBayesError
from textbayes.files import MAIL, PAGES, PathLike, extension, is_maildir, visible_files
from textbayes.messages import counted, listed, note

_NOT_TEXT = re.compile(
    r"\.(7z|avi|bmp|css|docx?|exe|gif|ico|jpe?g|js|mov|mp[34]|msf|odt|parquet|pdf|png|pptx?|pyc|svg|tar|tiff?|ttf|wav"
    r"|webp|woff2?|xlsx?|zip)"
)
_TRANSPORT_HEADERS = {b"received", b"return-path", b"message-id", b"mime-version", b"delivered-to"}
_USUAL_HEADERS = _TRANSPORT_HEADERS | {b"from", b"to", b"subject", b"date", b"content-type"}
_HEADER_BYTES = 1 << 14
_ENCODED_WORD = re.compile(r"=\?([\w:.-]+)(?=[?*])")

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
            with streams.decoding(path, options.encoding):
                for place, fields in _read_mbox(path, mbox, options) if mbox else _documents(path, options):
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
        yield from _read_mbox(path, blocks, options)
    elif kind == ".eml" or _is_mail(head, expected=_is_part_of_maildir(Path(path).parent)):
        yield Place(path), _mail_fields(gather(blocks, path, "a message", limits.DOCUMENT_BYTES), Place(path), options)
    elif kind in PAGES:
        from textbayes.datasets.pages import read_page

        page = read_page(gather(byte_blocks(path), path, "a page", limits.DOCUMENT_BYTES), options.encoding)
        yield Place(path), {"title": page.title, "text": page.text}
    elif kind == ".txt" or not streams.is_binary(decode(head[:1024], None, options.encoding).encode()):
        data = gather(as_utf8(byte_blocks(path), options.encoding), path, "a document", limits.DOCUMENT_BYTES)
        yield Place(path), {"text": data.decode()}


def _chunks(documents: Iterable[Document]) -> Iterator[Chunk]:
    for run in streams.in_blocks(documents, lambda document: 200 + len(document[1]["text"] or "")):
        places, rows = zip(*run, strict=True)
        names = list(dict.fromkeys(name for row in rows for name in row))
        columns = [strings(row.get(name) for row in rows) for name in names]
        yield Chunk(pa.Table.from_arrays(columns, names), Places.of(places))


def _note_skipped(paths: list[str], why: str) -> None:
    if paths:
        note(f"Skipped {counted(len(paths), 'file')} {why}: {listed(paths, 3)}.")


def _is_mail(head: bytes, *, expected: bool = False) -> bool:
    """Whether these bytes start with headers, among them one that only mail has, or any usual one if `expected`."""
    lines = takewhile(bool, head[:_HEADER_BYTES].splitlines())
    names = {line.partition(b":")[0].lower() for line in lines if b":" in line}
    starts_with_header = re.match(rb">From |[!-9;-~]+:", head) is not None
    return starts_with_header and not names.isdisjoint(_USUAL_HEADERS if expected else _TRANSPORT_HEADERS)


def is_mbox(head: bytes) -> bool:
    """Whether these bytes start with a line of `From ` and then a message."""
    separator = re.match(rb"(?:\xef\xbb\xbf)?From [^\r\n]*(?:\r\n?|\n)", head)
    return separator is not None and _is_mail(head[separator.end() :], expected=True)


def _read_mbox(path: str, blocks: Iterator[bytes], options: ReadOptions) -> Iterator[Document]:
    """The place and the fields of each message of the mbox at `path`, whose unpacked bytes are `blocks`."""
    message, number = bytearray(), 0
    for part in chain(_mbox_parts(path, blocks), [b""]):
        if part and message and not is_mbox(part):  # Some programs don't escape "From " at the start of a body's line.
            message += b"\n" + part
        else:
            if message.strip():
                place = Place(path, "message", number := number + 1)
                yield place, _mail_fields(re.sub(rb"\n>(>*From )", rb"\n\1", bytes(message)), place, options)
            message = bytearray(part.partition(b"\n")[2])
        if max(len(part), len(message)) > limits.DOCUMENT_BYTES:
            raise limits.too_large(path, "a message")


def _mail_fields(raw: bytes, place: Place, options: ReadOptions) -> dict[str, str | None]:
    """The sender, the subject, the text (subject, then body) and the headers that `options` name as columns.

    Each part is decoded as it declares, or else as `options` say. Mail is often wrong about its charset, and no option
    could correct one message among many, so bytes that don't decode become U+FFFD.
    """
    from email.policy import default

    # Headers stay as they were written, since the policy's parsers of addresses are slow and fail on some real mail.
    policy = default.clone(header_factory=lambda name, value: value)
    try:
        message = email.message_from_bytes(raw.lstrip(), policy=policy)
        body = _body(message, options.encoding)
    except RecursionError:
        raise TextBayesError(f"{place}: the parts of this message are nested too deeply. Leave it out.") from None
    sender, subject = (_header(message, name, options.encoding) for name in ("from", "subject"))
    fields: dict[str, str | None] = {"from": sender, "subject": subject, "text": f"{subject}\n\n{body}".strip()}
    for name in map(str, filter(None, (*options.named, *options.usual.text, options.usual.label))):
        if name in message and name.lower() not in map(str.lower, fields):
            fields[name] = _header(message, name, options.encoding)
    return fields


def _mbox_parts(path: str, blocks: Iterator[bytes]) -> Iterator[bytes]:
    """From each line that starts with `From ` to the next.

    `mailbox` needs a plain file that starts with such a line and has line feeds, so any other is copied first.
    """
    import mailbox

    with ExitStack() as stack:
        start = stack.enter_context(open(path, "rb")).read(1000) if os.path.isfile(path) else b""
        if not start.startswith(b"From ") or b"\n" not in start:
            lines = streams.whole_lines(as_utf8(blocks, "utf-8"), path, limits.DOCUMENT_BYTES)
            path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "mbox")
            with open(path, "wb") as copy:
                copy.write(b"From \n")
                copy.writelines(block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") for block in lines)
        box = stack.enter_context(closing(mailbox.mbox(path, create=False)))
        for key in box.iterkeys():
            yield box.get_file(key, from_=True).read(limits.DOCUMENT_BYTES + 1)


def _body(part: Message, encoding: str) -> str:
    """All the text that a reader is shown: one of each set of alternatives, and no attachment."""
    if part.get_content_disposition() == "attachment":
        return ""
    payload: Any = part.get_payload() if part.is_multipart() else part.get_payload(decode=True)
    if isinstance(payload, list):
        texts = (text for inner in payload if (text := _body(inner, encoding)))
        return next(texts, "") if part.get_content_subtype() == "alternative" else "\n\n".join(texts)
    if not isinstance(payload, bytes) or part.get_content_maintype() not in ("text", "multipart"):
        return ""
    charset = part.get_content_charset()
    if part.get_content_subtype() == "html":
        from textbayes.datasets.pages import page_text, read_page

        return page_text(decode(payload, charset, encoding)) if charset else read_page(payload, encoding).text
    text = decode(payload, charset, encoding).replace("\r\n", "\n")
    if str(part.get_param("format")).lower() == "flowed":
        text = _unflowed(text, delete_space=str(part.get_param("delsp")).lower() == "yes")
    return text.strip()


def _unflowed(text: str, delete_space: bool) -> str:
    """Join the lines that the sender wrapped (RFC 3676). Such a line ends in a space, and the next is quoted alike."""
    pieces, open_quotes = [], None
    for line in text.split("\n"):
        quotes = line[: len(line) - len(line.lstrip(">"))]
        content = line.removeprefix(quotes).removeprefix(" ")
        is_signature_mark = content == "-- "
        if quotes != open_quotes or is_signature_mark:
            pieces.append(f"\n{quotes} " if quotes else "\n")
        goes_on = content.endswith(" ") and not is_signature_mark
        pieces.append(content[:-1] if goes_on and delete_space else content)
        open_quotes = quotes if goes_on else None
    return "".join(pieces)


def _header(message: Message, name: str, encoding: str) -> str:
    """A header as a reader sees it. The values of a repeated one are joined."""
    written = ", ".join(message.get_all(name, []))[:_HEADER_BYTES]
    text = decode(written.encode(errors="surrogateescape"), None, encoding)

    def with_python_charset(word: re.Match[str]) -> str:
        found = streams.find_encoding(word[1])
        return f"=?{found.codec_info.name if found else encoding}"

    if "=?" in text:
        from email.policy import default

        text = default.header_fetch_parse("subject", _ENCODED_WORD.sub(with_python_charset, text))
    return " ".join(text.split())
