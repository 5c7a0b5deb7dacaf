"""Search results from Python values: strings, records, tables and search engines' responses."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from textbayes.datasets.layouts import find_records
from textbayes.errors import TextBayesError
from textbayes.messages import listed
from textbayes.text.html import is_page, parse_page, snippet_text

TITLES = ("title", "headline", "heading", "subject", "name")
SNIPPETS = ("snippet", "text", "content", "body", "description", "summary", "abstract", "excerpt", "message")
ADDRESSES = ("url", "link", "href", "uri", "file")
"""The usual names of fields, best first."""

_NOT_THE_FIELD = {"id", "type", "length", "count", "size", "lang", "author", "user", "site", "image", "file", "column"}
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
        if hasattr(values, "to_pylist"):
            values = values.to_pylist()
        elif hasattr(values, "columns"):
            values = [dict(zip(values.columns, row, strict=True)) for row in values.to_numpy().tolist()]
        if isinstance(values, str | bytes) or not isinstance(values, Iterable):
            raise TextBayesError(f"Expected a list of texts or of results, not one {type(values).__name__}.")
        records, query = records_in(values if isinstance(values, Mapping) else list(values), "The input")
        names = field_names(records)
        if names and not fields_for(names, TITLES + SNIPPETS):
            raise TextBayesError(f"The results have no title, snippet or text. Their fields are: {listed(names, 30)}.")
        return Results.from_columns(names, column_reader(records), len(records), query=query)

    @staticmethod
    def from_columns(
        names: list[str], column: Callable[[str], list[str]], size: int, text: Sequence[str] = (), query: Any = None
    ) -> "Results":
        """Each result takes the first of its usual fields that is filled. `text` names the only columns to read."""

        def first(usual: Sequence[str]) -> list[str]:
            cells = [""] * size
            for name in fields_for(names, usual)[:_MOST_STAND_INS]:
                if not all(cells):
                    cells = [cell or other for cell, other in zip(cells, column(name), strict=True)]
            return cells

        title_names = fields_for(list(text), TITLES)[:1]
        titles = column(title_names[0]) if title_names else [""] * size if text else first(TITLES)
        chosen = [column(name) for name in text if name not in title_names] or [[""] * size]
        snippets = list(map("\n".join, zip(*chosen, strict=True))) if text else first(SNIPPETS)
        pairs = list(map(_plain, titles, snippets))
        return Results([title for title, _ in pairs], [snippet for _, snippet in pairs], first(ADDRESSES), query)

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


def records_in(value: Any, source: str) -> tuple[list[dict[str, Any]], str | None]:
    """Flat records, and the query if it is stated, from results, a response, or a list of responses."""
    records, query = [], None
    for position, item in enumerate(value if isinstance(value, list) else [value]):
        if not isinstance(item, Mapping):
            records.append({"text": _string(item, source, position)})
        elif (hits := _hits(item, source, alone=item is value)) is None:
            records.append(_flat(item))
        else:
            records += [_flat(hit) if isinstance(hit, Mapping) else {"text": hit} for hit in hits]
            query = query or _query(item)
    return records, query


def field_names(records: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(records)))


def column_reader(records: list[dict[str, Any]]) -> Callable[[str], list[str]]:
    return lambda name: [_cell(record.get(name)) for record in records]


def fields_for(names: list[str], usual: Sequence[str]) -> list[str]:
    """The names that are usual ones, and after them those that hold one, such as `meta.title` or Solr's `title_txt`."""
    ranked = []
    for name in names:
        parts = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
        matches = [usual.index(part) for part in parts if part in usual]
        if matches and (len(parts) == 1 or not _NOT_THE_FIELD.intersection(parts)):
            ranked.append((len(parts) > 1, min(matches), name))
    return [name for *_, name in sorted(ranked)]


def _hits(value: Mapping[str, Any], source: str, alone: bool) -> list[Any] | None:
    """The results in a response, or None for a mapping that is itself a result."""
    if "hits" in value and isinstance(hits := _at(value, "hits", "hits"), list):  # Elasticsearch and OpenSearch
        return hits
    if "response" in value and isinstance(documents := _at(value, "response", "docs"), list):  # Solr
        return [_highlighted(document, value) for document in documents]
    if isinstance(value.get("results"), list) and not any(name in value for name in ("title", "text", "snippet")):
        return value["results"]  # SearXNG and many others
    if not alone or any(isinstance(value.get(name), str) for name in ("title", *SNIPPETS[:4])):
        return None
    if error := value.get("error"):
        reason = _at(error, "reason") or _at(error, "msg") or error
        raise TextBayesError(f"{source} holds the search engine's error, not results: {str(reason)[:200]}")
    return find_records(value)


def _highlighted(document: Any, response: Mapping[str, Any]) -> Any:
    """Solr keeps highlighted fragments apart, by id. They stand in for fields that were not returned."""
    fragments = _at(response, "highlighting", str(_at(document, "id")))
    return {**fragments, **document} if isinstance(fragments, Mapping) and isinstance(document, Mapping) else document


def _query(response: Mapping[str, Any]) -> str | None:
    if isinstance(query := _at(response, "responseHeader", "params", "q"), str):
        return re.sub(r"\{![^{}]*\}|(?<![\w.*])[\w.*]+:|\*", " ", query).strip() or None
    return query if isinstance(query := response.get("query"), str) else None


def _flat(record: Mapping[Any, Any], depth: int = 3) -> dict[str, Any]:
    """A nested field is named `meta.title`. An Elasticsearch hit's own fields are brought to the top."""
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, str) or not isinstance(value, Mapping):
            flat[str(name)] = value
        elif depth and name == "_source":
            flat.update(_flat(value, depth - 1))
        elif depth:
            prefix = "" if name in ("fields", "highlight") else f"{name}."
            flat = {prefix + inner: item for inner, item in _flat(value, depth - 1).items()} | flat
    return flat


def _at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, Mapping) else None
    return value


def _string(value: Any, source: str, position: int) -> str:
    if isinstance(value, str):
        return value
    if value is None or type(value).__name__ == "NAType" or (isinstance(value, float) and value != value):
        return ""
    kind = type(value).__name__
    raise TextBayesError(
        f"{source}: result {position} is of type {kind}. Give a text, or its title and snippet by name."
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
