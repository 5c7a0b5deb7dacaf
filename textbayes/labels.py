"""Users' labels to class numbers, and their sample weights."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.text.strings import is_missing

MOST_CLASSES = 10_000


def label_list(labels: Any) -> list[Any]:
    """Any column of labels as Python values."""
    if getattr(labels, "shape", ())[1:] == (1,):
        labels = np.asarray(labels)[:, 0]
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        raise TextBayesError(f"Expected one label for each document, not one {type(labels).__name__}.")
    for method in "to_pylist", "to_list", "tolist":
        if hasattr(labels, method):
            return getattr(labels, method)()
    return list(labels)


def encode(labels: Any, known: Iterable[Any] = ()) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, `known` ones included, in the labels' own type; and each label's class number.

    None, NaN, pandas' NA and blank strings mark unlabelled documents, which get -1.
    """
    values = label_list(labels)
    try:
        seen = dict.fromkeys([*values, *known])
    except TypeError:
        raise TextBayesError("A document takes one label, such as a string or a number, not a list of them.") from None
    found = [v.item() if isinstance(v, np.generic) else v for v in seen if not is_missing(v) and str(v).strip()]
    if any(isinstance(value, float) and not value.is_integer() for value in found) and len(found) > max(
        20, len(values) / 2
    ):
        raise TextBayesError("Unknown label type: continuous. To predict a number, use TextRegressor or --target.")
    if len(found) > MOST_CLASSES:
        raise TextBayesError(
            f"There are {len(found):,} different labels, and the limit is {MOST_CLASSES:,}. Is this the label column?"
        )
    found.sort(key=lambda value: ("" if isinstance(value, int | float) else type(value).__name__, value))
    numbers = dict.fromkeys(seen, -1) | {value: number for number, value in enumerate(found)}
    codes = np.fromiter(map(numbers.__getitem__, values), np.int64, len(values))
    own_type = isinstance(labels, np.ndarray) and labels.dtype.kind in "biufO" and not list(known)
    return class_array(found, labels.dtype if own_type else None), codes


def encode_distinct(labels: Any, known: Iterable[Any] = ()) -> tuple[np.ndarray, np.ndarray]:
    """`encode` of a list or array of class names. Each is given twice, so that 0.5 and 1.5 don't look continuous."""
    classes, codes = encode(np.tile(labels, 2) if isinstance(labels, np.ndarray) else labels * 2, known)
    return classes, codes[: len(labels)]


def respelled(seeds: dict[Any, list[str]], classes: list[Any]) -> dict[Any, list[str]]:
    """`seeds` under the names of these `classes`, where they differ only in case, outer spaces or type."""
    if not seeds or not classes:
        return seeds
    exact, alike = {label: label for label in classes}, {_spelling(label): label for label in classes}
    merged: dict[Any, list[str]] = {}
    for name, phrases in seeds.items():
        label = exact.get(name, alike.get(_spelling(name), name))
        if all(isinstance(label, str) != isinstance(other, str) for other in classes):
            raise TextBayesError(
                f"The seeds name the class {name!r}, but the labels are of another type, such as {classes[0]!r}. Name "
                "the classes alike in both. scikit-learn's cross_val_predict may number the labels from 0."
            )
        merged[label] = list(dict.fromkeys([*merged.get(label, ()), *phrases]))
    return merged


def _spelling(label: Any) -> str:
    return str(int(label) if isinstance(label, float) and label.is_integer() else label).strip().casefold()


def class_array(classes: list[Any], dtype: Any = None) -> np.ndarray:
    if dtype is None and set(map(type, classes)) in ({str}, {int}, {float}, {bool}):
        return np.array(classes)
    return np.fromiter(classes, dtype or object, len(classes))


def sample_weights(weights: Any, documents: int) -> np.ndarray:
    if weights is None:
        return np.ones(documents)
    try:
        values = np.array(weights, float)
    except (TypeError, ValueError):
        values = np.array(np.nan)
    if values.shape != (documents,) or not (np.isfinite(values) & (values >= 0)).all():
        raise TextBayesError(f"sample_weight needs a finite weight of 0 or more for each of the {documents} documents.")
    if not values.any():
        raise TextBayesError("Sample weights must contain at least one non-zero number.")
    return values
