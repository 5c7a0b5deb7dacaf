"""Which reader a path gets."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from textbayes import files
from textbayes.datasets import limits
from textbayes.datasets.arrays import strings
from textbayes.datasets.delimited import read_delimited
from textbayes.datasets.folders import MAIL, class_name, is_document, read_corpus, read_files, read_folder, read_mbox
from textbayes.datasets.json_tables import read_records
from textbayes.datasets.mail import is_mbox
from textbayes.datasets.plain_text import read_plain
from textbayes.datasets.records import Chunk, Need, ReadOptions
from textbayes.datasets.streams import STDIN, as_text_blocks, byte_blocks, display_name, peek, text_blocks
from textbayes.errors import TextBayesError
from textbayes.files import PathLike, extension, matches, visible_files

Data = PathLike | Sequence[PathLike] | Any
"""Files, folders and globs, or an NLTK corpus reader. None at all, or "-", means standard input."""

_PART = re.compile(r"part[-._]\d|data_\d")
"""How Spark, Dask, Arrow and DuckDB name the parts of a table."""
_WAYS_OUT = {
    **dict.fromkeys(files.OTHER_WORKBOOKS, "Save it as .xlsx or .csv"),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst", ".7z"), "Unpack it"),
    **dict.fromkeys((".pdf", ".doc", ".docx", ".odt", ".rtf"), "Save it as plain text"),
    ".arff": "Save it as CSV, which Weka can do",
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
        chunks = _read_path(path, options, need, own_label)
        partition = _partition(path)
        yield display_name(path), _with_columns(chunks, partition) if partition else chunks


def _partition(path: str) -> dict[str, str | None]:
    """The columns that a part of a partitioned table has in its folders' names, as in `label=spam/part-0.parquet`."""
    file = Path(os.path.abspath(path))
    if extension(path) not in files.PARQUET and not _PART.match(file.name):
        return {}
    folders = list(takewhile(lambda name: "=" in name, reversed(file.parent.parts)))
    pairs = (map(unquote, name.split("=", 1)) for name in reversed(folders))
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}


def _with_columns(chunks: Iterator[Chunk], constants: dict[str, str | None]) -> Iterator[Chunk]:
    for table, places in chunks:
        for name, value in constants.items():
            if name not in table.column_names:
                table = table.append_column(name, strings([value] * len(table)))
        yield Chunk(table, places)


def _tables_in(path: str) -> list[str]:
    """The files of a folder if all are tables, as when a large one is saved in parts."""
    tables = []
    for file in visible_files(path) if os.path.isdir(path) else ():
        is_part = extension(file) != ".json" or Path(file).parent == Path(path) or _partition(file)
        if extension(file) in files.TABLES and is_part:
            tables.append(file)
        elif not Path(file).name.upper().startswith(("README", "LICENSE", "_")):
            return []
    return tables


def _read_path(path: str, options: ReadOptions, need: Need, label: str | None) -> Iterator[Chunk]:
    kind, name = extension(path), display_name(path)
    if os.path.isdir(path):
        return read_folder(path, options, need, label)
    if kind in _WAYS_OUT:
        raise TextBayesError(f"{path}: {kind} files can't be read as data. {_WAYS_OUT[kind]}.")
    if kind in files.PARQUET:
        from textbayes.datasets.parquet import read_parquet

        return read_parquet(path)
    if kind in files.WORKBOOKS:
        from textbayes.datasets.workbooks import read_workbook

        return read_workbook(path, options, need)
    if is_document(path) or kind in MAIL:
        return read_files({path: label}, options)
    if kind in files.JSON:
        longest = limits.WHOLE_FILE_BYTES if kind == ".json" else limits.DOCUMENT_BYTES
        return read_records(text_blocks(path, options, longest), name, options)
    if kind in files.DELIMITED:
        return read_delimited(text_blocks(path, options), name, options, need)
    head, blocks = peek(byte_blocks(path))
    if is_mbox(head):
        return read_mbox(name, blocks, label, options)
    return read_plain(as_text_blocks(blocks, name, options), name, options, need)
