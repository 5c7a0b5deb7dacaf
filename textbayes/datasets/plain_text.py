"""Text with no telling extension: a document a line, fastText's labelled lines, or a table after all."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textbayes.datasets.arrays import from_numpy, is_blank, slices, strings, to_numpy
from textbayes.datasets.delimited import NO_SEPARATOR, SAMPLE_BYTES, read_delimited, sniff
from textbayes.datasets.json_tables import read_records, starts_as_json
from textbayes.datasets.records import Chunk, Need, Places, ReadOptions
from textbayes.datasets.roles import name_key
from textbayes.datasets.streams import line_bounds
from textbayes.errors import TextBayesError
from textbayes.messages import note

_PREFIX = "__label__"
_LABEL = re.compile(rf"(?:^|\s){_PREFIX}(\S+)")
_ARFF = re.compile(r"(?:\s*+%[^\r\n]*+)*+\s*+@relation\s.*^\s*@attribute\s", re.I | re.M | re.S)


def read_plain(blocks: Iterator[bytes], name: str, options: ReadOptions, need: Need) -> Iterator[Chunk]:
    """A document a line, unless the text shows columns or the job needs them."""
    head = next(blocks, b"")
    blocks = chain([head], blocks)
    start = head[:SAMPLE_BYTES].decode(errors="ignore")
    lines = [line for line in start.splitlines() if line.strip()][:20]
    wants_columns = need != "text" or any(name_key(str(column)) not in ("text", "1") for column in options.named)
    if _ARFF.match(start):
        raise TextBayesError(f"{name} is in Weka's ARFF format, which can't be read. Save it as CSV, as Weka can.")
    if _is_fasttext(lines):
        return _read_fasttext(blocks, name, need, _label_pattern(lines))
    if (options.header and starts_as_json(head)) or (wants_columns and re.match(r'\s*(\[\s*[{\["]|\{\s*")', start)):
        return read_records(blocks, name, options)
    if wants_columns or options.named or (options.header and _starts_with_header(lines, options)):
        if need == "table" or not lines or sniff(head, name, options).separator != NO_SEPARATOR:
            return read_delimited(blocks, name, options, need)
        if need != "text":
            others = ", lines that start with __label__, or a folder with a subfolder a class" * (need == "label")
            raise TextBayesError(
                f"{name} has a document a line and no {need}s. Give a table with the columns text and {need}{others}."
            )
    elif options.header and _looks_tabular(lines):
        note(f"{name} looks like a table, but each line is read as a document. To read a column, give --text COLUMN.")
    return _read_lines(blocks, name)


def _starts_with_header(lines: list[str], options: ReadOptions) -> bool:
    """Whether the first line is names between separators, with `text` or the model's columns among them."""
    cells, *below = (re.split(r"[,;\t|]", line.replace('"', "").casefold()) for line in lines[:2] or [""])
    usual = {name.casefold() for name in options.usual.text}
    if len(cells) < 2 or not ("text" in cells or (usual and usual <= set(cells))):
        return False
    name = r"(\w[\w .:-]{0,40})?" if below and len(below[0]) >= len(cells) else r"\w*"
    return all(re.fullmatch(name, cell) for cell in cells)


def _looks_tabular(lines: list[str]) -> bool:
    """Whether the first line is short names between separators, and the second has as many separators."""
    return len(lines) > 1 and any(
        0 < lines[0].count(mark) <= lines[1].count(mark)
        and all(re.fullmatch(r"(?:[^\s.,?!][^.,?!]{0,30})?", cell) for cell in lines[0].split(mark))
        for mark in ",;\t"
    )


def _read_lines(blocks: Iterable[bytes], name: str) -> Iterator[Chunk]:
    """Every line is a document, a blank one too, so that answers line up with the input."""
    before = 0
    for block in blocks:
        starts, ends = line_bounds(block)
        numbers = np.arange(len(ends))
        lines = slices(block, starts, ends).take(from_numpy(2 * numbers))
        yield Chunk(pa.Table.from_arrays([lines], ["text"]), Places.within(name, "line", before + numbers + 1))
        before += len(ends)


def _is_fasttext(lines: list[str]) -> bool:
    """Whether most lines start or end with a label."""
    ends = ((words[0], words[-1]) for words in map(str.split, lines))
    return 2 * sum(first.startswith(_PREFIX) or last.startswith(_PREFIX) for first, last in ends) > len(lines)


def _label_pattern(lines: list[str]) -> re.Pattern[str]:
    """A label ends at a space, unless every line's label runs into a separator, as in `__label__spam,Win a prize`."""
    labelled = [line for line in lines if _PREFIX in line]
    for mark in ",;|":
        if all(re.match(rf"{_PREFIX}\S*[{mark}]", line) for line in labelled):
            return re.compile(rf"(?<![^\s{mark}]){_PREFIX}([^\s{mark}]+)[{mark}]?")
    return _LABEL


def _read_fasttext(blocks: Iterable[bytes], name: str, need: Need, label: re.Pattern[str]) -> Iterator[Chunk]:
    """Lines such as `__label__spam Win a prize`. Several labels on a line are joined into one."""
    warned = False
    for table, places in _read_lines(blocks, name):
        lines = table["text"].chunk(0)
        if need != "text":
            kept = np.flatnonzero(~is_blank(lines))
            lines, places = lines.take(from_numpy(kept)), places.take(kept)
        parts = pc.ascii_split_whitespace(lines, max_splits=1)
        usual = to_numpy(pc.starts_with(lines, _PREFIX)) & (to_numpy(pc.list_value_length(parts)) == 2)
        labels, texts = (parts.flatten().take(from_numpy(np.arange(k, 2 * usual.sum(), 2))) for k in (0, 1))
        if label is _LABEL and usual.all() and not pc.match_substring_regex(texts, _PREFIX).true_count:
            labels = pc.utf8_replace_slice(labels, 0, len(_PREFIX), "")
        else:
            found = [sorted(set(label.findall(line))) for line in lines.to_pylist()]
            labels = strings(", ".join(names) for names in found)
            texts = strings(label.sub("", line).strip() for line in lines.to_pylist())
            several = next((i for i, names in enumerate(found) if len(names) > 1), None)
            if several is not None and need == "label" and not warned:
                note(f"{places[several]} has several labels. Each combination of labels is read as one class.")
                warned = True
        yield Chunk(pa.Table.from_arrays([texts, labels], ["text", "label"]), places)
