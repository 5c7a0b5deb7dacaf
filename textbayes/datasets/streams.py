"""Files, gzipped files and standard input, as blocks of UTF-8."""

import gzip
import io
import select
import sys
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from types import SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa

from textbayes.datasets import limits
from textbayes.datasets.arrays import from_utf8
from textbayes.datasets.charsets import as_utf8
from textbayes.datasets.records import ReadOptions
from textbayes.errors import TextBayesError
from textbayes.files import extension as extension

BLOCK_BYTES = 4 * limits.MB
STDIN = "-"
LF, CR = b"\n\r"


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


def text_blocks(path: str, options: ReadOptions, longest: int = limits.DOCUMENT_BYTES) -> Iterator[bytes]:
    """Valid UTF-8 without a byte-order mark, in blocks that each end with a line end."""
    return as_text_blocks(byte_blocks(path), display_name(path), options, longest)


def as_text_blocks(
    blocks: Iterator[bytes], name: str, options: ReadOptions, longest: int = limits.DOCUMENT_BYTES
) -> Iterator[bytes]:
    """`text_blocks` of a file that is open already."""
    with decoding(name, options):
        for number, block in enumerate(whole_lines(as_utf8(blocks, options.encoding), name, longest)):
            if number == 0 and block.startswith(b"PK\3\4"):
                raise TextBayesError(f"{name} is a workbook or a zip archive. Give a workbook as a file named .xlsx.")
            _check_utf8(block)
            if number == 0 and is_binary(block):
                raise UnicodeError("it is full of zero bytes")
            yield block


def _check_utf8(block: bytes) -> None:
    """Arrow checks several times faster than Python, whose error says where the fault is."""
    try:
        from_utf8(block, np.array([0, len(block)], np.int64)).validate(full=True)
    except pa.ArrowInvalid:
        block.decode()


def peek(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first block, and all the blocks."""
    head = next(blocks, b"")
    return head, chain([head], blocks)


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


def line_bounds(block: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Where each line of a block starts and ends. CRLF is one line end."""
    data = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero((data == LF) | (data == CR) if CR in block else data == LF)
    starts = np.concatenate([[0], ends + 1])[:-1]
    second_halves = (data[ends] == LF) & (data[ends - 1] == CR) & (ends > 0)
    return starts[~second_halves], ends[~second_halves]


def is_binary(data: bytes) -> bool:
    """Whether zero bytes are too common at the start for text. A stray one is allowed."""
    start = data[:512]
    return start.count(0) > max(3, len(start) // 50)


@contextmanager
def decoding(name: str, options: ReadOptions) -> Iterator[None]:
    """Refuse the file `name` if its bytes don't decode, and say where."""
    try:
        yield
    except UnicodeError as error:
        cause = str(error)
        if isinstance(error, UnicodeDecodeError):
            before = error.object[max(0, error.start - 30) : error.start].decode(errors="ignore").split("\n")[-1]
            cause = f"byte 0x{error.object[error.start]:02x}" + (f" after {before!r}" if before else "")
        raise TextBayesError(
            f"{name} is not {options.encoding} text ({cause}). Name its encoding with --encoding, "
            "such as --encoding cp1252, latin-1 or utf-16."
        ) from None


def _arrivals(file: Any) -> Iterator[bytes]:
    """What a pipe has ready, so that a slow one is answered line by line and a fast one in large blocks."""
    while first := file.read1(BLOCK_BYTES):
        parts, size, deadline = [first], len(first), time.monotonic() + 0.05
        while parts[-1] and size < BLOCK_BYTES and time.monotonic() < deadline and _has_more(file):
            parts.append(file.read1(BLOCK_BYTES))
            size += len(parts[-1])
        yield b"".join(parts)
        if not parts[-1]:
            return


def _has_more(pipe: Any) -> bool:
    return sys.platform != "win32" and bool(select.select([pipe], [], [], 0.002)[0])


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
