"""The model file: a zip of one JSON header and raw arrays. docs/model-format.md is its specification."""

import io
import json
import os
import zipfile
from importlib import import_module
from typing import Any, BinaryIO

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.files import PathLike, atomic_write
from textbayes.models.migrations import migrated
from textbayes.models.schema import FORMAT, KINDS, PARTS
from textbayes.text.private_words import PrivateWords
from textbayes.validation import require

_PLAIN: dict[str, Any] = {"int": int, "float": int | float, "str": str, "bool": bool}
_JSON = {"list": list, "object": dict}
_NARROWER = {"f": ("<f2", "<f4", "<f8"), "b": ("|b1",)} | dict.fromkeys(
    "iu", ("|u1", "<u2", "<i4", "<u4", "<i8", "<u8")
)
_OTHER_KIND = {
    "classifier": "predicts numbers, not labels. Use `textbayes predict`, or train without --target",
    "regressor": "gives labels, not numbers. Use `textbayes classify`, or train with --target COLUMN",
}
_HEADER = "header.json"


def save(model: Any, destination: PathLike | BinaryIO) -> None:
    """Write `model` to a binary file object or a path. An older file is replaced only once the new one is whole."""
    arrays: list[np.ndarray] = []
    try:
        header = json.dumps({"textbayes": FORMAT, "model": _node(model, "model", arrays)}, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise TextBayesError(f"Can't save this model: {error}. Labels must be strings, numbers or booleans.") from None
    if isinstance(destination, str | os.PathLike):
        with atomic_write(destination, "model") as file:
            _write(file, header, arrays)
    else:
        _write(_binary(destination, "wb"), header, arrays)


def load(source: PathLike | BinaryIO, kind: str | None = None) -> Any:
    """Read a model from a path or a binary file object, checking every part of it.

    `kind` insists on a "classifier" or on a "regressor".
    """
    if not isinstance(source, str | os.PathLike):
        return _read(io.BytesIO(_binary(source, "rb").read()), str(getattr(source, "name", "The file")), kind)
    if os.path.isdir(source):
        raise _not_a_model(source)
    with open(source, "rb") as file:
        return _read(file if file.seekable() else io.BytesIO(file.read()), os.fspath(source), kind)


def _binary(file: Any, mode: str) -> BinaryIO:
    if isinstance(file, io.TextIOBase) or not hasattr(file, "write" if mode == "wb" else "read"):
        raise TextBayesError(f"A model file is binary. Give a path, or a file that was opened with {mode!r}.")
    return file


def _write(file: BinaryIO, header: str, arrays: list[np.ndarray]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), header)
        for number, array in enumerate(arrays):
            archive.writestr(zipfile.ZipInfo(str(number)), array.tobytes())


def _read(file: BinaryIO, name: str, kind: str | None) -> Any:
    start = file.read(64)
    try:
        with zipfile.ZipFile(file) as archive:
            require(all(entry.compress_type == zipfile.ZIP_STORED for entry in archive.infolist()), "it is repacked")
            header = json.loads(archive.read(_HEADER))
            number = header["textbayes"]
            if number > FORMAT:
                raise _TooNew(number)
            require(number in range(1, FORMAT + 1), "its format number is unknown")
            node = migrated(header["model"], number)
            model = _Reader(archive).value(node, "model")
    except _TooNew as newer:
        raise TextBayesError(
            f"{name} has model format {newer}, and this textbayes reads up to format {FORMAT}. Upgrade textbayes."
        ) from None
    except MemoryError:
        raise
    except Exception as error:  # Whatever a broken file trips over, the user needs the same advice.
        if _HEADER.encode() not in start and not name.endswith(".tbm"):
            raise _not_a_model(name) from None
        cause = "it is not a whole zip file" if "not a zip" in str(error) else str(error)[:200].rstrip(".")
        raise TextBayesError(
            f"{name} is damaged, or is not a textbayes model ({cause}). Restore it or train again."
        ) from None
    if kind not in (None, node["part"]):
        raise TextBayesError(f"The model {name} {_OTHER_KIND[kind]}.")
    return model


def _not_a_model(path: PathLike) -> TextBayesError:
    return TextBayesError(
        f"{path} is not a textbayes model. Give the file that `train` wrote first, and then the data."
    )


class _TooNew(Exception):
    pass


def _node(value: Any, kind: str, arrays: list[np.ndarray]) -> Any:
    """`value`, whose type in the schema is `kind`, as JSON. Its arrays are added to `arrays`."""
    if kind.endswith("?"):
        return None if value is None else _node(value, kind[:-1], arrays)
    if kind.endswith("[]"):
        return {"tuple": [_node(item, kind[:-2], arrays) for item in value]}
    if kind.endswith("{}"):
        return {"map": {name: _node(item, kind[:-2], arrays) for name, item in value.items()}}
    if kind in _PLAIN:
        return value.item() if isinstance(value, np.generic) else value
    if kind in _JSON:
        return {"json": value}
    if kind == "array":
        arrays.append(stored := _narrowed(value))
        return {"array": len(arrays) - 1, "type": value.dtype.name, "stored": stored.dtype.str, "shape": value.shape}
    if isinstance(value, PrivateWords):
        value = value.sealed()
    home = f"{type(value).__module__}.{type(value).__name__}".removeprefix("textbayes.")
    (name,) = (name for name in KINDS.get(kind, [kind]) if PARTS[name].home == home)
    fields = {field: _node(getattr(value, field), own, arrays) for field, own in PARTS[name].fields.items()}
    return {"part": name, "fields": fields}


def _narrowed(array: np.ndarray) -> np.ndarray:
    """`array` in the smallest type that holds it exactly."""
    *narrow, widest = _NARROWER[array.dtype.kind]
    with np.errstate(over="ignore"):
        for dtype in narrow:
            if all((part.astype(dtype) == part).all() for part in (array.ravel()[:: array.size // 64 + 1], array)):
                return array.astype(dtype)
    return array.astype(widest, copy=False)


class _Reader:
    """Builds the values of a header, holding each to its type in the schema."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._arrays_read: set[str] = set()

    def value(self, node: Any, kind: str) -> Any:
        if kind.endswith("?"):
            return None if node is None else self.value(node, kind[:-1])
        if kind.endswith("[]"):
            return tuple(self.value(item, kind[:-2]) for item in node["tuple"])
        if kind.endswith("{}"):
            return {name: self.value(item, kind[:-2]) for name, item in node["map"].items()}
        if kind in _PLAIN:
            require(isinstance(node, _PLAIN[kind]), "a field has the wrong type")
            return node
        if kind in _JSON:
            require(isinstance(node["json"], _JSON[kind]), "a field has the wrong type")
            return node["json"]
        if kind == "array":
            return self._array(node)
        require(node["part"] in KINDS.get(kind, [kind]), f"it has another part in place of its {kind}")
        return self._part(node["part"], node["fields"])

    def _array(self, node: dict[str, Any]) -> np.ndarray:
        dtype, entry = np.dtype(str(node["type"])), str(node["array"])
        require(entry not in self._arrays_read, "an array is used twice")  # Or a small file could fill the memory.
        require(dtype.isnative and node["stored"] in _NARROWER[dtype.kind], "an array has the wrong type")
        self._arrays_read.add(entry)
        return np.frombuffer(self._archive.read(entry), node["stored"]).reshape(node["shape"]).astype(dtype)

    def _part(self, name: str, nodes: dict[str, Any]) -> Any:
        part = PARTS[name]
        require(nodes.keys() | part.defaults.keys() == part.fields.keys(), f"its {name} has the wrong fields")
        values = part.defaults | {field: self.value(node, part.fields[field]) for field, node in nodes.items()}
        module, _, attribute = part.home.rpartition(".")
        built = getattr(import_module(f"textbayes.{module}"), attribute)(**values)
        if hasattr(built, "validate"):
            built.validate()
        return built
