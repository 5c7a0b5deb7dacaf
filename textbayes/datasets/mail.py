"""Mail: the subject and the decoded body of a message, alone in a file or in an mbox."""

import email
import re
from collections.abc import Iterable, Iterator
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from typing import Any

from textbayes.datasets import limits
from textbayes.datasets.pages import page_text
from textbayes.datasets.records import Place
from textbayes.datasets.streams import whole_lines
from textbayes.errors import TextBayesError

_ENVELOPE = re.compile(rb"^From \S*[^\r\n]{0,200}\d:\d\d[^\r\n]{0,50}\r?\n(?=>From |[!-9;-~]+:)", re.M)
_TRANSPORT = re.compile(rb"^(?:received|return-path|message-id|mime-version|delivered-to):", re.I | re.M)


def is_mbox(head: bytes) -> bool:
    return bool(_ENVELOPE.match(head))


def is_mail(head: bytes) -> bool:
    """Whether a file starts with headers, among them one that only mail has."""
    headers = re.split(rb"\n\r?\n", head[: 1 << 14], maxsplit=1)[0]
    return bool(re.match(rb"[\w-]+:", headers) and _TRANSPORT.search(headers))


def split_mbox(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """The messages of an mbox, one at a time."""
    rest = b""
    for block in whole_lines(blocks, name, limits.DOCUMENT_BYTES):
        *complete, rest = _ENVELOPE.split(rest + block)
        yield from (_unquoted(message) for message in complete if message.strip())
        if len(rest) > limits.DOCUMENT_BYTES:
            raise limits.too_large(name, "a message")
    if rest.strip():
        yield _unquoted(rest)


def mail_fields(raw: bytes, place: Place, encoding: str) -> dict[str, str | None]:
    """The sender, the subject and the text (subject, then body) of a message. Attachments are left out.

    Each part is decoded as it declares, and with `encoding` if it doesn't. Mail is often wrong about its charset, and
    no option could correct one message among many, so bytes that don't decode become U+FFFD.
    """
    try:
        message = email.message_from_bytes(raw.removeprefix(b"\xef\xbb\xbf").lstrip())
        body = _body(message, encoding)
    except RecursionError:
        raise TextBayesError(f"{place}: the parts of this message are nested too deeply. Leave it out.") from None
    subject = _header(message, "subject", encoding)
    return {"from": _header(message, "from", encoding), "subject": subject, "text": f"{subject}\n\n{body}".strip()}


def _unquoted(message: bytes) -> bytes:
    return re.sub(rb"\n>(>*From )", rb"\n\1", message)


def _body(part: Message, encoding: str) -> str:
    if part.get_content_disposition() == "attachment":
        return ""
    payload: Any = part.get_payload() if part.is_multipart() else part.get_payload(decode=True)
    if isinstance(payload, list):
        texts = (text for inner in payload if (text := _body(inner, encoding)))
        return next(texts, "") if part.get_content_subtype() == "alternative" else "\n\n".join(texts)
    if not isinstance(payload, bytes) or part.get_content_maintype() not in ("text", "multipart"):
        return ""
    text = _decoded(payload, part.get_content_charset(), encoding)
    return page_text(text) if part.get_content_subtype() == "html" else text.replace("\r\n", "\n").strip()


def _header(message: Message, name: str, encoding: str) -> str:
    value = message.get(name, "")
    try:
        parts = decode_header(value[:10_000] if isinstance(value, str) else value)
    except HeaderParseError:
        parts = [(str(value), None)]
    text = "".join(part if isinstance(part, str) else _decoded(part, charset, encoding) for part, charset in parts)
    return " ".join(text.split())


def _decoded(data: bytes, charset: str | None, encoding: str) -> str:
    try:
        return data.decode(charset or encoding, "replace")
    except (LookupError, ValueError):
        return data.decode(encoding, "replace")
