"""Where a table of answers goes: back to the caller, or into a file that holds no data of the user's."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from textbayes.errors import TextBayesError
from textbayes.files import JSON, PARQUET, TABLES, PathLike, check_output, extension, has_content, not_replaced
from textbayes.messages import logger
from textbayes.results import HTML_ROWS, TableResult, html_table

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True, repr=False)
class DocumentTable(TableResult):
    """The table that `classify_files`, `predict_files` or `suggest_files` would write, with a row for each document.

    Attributes
    ----------
    arrow : pyarrow.Table
        The table. The input's columns come first.

    Examples
    --------
    >>> import textbayes as tb
    >>> table = tb.suggest_files("corpora/tickets_unlabelled.csv", n=3)
    >>> len(table), len(table.to_dict()["rows"]), len(table.to_frame())
    (3, 3, 3)
    """

    arrow: "pa.Table"

    def __len__(self) -> int:
        return len(self.arrow)

    def _contents(self) -> Mapping[str, Any]:
        return {"rows": self.arrow.to_pylist()}

    def _headline(self) -> Mapping[str, Any]:
        return {"rows": len(self), "columns": self.arrow.num_columns}

    def _columns(self) -> Mapping[str, Any]:
        return self.arrow.to_pydict()

    def _repr_html_(self) -> str:
        return html_table(repr(self), self.arrow.slice(0, HTML_ROWS).to_pydict(), rows=len(self))


def deliver(tables: "Iterable[pa.Table]", output: PathLike | None, json_lines: bool) -> DocumentTable | None:
    """Write the batches of a table to `output` as they come or, without one, return them joined."""
    import pyarrow as pa

    from textbayes.datasets.records import concat_tables
    from textbayes.datasets.writing import unmarked, write_table

    if output is not None:
        write_table(tables, output, json_lines=json_lines)
        return None
    parts = list(tables)
    return DocumentTable(unmarked(concat_tables(parts)) if parts else pa.Table.from_arrays([], []))


def keeps_lists(output: PathLike | None, json_lines: bool) -> bool:
    """Whether a cell of what `deliver` makes can hold a list of objects."""
    return output is None or json_lines or extension(output) in (*JSON, *PARQUET)


def check_table_output(
    output: PathLike | None, inputs: Iterable[PathLike | None], columns: Collection[str] = ()
) -> None:
    """As `check_output`, and refuse a file that is not an earlier table of answers.

    In `classify m.tbm -o *.csv` the shell makes the first data file the output, so it is not among the inputs. Answers
    are recognised by a column that commands add, or by one of this command's own `columns`.
    """
    from textbayes.datasets.writing import has_answers

    check_output(None if output == "-" else output, inputs)
    if output is None or output == "-" or not has_content(output):
        return
    try:
        names, rows = _first_rows(os.fspath(output))
    except TextBayesError:
        raise not_replaced(output, "a table of answers") from None
    is_earlier_output = has_answers(names) or any(name in columns for name in names)
    is_placeholder = extension(output) in TABLES and rows * len(names) <= 1
    if not is_earlier_output and not is_placeholder:
        raise not_replaced(output, "a table of answers")


def _first_rows(path: str) -> tuple[list[str], int]:
    """The columns of a file and the number of rows in its first batch, without the reader's notes."""
    from textbayes.datasets.formats import read_sources
    from textbayes.datasets.reading import ReadOptions

    logger.disabled = True
    try:
        for _, chunks in read_sources(path, ReadOptions(), "table"):
            for chunk in chunks:
                return chunk.table.column_names, len(chunk.table)
        return [], 0
    finally:
        logger.disabled = False
