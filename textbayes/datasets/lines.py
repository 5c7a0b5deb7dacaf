"""Text files with a document a line, and fastText's labelled lines."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textbayes.datasets.arrays import from_numpy, is_blank, slices, strings, to_numpy
from textbayes.datasets.records import Chunk, Need, Places
from textbayes.datasets.streams import line_bounds
from textbayes.messages import note

_PREFIX = "__label__"
_LABEL = re.compile(rf"(?:^|\s){_PREFIX}(\S+)")


def read_lines(blocks: Iterable[bytes], name: str) -> Iterator[Chunk]:
    """Every line is a document, a blank one too, so that answers line up with the input."""
    before = 0
    for block in blocks:
        starts, ends = line_bounds(block)
        numbers = np.arange(len(ends))
        lines = slices(block, starts, ends).take(from_numpy(2 * numbers))
        yield Chunk(pa.Table.from_arrays([lines], ["text"]), Places.within(name, "line", before + numbers + 1))
        before += len(ends)


def is_fasttext(head: bytes) -> bool:
    """Whether most of the first lines start or end with a label."""
    lines = [words for line in head[: 1 << 16].splitlines()[:20] if (words := line.split())]
    return 2 * sum(any(word.startswith(_PREFIX.encode()) for word in (w[0], w[-1])) for w in lines) > len(lines)


def read_fasttext(blocks: Iterable[bytes], name: str, need: Need) -> Iterator[Chunk]:
    """Lines such as `__label__spam Win a prize`. Several labels on a line are joined into one."""
    warned = False
    for table, places in read_lines(blocks, name):
        lines = table["text"].chunk(0)
        if need != "text":
            kept = np.flatnonzero(~is_blank(lines))
            lines, places = lines.take(from_numpy(kept)), places.take(kept)
        parts = pc.ascii_split_whitespace(lines, max_splits=1)
        usual = to_numpy(pc.starts_with(lines, _PREFIX)) & (to_numpy(pc.list_value_length(parts)) == 2)
        labels, texts = (parts.flatten().take(from_numpy(np.arange(k, 2 * usual.sum(), 2))) for k in (0, 1))
        if usual.all() and not pc.match_substring_regex(texts, _PREFIX).true_count:
            labels = pc.utf8_replace_slice(labels, 0, len(_PREFIX), "")
        else:
            found = [sorted(set(_LABEL.findall(line))) for line in lines.to_pylist()]
            labels = strings(", ".join(names) for names in found)
            texts = strings(_LABEL.sub("", line).strip() for line in lines.to_pylist())
            several = next((i for i, names in enumerate(found) if len(names) > 1), None)
            if several is not None and need == "label" and not warned:
                note(f"{places[several]} has several labels. Each combination of labels is read as one class.")
                warned = True
        yield Chunk(pa.Table.from_arrays([texts, labels], ["text", "label"]), places)
