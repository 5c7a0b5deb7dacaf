"""Where the documents lie within one JSON value, such as a search engine's response or a data frame that pandas wrote.

`known` is the names of the columns that are sought, as `roles.known_names` gives them.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any

from textbayes.datasets.roles import BODIES, TITLES, is_categorical, is_prose, name_key
from textbayes.errors import TextBayesError
from textbayes.messages import listed, note

_SPLIT = re.compile(r"(.*[_ -])?(train(ing)?|val(id|idation)?|dev|test(ing)?|eval)([_ -].*)?", re.I)
_RESPONSE_KEYS = {"hits", "response", "results"}
_SAMPLE = 20


def find_records(value: Any, source: str, known: Collection[str]) -> list[Any]:
    """The documents in a JSON value. A list of responses gives the hits of them all."""
    if isinstance(value, list):
        return [record for item in value for record in _hits_or_itself(item, known)]
    if not isinstance(value, Mapping) or is_document(value, known):
        return [value]
    if (hits := _hits(value, known)) is not None:
        return hits
    if (error := value.get("error")) and not {*TITLES, *BODIES}.intersection(value):
        reason = _at(error, "reason") or _at(error, "msg") or error
        raise TextBayesError(f"{source} holds a service's error, not results: {str(reason)[:200]}")
    if split := _training_split(value):
        note(f"{source}: reading {split!r}, and not {listed(repr(key) for key in value if key != split)}.")
        return find_records(value[split], source, known)
    if isinstance(value.get("columns"), list) and _all_are(value.get("data"), list):
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    parts = list(value.values())
    if _all_are(parts, list) and not any(_all_are(part, list | Mapping) for part in parts):
        return _from_lists(value, known)
    if lists := dict(_record_lists(value)):
        return _likeliest_list(lists, value, source, known)
    return _from_mappings(value, known) if _all_are(parts, Mapping) else [value]


def is_document(value: Mapping[str, Any], known: Collection[str]) -> bool:
    """Whether an object is itself a document, as a string under a name that is sought shows."""
    keys = (name_key(str(key)) for key, item in value.items() if isinstance(item, str))
    return any(key in known and key not in ("label", "target") for key in keys)


def is_response(value: Any, known: Collection[str]) -> bool:
    return _hits(value, known) is not None


def stated_query(value: Any) -> str | None:
    """What was searched for, where a response or the first of several says so. Solr's syntax is taken out."""
    response = value[0] if isinstance(value, list) and value else value
    if isinstance(query := _at(response, "responseHeader", "params", "q"), str):
        return re.sub(r"\{![^{}]*\}|(?<![\w.*])[\w.*]+:|\*", " ", query).strip() or None
    is_wrapper = response is value or is_response(response, ())
    return query if is_wrapper and isinstance(query := _at(response, "query"), str) else None


def _hits_or_itself(item: Any, known: Collection[str]) -> list[Any]:
    hits = _hits(item, known)
    return [item] if hits is None else hits


def _hits(value: Any, known: Collection[str]) -> list[Any] | None:
    """The results in a response of Elasticsearch, OpenSearch, Solr or SearXNG, or None for anything else."""
    if not isinstance(value, Mapping) or not _RESPONSE_KEYS & value.keys() or is_document(value, known):
        return None
    if isinstance(hits := _at(value, "hits", "hits"), list):
        return [_merged(_at(hit, "highlight"), _at(hit, "fields"), _at(hit, "_source")) for hit in hits]
    if isinstance(documents := _at(value, "response", "docs"), list):
        return [_merged(_at(value, "highlighting", str(_at(document, "id"))), document) for document in documents]
    results = value.get("results")
    if (results == [] or _all_are(results, Mapping)) and not _has_name(value, known):
        own = {key: item for key, item in value.items() if isinstance(item, str) and key != "query"}
        return None if "title" in own or _holds_prose(own) else results
    return None


def _merged(*parts: Any) -> dict[str, Any]:
    """One record from the fields of a hit, the last of a name winning. A field's several values become lines."""
    fields = {name: value for part in parts if isinstance(part, Mapping) for name, value in part.items()}
    return {name: "\n".join(value) if _all_are(value, str) else value for name, value in fields.items()}


def _training_split(value: Mapping[str, Any]) -> str | None:
    """The key of the training data, if the lists and objects here are named as the splits of a data set are."""
    parts = [key for key, item in value.items() if isinstance(item, list | Mapping)]
    splits = [key for key in parts if _SPLIT.fullmatch(str(key))]
    training = [key for key in splits if "train" in key.lower() and len(splits) > max(1, len(parts) / 2)]
    return max(training, key=lambda key: len(value[key]), default=None)


def _from_lists(value: Mapping[str, list[Any]], known: Collection[str]) -> list[Any]:
    """Lists of plain values are columns if they are equally long and one is no list of texts. Otherwise, classes."""
    parts = list(value.values())
    if len(parts) == 1:
        return parts[0]
    are_texts = all(_all_are(part, str) and not is_categorical(part) for part in parts)
    if len(set(map(len, parts))) == 1 and (_has_name(value, known) or not are_texts):
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    return [{"text": text, "label": label} for label, texts in value.items() for text in texts]


def _from_mappings(value: Mapping[str, Mapping[str, Any]], known: Collection[str]) -> list[Any]:
    """An object of objects is records by id, or columns by row as pandas writes them."""
    records = [{"id": key, **record} for key, record in value.items()]
    first = next(iter(value.values()))
    if any(part.keys() != first.keys() for part in value.values()):
        return records
    rows = {row: {name: column[row] for name, column in value.items()} for row in first}
    is_by_column = _likeness_to_columns(value, known) > _likeness_to_columns(rows, known)
    return list(rows.values()) if is_by_column else records


def _likeness_to_columns(parts: Mapping[str, Mapping[str, Any]], known: Collection[str]) -> tuple[float, ...]:
    """Columns have the names that are sought, are not numbered, each hold one kind of value, and are few."""
    samples = [list(part.values())[:_SAMPLE] for part in islice(parts.values(), _SAMPLE)]
    mixed = sum(len({(type(cell), _holds_prose(cell)) for cell in cells if cell}) > 1 for cells in samples)
    is_numbered = all(str(key).isdecimal() for key in parts)
    return _has_name(parts, known), not is_numbered, -mixed / max(len(samples), 1), -len(parts)


def _record_lists(value: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, item in value.items():
        if isinstance(item, Mapping):
            yield from _record_lists(item, f"{prefix}{key}.")
        elif _all_are(item, Mapping) or (_all_are(item, list) and _holds_prose(item)):
            yield f"{prefix}{key}", item


def _likeliest_list(
    lists: dict[str, list[Any]], value: Mapping[str, Any], source: str, known: Collection[str]
) -> list[Any]:
    """The longest list of records that has the columns sought, or else running text. `value` may be a record itself."""
    merits = {key: (_has_name(items[0], known), _holds_prose(items), len(items)) for key, items in lists.items()}
    best = max(merits, key=merits.__getitem__)
    own = {key: item for key, item in value.items() if isinstance(item, str)}
    if not any(merits[best][:2]) and _holds_prose(own):
        return [value]
    if others := [repr(key) for key in lists if key != best and merits[key][:2] == merits[best][:2]]:
        note(f"{source}: reading the list {best!r}, and not {listed(others)}.")
    return lists[best]


def _has_name(record: Any, names: Collection[str]) -> bool:
    return isinstance(record, Mapping) and any(name_key(str(key)) in names for key in record)


def _holds_prose(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_holds_prose, value[:_SAMPLE]))
    if isinstance(value, Mapping):
        return any(map(_holds_prose, value.values()))
    return isinstance(value, str) and is_prose(value)


def _at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, Mapping) else None
    return value


def _all_are(items: Any, kind: Any) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(item, kind) for item in items)
