"""The vectors of training documents, kept on disk so that another round of training need not encode them again.

A vector can be turned back into its text, so only its owner can read the cache, and predicting never writes to it.
"""

import hashlib
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from textbayes.encoders.encoder import Encoder, batches
from textbayes.encoders.foreign import ObjectEncoder
from textbayes.messages import note, progress

MOST_BYTES = 10**9
_VERSION = 1
"""Raised whenever the same encoder would read a text differently."""
_BATCH = 512
_SPOT_CHECKS, _ROUNDING = 2, 1e-3
_SECONDS_TO_WAIT = 30


def cache_folder() -> Path | None:
    """Where the vectors are kept, or None if TEXTBAYES_CACHE is "off"."""
    from platformdirs import user_cache_path

    chosen = os.environ.get("TEXTBAYES_CACHE")
    if chosen == "off":
        return None
    return (Path(chosen).expanduser() if chosen else user_cache_path("textbayes", appauthor=False)) / "vectors"


def cache_bytes() -> int:
    folder = cache_folder()
    return sum(file.stat().st_size for file in folder.glob("vectors.sqlite*")) if folder else 0


def clear_cache() -> None:
    if folder := cache_folder():
        for file in folder.glob("vectors.sqlite*"):
            file.unlink(missing_ok=True)


def cached_vectors(encoder: Encoder, texts: Sequence[str], readings: int | None = None) -> np.ndarray:
    """One row for each text, with the encoder's first `readings` side by side, or all of them."""
    count = len(encoder.readings[:readings])
    vectors = np.empty((len(texts), count * encoder.dimensions), np.float32)
    first_rows: dict[str, int] = {}
    originals = np.array([first_rows.setdefault(text, row) for row, text in enumerate(texts)], np.int64)
    with closing(_Cache(encoder)) as cache:
        # Everything is looked up before anything is added, which might push out what is still to be looked up.
        found = []
        for text, vector in cache.look_up(list(first_rows)):
            vectors[first_rows[text]] = vector[: vectors.shape[1]]
            found.append(text)
        if not _is_current(encoder, found, vectors, first_rows):
            found = []
        known = set(found)
        missing = [text for text in first_rows if text not in known]
        for batch in batches(len(missing), _BATCH):
            progress(f"Encoding document {batch.start + 1:,} of {len(missing):,}")
            read = encoder.read(missing[batch])
            vectors[[first_rows[text] for text in missing[batch]]] = read[:, :count].reshape(len(read), -1)
            cache.add(missing[batch], read)
    copies = np.flatnonzero(originals != np.arange(len(texts)))
    vectors[copies] = vectors[originals[copies]]
    return vectors


def _is_current(encoder: Encoder, found: list[str], vectors: np.ndarray, rows: dict[str, int]) -> bool:
    """An object has no checksum, and may have changed in ways that its probes miss. So two texts are read again."""
    if not isinstance(encoder, ObjectEncoder) or not found:
        return True
    texts = [found[place] for place in np.linspace(0, len(found) - 1, _SPOT_CHECKS).astype(int)]
    return np.allclose(encoder.read(texts)[:, 0], vectors[[rows[text] for text in texts]], rtol=0, atol=_ROUNDING)


class _Cache:
    """A table of vectors under the hashes of their texts. The least recently used make room for new ones.

    Training never fails for want of it: after any fault it says so once, and then does nothing.
    """

    def __init__(self, encoder: Encoder) -> None:
        self._salt = hashlib.sha256(f"{_VERSION} {encoder.identity} {encoder.readings}".encode()).digest()
        self._row_bytes = 4 * len(encoder.readings) * encoder.dimensions
        self._database: sqlite3.Connection | None = None
        self._folder = cache_folder()
        if self._folder:
            with self._unless_broken():
                self._database = _connect(self._folder)

    def look_up(self, texts: list[str]) -> Iterator[tuple[str, np.ndarray]]:
        for batch in batches(len(texts), _BATCH):
            if self._database is None:
                return
            wanted, rows = {self._key(text): text for text in texts[batch]}, []
            among = f"WHERE key IN ({','.join('?' * len(wanted))})"
            with self._unless_broken(), self._database as database:
                rows = database.execute(f"SELECT key, vector FROM vectors {among}", list(wanted)).fetchall()
                database.execute(f"UPDATE uses SET time = ? {among}", [time.time(), *wanted])
            for key, vector in rows:
                if len(vector) == self._row_bytes:
                    yield wanted[key], np.frombuffer(vector, "<f4")

    def add(self, texts: list[str], vectors: np.ndarray) -> None:
        if self._database is None:
            return
        keys = [self._key(text) for text in texts]
        with self._unless_broken(), self._database as database:
            blobs = (vector.astype("<f4").tobytes() for vector in vectors)
            database.executemany("REPLACE INTO vectors VALUES (?, ?)", zip(keys, blobs, strict=True))
            database.executemany("REPLACE INTO uses VALUES (?, ?)", [(key, time.time()) for key in keys])
            while _used_bytes(database) > MOST_BYTES:
                oldest = database.execute("SELECT key FROM uses ORDER BY time LIMIT 16").fetchall()
                if not oldest:
                    break
                database.executemany("DELETE FROM vectors WHERE key = ?", oldest)
                database.executemany("DELETE FROM uses WHERE key = ?", oldest)

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
        self._database = None

    def _key(self, text: str) -> bytes:
        return hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=16, key=self._salt).digest()

    @contextmanager
    def _unless_broken(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self.close()
            note(
                f"Going on without the cache of vectors in {self._folder} ({error}). "
                "Run `textbayes cache --clear`, or set TEXTBAYES_CACHE to another folder or to off."
            )


def _connect(folder: Path) -> sqlite3.Connection:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if hasattr(os, "getuid") and folder.stat().st_uid != os.getuid():
        raise PermissionError("it belongs to another user")
    folder.chmod(0o700)
    path = folder / "vectors.sqlite"
    if not path.exists():
        path.touch(mode=0o600)
    database = sqlite3.connect(path, timeout=_SECONDS_TO_WAIT)
    try:
        # The times of use have their own table, so that a look-up doesn't rewrite the vectors.
        database.executescript("""
            PRAGMA auto_vacuum = FULL;
            CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL);
            CREATE TABLE IF NOT EXISTS uses (key BLOB PRIMARY KEY, time REAL NOT NULL) WITHOUT ROWID;
            CREATE INDEX IF NOT EXISTS by_time ON uses (time);
        """)
    except sqlite3.Error:
        database.close()
        raise
    return database


def _used_bytes(database: sqlite3.Connection) -> int:
    pages, free, size = (
        database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size
