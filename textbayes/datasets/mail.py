"""Mail: the headers and the decoded body of a message, alone in a file or in an mbox."""

import email
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from email.message import Message
from itertools import chain, takewhile
from typing import Any

from textbayes.datasets import limits
from textbayes.datasets.records import Place, ReadOptions
from textbayes.datasets.streams import as_utf8, decode, find_encoding, whole_lines
from textbayes.errors import TextBayesError

_TRANSPORT_HEADERS = {b"received", b"return-path", b"message-id", b"mime-version", b"delivered-to"}
_USUAL_HEADERS = _TRANSPORT_HEADERS | {b"from", b"to", b"subject", b"date", b"content-type"}
_HEADER_BYTES = 1 << 14
_ENCODED_WORD = re.compile(r"=\?([\w:.-]+)(?=[?*])")


def is_mail(head: bytes, *, expected: bool = False) -> bool:
    """Whether these bytes start with headers, among them one that only mail has, or any usual one if `expected`."""
    lines = takewhile(bool, head[:_HEADER_BYTES].splitlines())
    names = {line.partition(b":")[0].lower() for line in lines if b":" in line}
    starts_with_header = re.match(rb">From |[!-9;-~]+:", head) is not None
    return starts_with_header and not names.isdisjoint(_USUAL_HEADERS if expected else _TRANSPORT_HEADERS)


def is_mbox(head: bytes) -> bool:
    """Whether these bytes start with a line of `From ` and then a message."""
    separator = re.match(rb"(?:\xef\xbb\xbf)?From [^\r\n]*(?:\r\n?|\n)", head)
    return separator is not None and is_mail(head[separator.end() :], expected=True)


def read_mbox(path: str, blocks: Iterator[bytes], options: ReadOptions) -> Iterator[tuple[Place, dict[str, Any]]]:
    """The place and the fields of each message of the mbox at `path`, whose unpacked bytes are `blocks`."""
    message, number = bytearray(), 0
    for part in chain(_mbox_parts(path, blocks), [b""]):
        if part and message and not is_mbox(part):  # Some programs don't escape "From " at the start of a body's line.
            message += b"\n" + part
        else:
            if message.strip():
                place = Place(path, "message", number := number + 1)
                yield place, mail_fields(re.sub(rb"\n>(>*From )", rb"\n\1", bytes(message)), place, options)
            message = bytearray(part.partition(b"\n")[2])
        if max(len(part), len(message)) > limits.DOCUMENT_BYTES:
            raise limits.too_large(path, "a message")


def mail_fields(raw: bytes, place: Place, options: ReadOptions) -> dict[str, str | None]:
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
            lines = whole_lines(as_utf8(blocks, "utf-8"), path, limits.DOCUMENT_BYTES)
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
        found = find_encoding(word[1])
        return f"=?{found.codec_info.name if found else encoding}"

    if "=?" in text:
        from email.policy import default

        text = default.header_fetch_parse("subject", _ENCODED_WORD.sub(with_python_charset, text))
    return " ".join(text.split())
