"""The names of files, and writing a file without ever losing one."""

import gzip
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from glob import glob
from pathlib import Path, PurePath
from typing import BinaryIO, Literal, TextIO

from textbayes.errors import TextBayesError
from textbayes.messages import progress

PathLike = str | os.PathLike[str]

Kind = Literal["model", "report", "network"]

DELIMITED = (".csv", ".tsv", ".tab", ".psv")
JSON = (".json", ".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm")
TABLES = (*DELIMITED, *JSON, *PARQUET, *WORKBOOKS)
MAIL = (".eml", ".mbox", ".mbx")
PAGES = (".html", ".htm", ".xhtml")
OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")
"""Spreadsheets that can't be read."""

_OWN_EXTENSIONS = {"model": (".tbm",), "report": (), "network": (".bif", ".xmlbif", ".bifxml", ".dot")}
_SIGNATURES = {
    "model": rb"\APK.{28}header\.json",
    "report": rb"""<meta http-equiv="Content-Security-Policy" content="default-src &#39;none&#39;; style-src""",
    "network": rb"(?i)<BIF\b",
}
"""What a file of each kind has near its start."""
_LITTER = ("Thumbs.db", "desktop.ini", "__MACOSX", "_SUCCESS")


def extension(path: PathLike) -> str:
    """The extension that tells a file's format: `.csv` for `Reviews.CSV.gz`."""
    return PurePath(os.fspath(path).lower().removesuffix(".gz")).suffix


@contextmanager
def atomic_write(path: PathLike, kind: Kind | None = None) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once it is complete and on disk.

    After an error, a full disk or a kill, an earlier file is still whole. It keeps its permissions, and a link to it
    stays a link. A device or a pipe, such as /dev/stdout, can't be replaced and is written directly. With a
    `kind`, only an earlier file of that kind is replaced.
    """
    if _is_stream(path):
        with open(path, "ab") as stream:
            yield stream
        return
    _check_writable(path)
    if kind:
        _check_kind(path, kind)
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if target.exists():
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Keep other processes that lock `path` waiting, so that one's reading and replacing it doesn't undo another's."""
    if not has_content(path):
        yield
    elif sys.platform == "win32":
        # Windows can't replace an open file, so a second file is the lock. It goes when it is closed.
        try:
            lock = os.open(f"{os.path.realpath(path)}.lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
        except FileExistsError:
            raise TextBayesError(f"Another command is changing {path}. Try again when it has finished.") from None
        with os.fdopen(lock):
            yield
    else:
        import fcntl

        while True:
            with open(path, "r+b") as file:
                progress(f"Waiting for {path}")
                fcntl.flock(file, fcntl.LOCK_EX)
                if _same(file.fileno(), path):  # Otherwise it was replaced during the wait.
                    yield
                    return


def check_output(output: PathLike | None, inputs: Iterable[PathLike | None], kind: Kind | None = None) -> None:
    """Refuse, before any work, an output that can't be written or would replace an input or a file of another `kind`.

    `inputs` are files, folders, globs or "-" for standard input, and None is skipped. An output of None is standard
    output, which the shell may have pointed at an input.
    """
    if output is not None and output != "-" and not _is_stream(output):
        _check_writable(output)
    target = 1 if output is None or output == "-" else output
    for file in _files_of(inputs) if os.path.isfile(target) else ():
        if _same(file, target):
            source = file or "on standard input"
            raise TextBayesError(f"{output or 'The output'} would overwrite the input {source}. Choose another name.")
    if kind and output is not None:
        _check_kind(output, kind)


def standard_output() -> TextIO:
    if sys.stdout is None:
        raise TextBayesError("Standard output is closed, so the result has nowhere to go.")
    return sys.stdout


def has_content(path: PathLike) -> bool:
    """Whether writing to `path` would replace anything."""
    return not _is_stream(path) and os.path.isfile(path) and os.path.getsize(path) > 0


def not_replaced(path: PathLike, wanted: str) -> TextBayesError:
    return TextBayesError(
        f"{path} exists and is not {wanted}, so it is not replaced. Give the output another name, or delete it first."
    )


def matches(pattern: PathLike) -> list[str]:
    """The paths that a glob stands for, in order. A name that exists, or that matches nothing, stands for itself."""
    name = os.fspath(pattern)
    return [name] if os.path.lexists(name) else sorted(glob(os.path.expanduser(name), recursive=True)) or [name]


def visible_files(folder: PathLike) -> Iterator[str]:
    """The files under a folder, in order, without hidden ones, models and what operating systems leave behind.

    Of a Maildir they are the messages, those of its subfolders such as `.Spam` too, and not the server's indexes.
    """
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=_raise, followlinks=True):
        seen.add(os.path.realpath(parent))
        if is_maildir(parent):
            shown, names = [f for f in folders if f != "tmp" and (_visible(f) or is_maildir(Path(parent, f)))], []
        else:
            shown = list(filter(_visible, folders))
        folders[:] = [f for f in sorted(shown) if os.path.realpath(Path(parent, f)) not in seen]
        yield from (os.path.join(parent, name) for name in sorted(names) if _visible(name))


def is_maildir(folder: PathLike) -> bool:
    """Whether a folder has a Maildir's `cur`, `new` and `tmp`. A copy may have lost those that were empty."""
    parts = [name for name in ("cur", "new", "tmp") if os.path.isdir(os.path.join(folder, name))]
    if parts == ["new"]:  # That is also a likely name for a class.
        return list(filter(_visible, os.listdir(folder))) == parts
    return "cur" in parts or len(parts) == 2


def _files_of(inputs: Iterable[PathLike | None]) -> Iterator[str | int]:
    """Every file that these inputs stand for. Standard input is its descriptor, 0."""
    for given in filter(None, inputs):
        for name in matches(given):
            if os.path.isdir(name):
                yield from visible_files(name)
            else:
                yield 0 if name == "-" else name


def _check_kind(path: PathLike, kind: Kind) -> None:
    """In `train -o *.mbox` the shell makes the first data file the output, so it is not among the inputs."""
    if extension(path) in (*TABLES, *OTHER_WORKBOOKS):
        example = Path(path).name.partition(".")[0] + (*_OWN_EXTENSIONS[kind], ".html")[0]
        raise TextBayesError(f"{path} is the name of a table. Give the {kind} its own, such as {example}.")
    if not has_content(path) or extension(path) in _OWN_EXTENSIONS[kind]:
        return
    is_packed = kind == "network" and os.fspath(path).lower().endswith(".gz")
    with gzip.open(path) if is_packed else open(path, "rb") as file:
        start = file.read(4096)
    if not re.search(_SIGNATURES[kind], start, re.DOTALL):
        raise not_replaced(path, f"a {kind}")


def _visible(name: str) -> bool:
    return not name.startswith((".", "~$")) and not name.endswith(".tbm") and name not in _LITTER


def _raise(error: OSError) -> None:
    raise error


def _same(first: PathLike | int, second: PathLike | int) -> bool:
    try:
        return os.path.samestat(os.stat(first), os.stat(second))
    except OSError:
        return False


def _is_stream(path: PathLike) -> bool:
    if os.path.abspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")):
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _check_writable(path: PathLike) -> None:
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise TextBayesError(f"{path} is a folder. Give the name of a file to write.")
    if not target.parent.is_dir():
        raise TextBayesError(f"{path}: there is no folder {target.parent}. Create it first.")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise TextBayesError(f"{path}: no permission to write there. Choose another place.")
