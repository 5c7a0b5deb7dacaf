"""Parquet files, a few megabytes of rows at a time."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from textbayes.datasets import limits
from textbayes.datasets.records import Chunk, Places
from textbayes.datasets.roles import unique_names
from textbayes.datasets.streams import BLOCK_BYTES
from textbayes.errors import TextBayesError

_ROWS = 512


def read_parquet(path: str) -> Iterator[Chunk]:
    before = 0
    try:
        for table in _tables(path):
            table.validate(full=True)
            places = Places.within(path, "row", before + 1 + np.arange(len(table)))
            yield Chunk(table.rename_columns(unique_names(table.column_names)), places)
            before += len(table)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise TextBayesError(f"{path}: not a readable Parquet file ({str(error).strip()}). Save it again.") from None


def _tables(path: str) -> Iterator[pa.Table]:
    """Rows are decoded a few at a time, because a dictionary lets a small file stand for any amount of text."""
    with pq.ParquetFile(path, buffer_size=limits.MB, pre_buffer=False) as file:
        limits.check_shape(path, 1, file.metadata.num_columns)
        for index in range(file.num_row_groups):
            group = file.metadata.row_group(index)
            row_bytes = 1 + group.total_byte_size // max(group.num_rows, 1)
            if row_bytes > limits.DOCUMENT_BYTES:
                raise limits.too_large(path)
            parts, size = [], 0
            for part in file.iter_batches(min(1 + BLOCK_BYTES // row_bytes, _ROWS), [index], use_threads=False):
                parts.append(part)
                if (size := size + part.get_total_buffer_size()) >= BLOCK_BYTES:
                    yield pa.Table.from_batches(parts)
                    parts, size = [], 0
            if parts:
                yield pa.Table.from_batches(parts)
