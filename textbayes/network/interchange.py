"""Network files. One is read by its content and written by its name's ending, gzipped if that is followed by .gz."""

import codecs
import gzip
import zlib
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from textbayes import trees
from textbayes.errors import TextBayesError
from textbayes.files import atomic_write
from textbayes.network import bif, xmlbif
from textbayes.network.discrete_model import Definition, DiscreteModel

MAX_MEGABYTES = 1024
_GZIP = b"\x1f\x8b"


def read(path: Path) -> Definition:
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
        try:
            content = b"".join(islice(iter(lambda: stream.read(2**20), b""), MAX_MEGABYTES + 1))
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise TextBayesError("The gzip file is damaged or cut short. Copy it again.") from None
    if len(content) > MAX_MEGABYTES * 2**20:
        raise TextBayesError(f"A network file may hold at most {MAX_MEGABYTES:,} MB.")
    if content.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<"):
        return xmlbif.parse(content.lstrip())
    try:
        return bif.parse(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise TextBayesError(f"line {line}: This is not UTF-8 text. Save the file as UTF-8.") from None


def dot(model: DiscreteModel) -> Iterator[str]:
    yield trees.dot(model.variables, [(u, v, "") for v, given in enumerate(model.parent_numbers) for u in given])


_WRITERS = {".bif": bif.write, ".xml": xmlbif.write, ".xmlbif": xmlbif.write, ".bifxml": xmlbif.write, ".dot": dot}


def writer_for(path: Path) -> Callable[[DiscreteModel], Iterator[str]]:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in _WRITERS:
        raise TextBayesError(f"{path}: the name does not say which format to write. End it in {', '.join(_WRITERS)}.")
    return _WRITERS[suffix]


def write(model: DiscreteModel, path: Path) -> None:
    content = "".join(writer_for(path)(model)).encode()
    with atomic_write(path, "network") as file:
        file.write(gzip.compress(content, 6, mtime=0) if path.suffix.lower() == ".gz" else content)
