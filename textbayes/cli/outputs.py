"""Keeping a command's table of answers from replacing a file of data."""

from collections.abc import Collection, Iterable

from textbayes.errors import TextBayesError
from textbayes.files import TABLES, PathLike, check_output, extension, has_content, not_replaced
from textbayes.messages import logger


def check_table_output(output: str | None, inputs: Iterable[PathLike | None], columns: Collection[str] = ()) -> None:
    """As `check_output`, and refuse a file that is not an earlier table of answers.

    In `classify m.tbm -o *.csv` the shell makes the first data file the output, so it is not among the inputs. Answers
    are recognised by a column that commands add, or by one of this command's own `columns`.
    """
    from textbayes.datasets.formulas import has_answers

    check_output(output, inputs)
    if output is None or output == "-" or not has_content(output):
        return
    try:
        names, rows = _first_rows(output)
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
