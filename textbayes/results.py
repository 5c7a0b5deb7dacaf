"""What every public result can do: become JSON values or a data frame, and show itself briefly.

A result is a `Result`, a `TableResult` if it is mainly one table, or a `ResultList` if there is one for each document.
Declare a dataclass with `repr=False`, so that it keeps the short `repr`.
"""

import dataclasses
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar, Self, SupportsIndex, TypeAlias, TypeVar, overload

from textbayes.errors import TextBayesError
from textbayes.messages import printable

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")

JSON: TypeAlias = "dict[str, JSON] | list[JSON] | str | int | float | bool | None"

HTML_ROWS = 20
HTML_COLUMNS = 20
HTML_CELL_LENGTH = 200
REPR_ITEMS = 5
REPR_VALUE_LENGTH = 40
REPR_ITEM_LENGTH = 160


class Result:
    """The base of public results. By default, its contents are the public fields of the dataclass or named tuple."""

    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain values that `json.dumps` accepts.

        Returns
        -------
        dict
            NumPy values become Python's, NaN and infinity become None, and a label that JSON lacks becomes text.
        """
        return {name: json_value(value) for name, value in self._contents().items()}

    def __repr__(self) -> str:
        parts = (f"{name}={_brief(value)}" for name, value in self._headline().items())
        return f"{type(self).__name__}({', '.join(parts)})"

    def _repr_html_(self) -> str:
        cells = self._cells()
        return html_table(type(self).__name__, {"": list(cells), "value": list(cells.values())})

    def _contents(self) -> Mapping[str, Any]:
        """What `to_dict` converts."""
        return fields_of(self)

    def _headline(self) -> Mapping[str, Any]:
        """The few values that `repr` shows."""
        return self._contents()

    def _cells(self) -> Mapping[str, Any]:
        """The values that a notebook shows, which are also its row in the table of a `ResultList`."""
        return self._headline()


class TableResult(Result):
    """A result that is mainly one table. A subclass gives `_columns`, and `_row_labels` if the rows have labels."""

    __slots__ = ()

    def to_frame(self) -> "pd.DataFrame":
        """Return the result's table as a pandas data frame.

        Returns
        -------
        pandas.DataFrame
            Where a row stands for a document that came in a pandas column, it has that document's index label.
        """
        return data_frame(self._columns(), self._row_labels())

    def _repr_html_(self) -> str:
        return html_table(repr(self), self._columns(), self._row_labels())

    def _columns(self) -> Mapping[Any, Any]:
        """The table, as lists or arrays of equal length."""
        raise NotImplementedError

    def _row_labels(self) -> "pd.Index | Sequence[Any] | None":
        return None


class ResultList(TableResult, list[T]):
    """A list of results that is also a table, with a row for each.

    `index` has a label for each item. An item keeps its label when the list is sliced, sorted or shortened.
    """

    _key: ClassVar[str] = "results"
    """The one key of `to_dict`."""
    _item_type: ClassVar[Any] = None
    """The items' class. It gives an empty list its columns."""

    _index: "pd.Index | None" = None
    _indexed_items: tuple[Any, ...] = ()

    def __init__(self, items: Iterable[T] = (), index: "pd.Index | None" = None) -> None:
        list.__init__(self, items)
        if index is not None:
            self._index = index
            self._indexed_items = tuple(self)

    @overload
    def __getitem__(self, where: SupportsIndex, /) -> T: ...
    @overload
    def __getitem__(self, where: slice, /) -> Self: ...
    def __getitem__(self, where: SupportsIndex | slice, /) -> T | Self:
        if not isinstance(where, slice):
            return list.__getitem__(self, where)
        part = type(self)(list.__getitem__(self, where))
        vars(part).update(vars(self))
        return part

    def __repr__(self) -> str:
        shown = [_shortened(repr(item), REPR_ITEM_LENGTH) for item in islice(self, REPR_ITEMS)]
        if len(self) > REPR_ITEMS:
            shown.append(f"... and {len(self) - REPR_ITEMS:,} more")
        return "[" + ",\n ".join(shown) + "]"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython would otherwise print every item, as it does for a list."""
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        head = self[:HTML_ROWS]
        return html_table(type(self).__name__, head._columns(), head._row_labels(), rows=len(self))

    def _contents(self) -> Mapping[str, Any]:
        return {self._key: list(self)}

    def _columns(self) -> Mapping[Any, Any]:
        if not self:
            return {name: [] for name in _field_names(self._item_type)}
        return columns_of([self._row(item) for item in self])

    def _row(self, item: T) -> Mapping[str, Any]:
        """One item's cells."""
        return item._cells() if isinstance(item, Result) else fields_of(item)

    def _row_labels(self) -> "pd.Index | None":
        if self._index is None:
            return None
        positions = {id(item): position for position, item in enumerate(self._indexed_items)}
        if any(id(item) not in positions for item in self):
            return None
        return self._index.take([positions[id(item)] for item in self])


def index_of(column: object) -> "pd.Index | None":
    """The index of a pandas series or frame, and None for any other input. It never imports pandas."""
    pandas = sys.modules.get("pandas")
    if pandas is None or isinstance(column, list):
        return None
    return column.index if isinstance(column, pandas.Series | pandas.DataFrame) else None


def data_frame(columns: Mapping[Any, Any], index: "pd.Index | Sequence[Any] | None" = None) -> "pd.DataFrame":
    """A pandas frame of these columns. Whole numbers with gaps stay whole, where pandas would make floats of them."""
    try:
        import pandas as pd
    except ImportError:
        raise TextBayesError("to_frame() needs pandas. Run `pip install pandas`, or use to_dict().") from None

    def typed(column: Any) -> Any:
        if isinstance(column, list) and set(map(type, column)) == {int, type(None)}:
            return pd.array(column)
        return column

    return pd.DataFrame({name: typed(column) for name, column in columns.items()}, index=index)


def fields_of(record: Any) -> dict[str, Any]:
    """The public fields of a dataclass or named tuple."""
    return {name: getattr(record, name) for name in _field_names(record)}


def columns_of(rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """The columns of these rows. A cell that a row lacks is None."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def json_value(value: Any) -> JSON:
    """`value` as dicts, lists, strings, finite numbers, booleans and None. Anything else becomes its text."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Result):
        return value.to_dict() if not isinstance(value, ResultList) else [json_value(item) for item in value]
    if _field_names(value):
        return json_value(fields_of(value))
    if isinstance(value, Mapping):
        return {str(key): json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset | range):
        return [json_value(item) for item in value]
    if hasattr(value, "tolist") and type(plain := value.tolist()) is not type(value):
        return json_value(plain)
    return str(value)


def html_table(
    caption: str, columns: Mapping[Any, Any], row_labels: Iterable[Any] | None = None, *, rows: int | None = None
) -> str:
    """The first rows and columns of a table, for a notebook. `rows` is its length, if `columns` are only its head."""
    shown = dict(islice(columns.items(), HTML_COLUMNS))
    header = list(shown)
    cells = [list(islice(column, HTML_ROWS)) for column in shown.values()]
    if row_labels is not None:
        header.insert(0, "")
        cells.insert(0, list(islice(row_labels, HTML_ROWS)))
    if rows is None:
        rows = max(map(len, columns.values()), default=0)

    # The classes keep a notebook from typesetting the text between two dollar signs.
    lines = ['<table class="tex2jax_ignore mathjax_ignore">', f"<caption>{_html_text(caption)}</caption>"]
    lines.append(f"<thead>{_html_row('th', header)}</thead><tbody>")
    lines += [_html_row("td", row) for row in zip(*cells, strict=True)]
    lines.append("</tbody></table>")
    if rows > HTML_ROWS or len(columns) > HTML_COLUMNS:
        lines.append(f"<p>Part of {rows:,} rows and {len(columns):,} columns.</p>")
    return "\n".join(lines)


def _field_names(record: Any) -> list[str]:
    if dataclasses.is_dataclass(record):
        return [field.name for field in dataclasses.fields(record) if not field.name.startswith("_")]
    return list(getattr(record, "_fields", ()))


def _html_row(tag: str, cells: Iterable[Any]) -> str:
    return "<tr>" + "".join(f"<{tag}>{_html_text(cell)}</{tag}>" for cell in cells) + "</tr>"


def _html_text(value: Any) -> str:
    start = _cell_text(value)[: 20 * HTML_CELL_LENGTH]
    return escape(printable(_shortened(" ".join(start.split()), HTML_CELL_LENGTH)))


def _cell_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.4g}"
    if type(value) in (list, tuple):
        return ", ".join(map(_cell_text, value[:HTML_CELL_LENGTH]))
    return str(value)


def _brief(value: Any) -> str:
    """A value in a few characters. A long collection shows only its length."""
    if isinstance(value, float):
        return f"{value:.4g}"
    if getattr(value, "shape", None) is not None:
        return f"<array of shape {value.shape}>" if value.shape else _brief(value.item())
    if isinstance(value, list | tuple | set | Mapping):
        if len(value) <= REPR_ITEMS and len(text := repr(value)) <= REPR_VALUE_LENGTH:
            return text
        return f"<{len(value):,} {'item' if len(value) == 1 else 'items'}>"
    if isinstance(value, str):
        return repr(_shortened(str(value), REPR_VALUE_LENGTH))
    return _shortened(repr(value), REPR_VALUE_LENGTH)


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."
