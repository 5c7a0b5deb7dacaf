"""Keeping text from running as a formula when a spreadsheet opens a CSV file.

Text that starts with = + - or @ is written after an apostrophe, as OWASP advises, unless it is a number. Text that
already looks like that gets one more. Reading takes one off again, but only in a table that a command wrote.
"""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from textbayes.datasets.arrays import join, strings

_FORMULA = r"'*\s*[=+\-@]"
_GROUPED = r"\d{1,3}([.,'’ \x{a0}\x{202f}]\d{2,3})*[.,'’ \x{a0}\x{202f}]\d{3}"
_DIGITS = rf"((\d+|{_GROUPED})([.,](\d*|--?))?|[.,]\d+)([eE][+-]?\d+)?"
_UNIT = r"(\p{Zs}?([A-Z]{0,2}\p{Sc}|%|[A-Z]{3}|kr\.?|zł|Kč)\p{Zs}?)"
_NUMBER = rf"^\s*[+-] ?({_DIGITS}{_UNIT}?|([A-Z]{{0,2}}\p{{Sc}}\p{{Zs}}?|[A-Z]{{3}} ){_DIGITS})\s*$"
"""As in -4,20 or +1.060,00 € or -$1,200.50 or -5%. Nothing that matches can call a function."""
_ANSWER_COLUMNS = re.compile(r"^(probability\nflag|prediction\nstd|cluster|P\(.+=.+\))$", re.M)


def has_answers(names: Sequence[str]) -> bool:
    """Whether a table has the columns that `classify`, `predict`, `cluster` or `network batch` adds."""
    return bool(_ANSWER_COLUMNS.search("\n".join(names)))


def disarm(cells: pa.Array) -> pa.Array:
    risky = pc.match_substring_regex(cells, f"^{_FORMULA}")
    if not risky.true_count:
        return cells
    return pc.if_else(pc.and_not(risky, pc.match_substring_regex(cells, _NUMBER)), join(["'", cells]), cells)


def restore(table: pa.Table) -> pa.Table:
    """A table of texts as it was before `disarm`, if a command wrote it. In any other the apostrophes are a user's."""
    names = table.column_names
    if not has_answers(names) and "position" not in names[-3:-1]:  # `suggest` ends with position, guess and label.
        return table
    columns = [strings(names), *table.columns]
    header, *restored = (pc.replace_substring_regex(cells, f"^'({_FORMULA})", r"\1") for cells in columns)
    return pa.Table.from_arrays(restored, header.to_pylist())
