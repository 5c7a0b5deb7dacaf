"""The model file: a zip of one JSON header and raw arrays. docs/model-format.md is its specification."""

import dataclasses
import json
import os
import types
import typing
import zipfile
from importlib import import_module
from typing import Any

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.files import atomic_write
from textbayes.validation import require

FORMAT = 1

PARTS = {
    "bayes_view": "learners.views.BayesView",
    "bernoulli": "learners.naive_bayes.Bernoulli",
    "calibration": "learners.calibration.Calibration",
    "class_sums": "learners.sums.ClassSums",
    "classifier": "models.classifier.Classifier",
    "complement": "learners.naive_bayes.Complement",
    "evidence": "models.classifier.Evidence",
    "familiarity": "models.familiarity.Familiarity",
    "linear_view": "learners.views.LinearView",
    "mixture_view": "learners.em.nigam.MixtureView",
    "multinomial": "learners.naive_bayes.Multinomial",
    "regression_line": "models.regressor.Line",
    "regression_scaling": "corpus.lengths.Scaling",
    "regression_training": "models.regressor.Training",
    "regressor": "models.regressor.Regressor",
    "rows": "sparse.Rows",
    "tan": "learners.tan.presence.PresenceTAN",
    "tokenizer": "text.tokens.Tokenizer",
    "tree": "learners.tan.tree.Tree",
    "vocabulary": "text.vocabulary.Vocabulary",
    "weight_table": "learners.weights.WeightTable",
    "weighted_view": "learners.weighted_view.WeightedView",
    "weighting": "text.weighting.Weighting",
    "words": "text.words.Words",
}
"""The dataclasses that a file may hold. The keys and their fields are the format; the code can move."""

_NARROWER = {"f": ("<f2", "<f4", "<f8"), "b": ("|b1",)} | dict.fromkeys(
    "iu", ("|u1", "<u2", "<i4", "<u4", "<i8", "<u8")
)
_OTHER_KIND = {
    "classifier": "predicts numbers, not labels. Use `textbayes predict`, or train without --target",
    "regressor": "gives labels, not numbers. Use `textbayes classify`, or train with --target COLUMN",
}
_HEADER = "header.json"


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write `model`. The file at `path` is replaced only once the new one is whole."""
    arrays: list[np.ndarray] = []
    try:
        header = json.dumps({"textbayes": FORMAT, "model": _flatten(model, arrays)}, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise TextBayesError(f"Can't save this model: {error}. Labels must be strings, numbers or booleans.") from None
    with atomic_write(path, "model") as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), header)
        for number, array in enumerate(arrays):
            archive.writestr(zipfile.ZipInfo(str(number)), array.tobytes())


def load(path: str | os.PathLike[str], kind: str | None = None) -> Any:
    """Read a model, checking every part of it. `kind` insists on a "classifier" or on a "regressor"."""
    if os.path.isdir(path):
        raise _not_a_model(path)
    with open(path, "rb") as file:
        start = file.peek(64)[:64]
        try:
            with zipfile.ZipFile(file) as archive:
                require(
                    all(entry.compress_type == zipfile.ZIP_STORED for entry in archive.infolist()), "it is repacked"
                )
                header = json.loads(archive.read(_HEADER))
                if header["textbayes"] > FORMAT:
                    raise _TooNew(header["textbayes"])
                require(header["textbayes"] == FORMAT, "its format number is unknown")
                model = _Reader(archive).value(header["model"])
                require(hasattr(model, "predict"), "it holds no model")
        except _TooNew as newer:
            raise TextBayesError(
                f"{path} has model format {newer}, and this textbayes reads up to format {FORMAT}. Upgrade textbayes."
            ) from None
        except MemoryError:
            raise
        except Exception as error:  # Whatever a broken file trips over, the user needs the same advice.
            if _HEADER.encode() not in start and not os.fspath(path).endswith(".tbm"):
                raise _not_a_model(path) from None
            cause = "it is not a whole zip file" if "not a zip" in str(error) else str(error)[:200].rstrip(".")
            raise TextBayesError(
                f"{path} is damaged, or is not a textbayes model ({cause}). Restore it or train again."
            ) from None
    if kind not in (None, header["model"]["part"]):
        raise TextBayesError(f"The model {path} {_OTHER_KIND[kind]}.")
    return model


def _not_a_model(path: str | os.PathLike[str]) -> TextBayesError:
    return TextBayesError(
        f"{path} is not a textbayes model. Give the file that `train` wrote first, and then the data."
    )


class _TooNew(Exception):
    pass


def _flatten(value: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        arrays.append(_narrowed(value))
        return {
            "array": len(arrays) - 1,
            "type": value.dtype.name,
            "stored": arrays[-1].dtype.str,
            "shape": value.shape,
        }
    if dataclasses.is_dataclass(value):
        home = f"{type(value).__module__}.{type(value).__name__}".removeprefix("textbayes.")
        fields = {field.name: _flatten(getattr(value, field.name), arrays) for field in _fields(type(value))}
        return {"part": next(name for name in PARTS if PARTS[name] == home), "fields": fields}
    if isinstance(value, tuple):
        return {"tuple": [_flatten(item, arrays) for item in value]}
    if isinstance(value, list | dict):
        return {"json": value}
    return value.item() if isinstance(value, np.generic) else value


def _narrowed(array: np.ndarray) -> np.ndarray:
    """`array` in the smallest type that holds it exactly."""
    *narrow, widest = _NARROWER[array.dtype.kind]
    with np.errstate(over="ignore"):
        for dtype in narrow:
            if all((part.astype(dtype) == part).all() for part in (array.ravel()[:: array.size // 64 + 1], array)):
                return array.astype(dtype)
    return array.astype(widest, copy=False)


def _fields(part: type) -> list[dataclasses.Field]:
    return [field for field in dataclasses.fields(part) if field.init]


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive, self.arrays_read = archive, 0

    def value(self, node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        if "json" in node:
            return node["json"]
        if "tuple" in node:
            return tuple(map(self.value, node["tuple"]))
        return self._array(node) if "array" in node else self._part(node["part"], node["fields"])

    def _array(self, node: dict[str, Any]) -> np.ndarray:
        dtype = np.dtype(str(node["type"]))
        require(node["array"] == self.arrays_read and dtype.isnative, "an array is out of place")
        require(node["stored"] in _NARROWER[dtype.kind], "an array has the wrong type")
        self.arrays_read += 1
        return np.frombuffer(self.archive.read(str(node["array"])), node["stored"]).reshape(node["shape"]).astype(dtype)

    def _part(self, name: str, nodes: dict[str, Any]) -> Any:
        module, _, attribute = PARTS[name].rpartition(".")
        part = getattr(import_module(f"textbayes.{module}"), attribute)
        values, hints = {field: self.value(node) for field, node in nodes.items()}, typing.get_type_hints(part)
        require(values.keys() == {field.name for field in _fields(part)}, f"its {name} has the wrong fields")
        require(
            all(_conforms(values[field], hints[field]) for field in values), f"its {name} has a field of the wrong type"
        )
        built = part(**values)
        built.validate()
        return built


def _conforms(value: Any, hint: Any) -> bool:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return any(_conforms(value, argument) for argument in arguments)
    if origin is tuple and isinstance(value, tuple):
        items = arguments[:1] * len(value) if arguments[-1] is Ellipsis else arguments
        return len(items) == len(value) and all(map(_conforms, value, items))
    return hint is Any or isinstance(value, int | float if hint is float else origin or hint)
