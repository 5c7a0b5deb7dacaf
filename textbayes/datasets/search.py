"""Search results from files: saved responses, tables, lines of text and folders of pages."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain

import pyarrow as pa

from textbayes.datasets import limits
from textbayes.datasets.arrays import as_text, filled, strings
from textbayes.datasets.formats import JSON, Data, expand, read_plain, read_sources
from textbayes.datasets.json_tables import parse_whole
from textbayes.datasets.records import Chunk, ReadOptions
from textbayes.datasets.results import SNIPPETS, TITLES, Results, column_reader, field_names, fields_for, records_in
from textbayes.datasets.roles import find_roles
from textbayes.datasets.streams import STDIN, display_name, extension, text_blocks

_STARTS_AS_JSON = re.compile(rb'\s*(?:\[\s*[{"\]]|\{\s*["}])')


def read_results(data: Data, options: ReadOptions) -> Results:
    """All the results in DATA, in order."""
    parts: list[Results] = []
    for path in expand(data):
        name = display_name(path)
        if extension(path) not in (*JSON, "") or (path != STDIN and os.path.isdir(path)):
            parts += _from_chunks(chain.from_iterable(c for _, c in read_sources(path, options, "text")), name, options)
            continue
        blocks = text_blocks(path, options, limits.WHOLE_FILE_BYTES)
        head = next(blocks, b"")
        blocks = chain([head], blocks)
        if extension(path) or _STARTS_AS_JSON.match(head):
            records, query = records_in(parse_whole(blocks, name), name)
            parts.append(_results(field_names(records), column_reader(records), len(records), name, options, query))
        else:
            parts += _from_chunks(read_plain(blocks, name, options, "text"), name, options)
    return Results.concat(parts)


def _from_chunks(chunks: Iterable[Chunk], name: str, options: ReadOptions) -> Iterator[Results]:
    for table, _ in chunks:
        yield replace(_results(table.column_names, _table_reader(table), len(table), name, options), tables=(table,))


def _table_reader(table: pa.Table) -> Callable[[str], list[str]]:
    return lambda name: filled(as_text(table[name])).to_pylist()


def _results(
    names: list[str],
    column: Callable[[str], list[str]],
    size: int,
    source: str,
    options: ReadOptions,
    query: str | None = None,
) -> Results:
    """Where the user chose columns, or none has a usual name, they are found as for any other command."""
    text: tuple[str, ...] = ()
    if names and (options.text_columns or not fields_for(names, TITLES + SNIPPETS)):
        limits.check_shape(source, size, len(names))
        table = pa.Table.from_arrays([strings(column(name)) for name in names], names)
        text = find_roles(table, source, options, "text").text
    return Results.from_columns(names, column, size, text, query)
