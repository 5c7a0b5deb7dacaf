"""Counting and renaming the labels in an Arrow column."""

from collections import Counter
from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from textbayes.datasets.arrays import strings
from textbayes.labels import merge_labels


def count_labels(labels: pa.Array) -> Counter[str]:
    """How often each label occurs. The counts of batches add."""
    return Counter({row["values"]: row["counts"] for row in pc.value_counts(labels.drop_null()).to_pylist()})


def rename_labels(labels: pa.Array, names: Mapping[str, str]) -> pa.Array:
    """`labels` with each replaced by its entry in `names`, as `merge_labels` gives them."""
    if all(label == name for label, name in names.items()):
        return labels
    coded = labels.dictionary_encode()
    return strings(names.get(label, label) for label in coded.dictionary.to_pylist()).take(coded.indices)


def merged_labels(labels: pa.Array) -> pa.Array:
    """A whole column of labels, with one spelling for each class."""
    return rename_labels(labels, merge_labels(count_labels(labels)))
