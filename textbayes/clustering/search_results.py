"""What is clustered: a title, a snippet and an address for each result, from files or from Python values."""

from collections.abc import Callable, Iterator, Mapping, MappingView, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from textbayes.datasets.arrays import as_text, filled, flattened
from textbayes.datasets.json_tables import QUERY, find_records, stated_query
from textbayes.datasets.reading import read_batches
from textbayes.datasets.records import Batch, ReadOptions
from textbayes.datasets.roles import BODIES, TITLES, named_like
from textbayes.errors import TextBayesError
from textbayes.messages import listed
from textbayes.text.html import is_page, parse_page, snippet_text

_ADDRESSES = ("url", "link", "href", "uri", "file")
_MOST_STAND_INS = 6
_LONGEST_SNIPPET = 1500


@dataclass(frozen=True)
class Results:
    """Plain text in input order, with "" for what a result lacks. `query` is the one in a response, if any."""

    titles: list[str]
    snippets: list[str]
    urls: list[str]
    query: str | None = None
    tables: tuple[Any, ...] = field(default=(), compare=False, repr=False)
    """The Arrow tables that results were read from, with all their columns."""

    @staticmethod
    def of(values: Any) -> "Results":
        """From a list or column of strings or mappings, a data frame, or a parsed response."""
        if isinstance(values, Results):
            return values
        value = _as_json(values)
        found = find_records(value, "The input", ("text", "snippet"))
        records = [_flat(item) if isinstance(item, Mapping) else _text_record(item, i) for i, item in enumerate(found)]
        names = list(dict.fromkeys(chain.from_iterable(records)))
        if names and not named_like(names, TITLES + BODIES):
            raise TextBayesError(f"The results have no title, snippet or text. Their fields are: {listed(names, 30)}.")

        def column(name: str) -> list[str]:
            return [_cell(record.get(name)) for record in records]

        titles, snippets, urls = (
            _first_filled(named_like(names, usual), column, len(records)) for usual in (TITLES, BODIES, _ADDRESSES)
        )
        return _results(titles, snippets, urls, stated_query(value))

    @staticmethod
    def concat(parts: Sequence["Results"]) -> "Results":
        return Results(
            [title for part in parts for title in part.titles],
            [snippet for part in parts for snippet in part.snippets],
            [url for part in parts for url in part.urls],
            next((part.query for part in parts if part.query), None),
            tuple(table for part in parts for table in part.tables),
        )

    def __len__(self) -> int:
        return len(self.titles)

    def texts(self) -> list[str]:
        """What is read of each result: its title, and its snippet on a new line."""
        return [f"{title}\n{text}" if title else text for title, text in zip(self.titles, self.snippets, strict=True)]


def read_results(data: Any, options: ReadOptions) -> Results:
    """All the results in DATA, in order."""
    return Results.concat([_from_batch(batch, bool(options.text_columns)) for batch in read_batches(data, options)])


def _from_batch(batch: Batch, only_text: bool) -> Results:
    """The batch's text, parted into title and snippet. Unless `only_text`, columns with the usual names fill gaps."""
    fields, text = flattened(batch.table), batch.roles.text
    names = fields.column_names
    readable = [name for name in names if name in text or not only_text]

    def column(name: str) -> list[str]:
        return filled(as_text(fields[name])).to_pylist()

    title_names = named_like(readable, TITLES)
    bodies = [column(name) for name in text if name in names and name not in title_names[:1]] or [[""] * len(batch)]
    stand_ins = _first_filled([name for name in named_like(readable, BODIES) if name not in text], column, len(batch))
    snippets = ["\n".join(cells).strip("\n") or other for *cells, other in zip(*bodies, stand_ins, strict=True)]
    titles, urls = (_first_filled(part, column, len(batch)) for part in (title_names, named_like(names, _ADDRESSES)))
    query = (batch.table.schema.metadata or {}).get(QUERY)
    results = _results(titles, snippets, urls, query.decode() if query else None)
    return replace(results, tables=(batch.table,)) if query is None else results


def _first_filled(names: list[str], column: Callable[[str], list[str]], size: int) -> list[str]:
    """For each row, the first of these columns that has something."""
    cells = [""] * size
    for name in names[:_MOST_STAND_INS]:
        if not all(cells):
            cells = [cell or other for cell, other in zip(cells, column(name), strict=True)]
    return cells


def _results(titles: list[str], snippets: list[str], urls: list[str], query: str | None) -> Results:
    pairs = list(map(_plain, titles, snippets))
    return Results([title for title, _ in pairs], [snippet for _, snippet in pairs], urls, query)


def _as_json(values: Any) -> Mapping[str, Any] | list[Any]:
    """A response as a mapping, and a table, a column or a sequence as a list."""
    if hasattr(values, "to_pylist"):
        return values.to_pylist()
    if hasattr(values, "columns") and hasattr(values, "to_numpy"):
        return [dict(zip(values.columns, row, strict=True)) for row in values.to_numpy().tolist()]
    is_column = isinstance(values, Sequence | Iterator | Set | MappingView) or hasattr(values, "__array__")
    if is_column and not isinstance(values, str | bytes):
        return [item if isinstance(item, str) else _unwrapped(item) for item in values]
    if isinstance(response := _unwrapped(values), Mapping):
        return response
    raise TextBayesError(f"Expected a list of texts or of results, or a response, not one {type(values).__name__}.")


def _unwrapped(value: Any) -> Any:
    """The mapping in the object that a search engine's client returns, or else the value itself."""
    if isinstance(value, Mapping):
        return value
    if hasattr(value, "to_dict"):
        return value.to_dict()
    inner = (getattr(value, name, None) for name in ("body", "raw_response"))
    return next((part for part in inner if isinstance(part, Mapping)), value)


def _flat(record: Mapping[Any, Any], depth: int = 3) -> dict[str, Any]:
    """A nested field is named `meta.title`."""
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, str) or not isinstance(value, Mapping):
            flat[str(name)] = value
        elif depth:
            flat |= {f"{name}.{inner}": item for inner, item in _flat(value, depth - 1).items()}
    return flat


def _text_record(value: Any, position: int) -> dict[str, str]:
    if isinstance(value, str):
        return {"text": value}
    if value is None or type(value).__name__ == "NAType" or (isinstance(value, float) and value != value):
        return {"text": ""}
    raise TextBayesError(
        f"Input result {position} is of type {type(value).__name__}. Give a text, or its title and snippet by name."
    )


def _cell(value: Any) -> str:
    """Solr's and Elasticsearch's fields can be lists."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple):
        return "\n".join(item for item in value if isinstance(item, str))
    return str(value) if isinstance(value, int) else ""


def _plain(title: str, text: str) -> tuple[str, str]:
    if is_page(text) and (page := parse_page(text)) and (page.title or len(text) > _LONGEST_SNIPPET):
        title, text = title or page.title, page.body
    elif len(text) <= _LONGEST_SNIPPET and ("&" in text or "<" in text):
        text = snippet_text(text)
    return snippet_text(title) if title else "", text.removeprefix(f"{title}\n")
