"""Files, gzipped files and standard input as text. A byte-order mark decides the encoding, or else its name does."""

import codecs
import gzip
import io
import select
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain, islice
from types import SimpleNamespace
from typing import Any

import pyarrow as pa
import webencodings

from textbayes.datasets import limits
from textbayes.datasets.arrays import from_utf8
from textbayes.errors import TextBayesError

BLOCK_BYTES = 4 * limits.MB
STDIN = "-"


def display_name(path: str) -> str:
    return "standard input" if path == STDIN else path


def byte_blocks(path: str) -> Iterator[bytes]:
    """A file's bytes, unpacked if it is gzipped. From a pipe they come as they arrive."""
    if path == STDIN and sys.stdin is None:
        raise TextBayesError("Standard input is closed. Give the name of a file to read.")
    try:
        with nullcontext(sys.stdin.buffer) if path == STDIN else open(path, "rb") as file:
            if isinstance(file, io.BufferedReader) and file.peek(2).startswith(b"\x1f\x8b"):
                yield from _unpacked(file, display_name(path))
            else:
                yield from iter(lambda: file.read(BLOCK_BYTES), b"") if file.seekable() else _arrivals(file)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise TextBayesError(f"{display_name(path)}: the gzip file is damaged ({error}). Copy it again.") from None
    except OSError as error:
        raise TextBayesError(f"{display_name(path)}: {error.strerror or error}.") from None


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
    head, blocks = peek(blocks)
    if name.lower().replace("-", "").startswith("utf32"):  # The web has no UTF-32, and takes its mark for UTF-16's.
        return map(str.encode, codecs.iterdecode(blocks, name))
    _, encoding = webencodings.decode(head[:3], find_encoding(name))
    if encoding is webencodings.UTF8:
        return chain([head.removeprefix(codecs.BOM_UTF8)], islice(blocks, 1, None))
    texts, _ = webencodings.iter_decode(blocks, encoding, "strict")
    return map(str.encode, texts)


def text_blocks(
    blocks: Iterator[bytes], name: str, encoding: str, longest: int = limits.DOCUMENT_BYTES
) -> Iterator[bytes]:
    """The bytes of the file `name` as valid UTF-8, in blocks that each end with a line end."""
    with decoding(name, encoding):
        for number, block in enumerate(whole_lines(as_utf8(blocks, encoding), name, longest)):
            if number == 0 and block.startswith(b"PK\3\4"):
                raise TextBayesError(f"{name} is a workbook or a zip archive. Give a workbook as a file named .xlsx.")
            try:
                from_utf8(block).validate(full=True)
            except pa.ArrowInvalid:  # Arrow checks several times faster than Python, whose error says where.
                block.decode()
            if number == 0 and is_binary(block):
                raise UnicodeError("it is full of zero bytes")
            yield block


def peek(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first block, and all the blocks."""
    head = next(blocks, b"")
    return head, chain([head] if head else [], blocks)


def whole_lines(blocks: Iterable[bytes], name: str, longest: int) -> Iterator[bytes]:
    """The same bytes, cut at line ends only. The last line gets an end if it has none."""
    pending: list[bytes | memoryview] = []
    for block in blocks:
        last_feed = block.rfind(b"\n")
        cut = max(last_feed, block.rfind(b"\r", last_feed + 1, -1)) + 1  # a final CR may be half of a CRLF
        if cut:
            yield b"".join([*pending, memoryview(block)[:cut]])
            pending.clear()
        pending.append(block[cut:])
        if sum(map(len, pending)) > longest:
            raise limits.too_large(name, "a line", longest)
    if any(pending):
        yield b"".join([*pending, b"\n"])


def gather(blocks: Iterable[bytes], name: str, what: str, limit: int) -> bytes:
    """All the blocks as one, or a refusal as soon as they pass `limit`."""
    parts, size = [], 0
    for block in blocks:
        parts.append(block)
        if (size := size + len(block)) > limit:
            raise limits.too_large(name, what, limit)
    return b"".join(parts)


def in_blocks(items: Iterable[Any], size: Callable[[Any], int]) -> Iterator[list[Any]]:
    """The items in runs of about `BLOCK_BYTES`, given the `size` of each."""
    run, total = [], 0
    for item in items:
        run.append(item)
        if (total := total + size(item)) >= BLOCK_BYTES:
            yield run
            run, total = [], 0
    if run:
        yield run


def is_binary(data: bytes) -> bool:
    """Whether zero bytes are too common at the start for text. A stray one is allowed."""
    start = data[:512]
    return start.count(0) > max(3, len(start) // 50)


@contextmanager
def decoding(name: str, encoding: str) -> Iterator[None]:
    """Refuse the file `name` if its bytes don't decode, and say where."""
    try:
        yield
    except UnicodeError as error:
        cause = str(error)
        if isinstance(error, UnicodeDecodeError):
            before = error.object[max(0, error.start - 30) : error.start].decode(errors="ignore").split("\n")[-1]
            cause = f"byte 0x{error.object[error.start]:02x}" + (f" after {before!r}" if before else "")
        raise TextBayesError(
            f"{name} is not {encoding} text ({cause}). Name its encoding with --encoding, "
            "such as --encoding cp1252, latin-1 or utf-16."
        ) from None


def _arrivals(pipe: Any) -> Iterator[bytes]:
    """What a pipe has ready, so that a slow one is answered line by line and a fast one in large blocks."""
    while ready := bytearray(pipe.read1(BLOCK_BYTES)):
        deadline = time.monotonic() + 0.05
        while sys.platform != "win32" and len(ready) < BLOCK_BYTES and time.monotonic() < deadline:
            if not select.select([pipe], [], [], 0.002)[0]:
                break
            if not (more := pipe.read1(BLOCK_BYTES)):  # A terminal reports its end only once.
                yield bytes(ready)
                return
            ready += more
        yield bytes(ready)


def _unpacked(file: Any, name: str) -> Iterator[bytes]:
    packed = unpacked = 0
    held = []

    def read(size: int) -> bytes:
        nonlocal packed
        data = file.read(size)
        packed += len(data)
        return data

    counted: Any = SimpleNamespace(read=read)
    with gzip.GzipFile(fileobj=counted, mode="rb") as contents:
        while block := contents.read(BLOCK_BYTES):
            limits.check_packing(name, packed, unpacked := unpacked + len(block))
            held.append(block)
            # No work is spent on what may yet be refused. gzip has read up to 128 kB that it hasn't unpacked.
            if unpacked <= limits.PACKING_RATIO * (packed - (1 << 17)):
                yield from held
                held.clear()
    yield from held
