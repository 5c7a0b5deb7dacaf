"""Which reader a path gets."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from textbayes.datasets import limits
from textbayes.datasets.delimited import read_delimited, sniff
from textbayes.datasets.folders import MAIL, class_name, is_document, read_corpus, read_files, read_folder, read_mbox
from textbayes.datasets.json_tables import first_record, read_records
from textbayes.datasets.lines import is_fasttext, read_fasttext, read_lines
from textbayes.datasets.mail import is_mbox
from textbayes.datasets.records import Chunk, Need, ReadOptions
from textbayes.datasets.roles import name_key
from textbayes.datasets.streams import (
    LF,
    STDIN,
    as_text_blocks,
    byte_blocks,
    display_name,
    extension,
    peek,
    text_blocks,
)
from textbayes.errors import TextBayesError
from textbayes.files import (
    DELIMITED,
    JSON,
    OTHER_WORKBOOKS,
    PARQUET,
    TABLES,
    WORKBOOKS,
    PathLike,
    matches,
    visible_files,
)
from textbayes.messages import note

Data = PathLike | Sequence[PathLike] | Any
"""Files, folders and globs, or an NLTK corpus reader. None at all, or "-", means standard input."""

_WAYS_OUT = {
    **dict.fromkeys(OTHER_WORKBOOKS, "Save it as .xlsx or .csv"),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst", ".7z"), "Unpack it"),
    **dict.fromkeys((".pdf", ".doc", ".docx", ".odt", ".rtf"), "Save it as plain text"),
    ".tbm": "It is a model, so check the order of the arguments",
}


def expand(data: Data) -> list[str]:
    """The files and class folders that `data` stands for. A folder of tables stands for the tables."""
    given = [data] if isinstance(data, str | os.PathLike) else list(data) or [STDIN]
    paths = []
    for path in chain.from_iterable(map(matches, given)):
        if path != STDIN and not os.path.exists(path):
            raise TextBayesError(f"{path}: no such file or folder.")
        paths += _tables_in(path) or [path]
    return paths


def read_sources(data: Data, options: ReadOptions, need: Need) -> Iterator[tuple[str, Iterator[Chunk]]]:
    """The name and the rows of each input."""
    if hasattr(data, "fileids"):
        yield "the corpus", read_corpus(data)
        return
    paths = expand(data)
    if len(paths) > 1 and all(map(is_document, paths)):
        labels = {path: class_name(Path(path).parent) if need == "label" else None for path in paths}
        yield str(Path(paths[0]).parent), read_files(labels, options)
        return
    for path in paths:
        # As in `train ham/ spam/` or `train ham.mbox spam.mbox`.
        own_label = class_name(path) if need == "label" and len(paths) > 1 else None
        yield display_name(path), _read_path(path, options, need, own_label)


def _tables_in(path: str) -> list[str]:
    """The files of a folder if all are tables, as when a large one is saved in parts."""
    files = []
    for file in visible_files(path) if os.path.isdir(path) else ():
        if extension(file) in TABLES and (extension(file) != ".json" or Path(file).parent == Path(path)):
            files.append(file)
        elif not Path(file).name.upper().startswith(("README", "LICENSE", "_")):
            return []
    return files


def _read_path(path: str, options: ReadOptions, need: Need, label: str | None) -> Iterator[Chunk]:
    kind, name = extension(path), display_name(path)
    if os.path.isdir(path):
        return read_folder(path, options, need, label)
    if kind in _WAYS_OUT:
        raise TextBayesError(f"{path}: {kind} files can't be read as data. {_WAYS_OUT[kind]}.")
    if kind in PARQUET:
        from textbayes.datasets.parquet import read_parquet

        return read_parquet(path)
    if kind in WORKBOOKS:
        from textbayes.datasets.workbooks import read_workbook

        return read_workbook(path, options, need)
    if is_document(path) or kind in MAIL:
        return read_files({path: label}, options)
    if kind in JSON:
        longest = limits.WHOLE_FILE_BYTES if kind == ".json" else limits.DOCUMENT_BYTES
        return read_records(text_blocks(path, options, longest), name)
    if kind in DELIMITED:
        return read_delimited(text_blocks(path, options), name, options, need)
    head, blocks = peek(byte_blocks(path))
    if is_mbox(head):
        return read_mbox(name, blocks, label, options)
    return read_plain(as_text_blocks(blocks, name, options), name, options, need)


def read_plain(blocks: Iterator[bytes], name: str, options: ReadOptions, need: Need) -> Iterator[Chunk]:
    """Text with no telling extension is a document a line, unless it shows columns or the job needs them."""
    head = next(blocks, b"")
    blocks = chain([head], blocks)
    if need != "text" and not head.strip():
        return read_delimited(blocks, name, options, need)
    if is_fasttext(head):
        return read_fasttext(blocks, name, need)
    wants_columns = need != "text" or any(name_key(str(column)) not in ("text", "1") for column in options.named)
    record = first_record(head)
    if record is not None and (wants_columns or "text" in map(name_key, record)):
        return read_records(blocks, name, lines=name == display_name(STDIN) and "text" in map(name_key, record))
    if wants_columns and re.match(rb'\s*(?:\[\s*[{\["]|\{\s*")', head):
        return read_records(blocks, name)
    if wants_columns or options.named or (options.header and _starts_with_header(head)):
        if need == "table" or sniff(head, name, options).separator != LF:
            return read_delimited(blocks, name, options, need)
        if need != "text":
            raise TextBayesError(
                f"{name} has a document a line and no {need}s. Give a table with the columns text and {need}"
                + (
                    ", lines that start with __label__, or a folder with a subfolder a class."
                    if need == "label"
                    else "."
                )
            )
    elif options.header and (record or _looks_tabular(head)):
        note(f"{name} looks like a table, but each line is read as a document. To read a column, give --text COLUMN.")
    return read_lines(blocks, name)


def _looks_tabular(head: bytes) -> bool:
    """Whether the first line is short names between separators, and the second has as many separators."""
    first, second, *_ = [*head[: 1 << 16].splitlines(), b"", b""]
    return any(
        0 < first.count(mark) <= second.count(mark)
        and all(re.fullmatch(rb"(?:[^\s.,?!][^.,?!]{0,30})?", cell) for cell in first.split(mark))
        for mark in (b",", b";", b"\t")
    )


def _starts_with_header(head: bytes) -> bool:
    cells = re.split(rb"[,;\t|]", re.split(rb"[\r\n]", head[:1000], maxsplit=1)[0].lower().replace(b'"', b""))
    return len(cells) > 1 and b"text" in cells and all(re.fullmatch(rb"\w*", cell) for cell in cells)
