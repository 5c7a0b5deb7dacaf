"""An encoder from the hub or from a folder, pinned by its revision and the checksum of its files."""

import functools
import hashlib
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from textbayes.compiled import in_threads
from textbayes.encoders.encoder import Encoder, TokenVectors, batches
from textbayes.encoders.recipe import CONFIG, TOKENIZER, WEIGHTS, Recipe
from textbayes.errors import TextBayesError
from textbayes.validation import require

if TYPE_CHECKING:
    from textbayes.encoders.transformer import Transformer

HUB_NAME = r"\w[\w.-]*/\w[\w.-]*"
_TEXTS_A_TASK = 8
_opening = threading.Lock()


@dataclass(frozen=True)
class PretrainedEncoder:
    """It holds only names, so it can be saved, pickled and copied. Its model is opened on first use, once a process."""

    source: str
    """A name on the hub, or the absolute path of a folder."""
    revision: str | None
    """The commit on the hub, or None for a folder."""
    checksum: str
    recipe: Recipe

    @property
    def name(self) -> str:
        return "english" if self == ENGLISH else self.source

    @property
    def readings(self) -> tuple[str, ...]:
        return self._transformer().readings

    @property
    def dimensions(self) -> int:
        return self._transformer().dimensions

    @property
    def identity(self) -> str:
        return f"{self.checksum} {self.recipe}"

    def described(self) -> dict[str, str | None]:
        return {"name": self.name, "source": self.source, "revision": self.revision, "checksum": self.checksum}

    def prepare(self) -> None:
        self._transformer()

    def read(self, texts: Sequence[str]) -> np.ndarray:
        transformer = self._transformer()
        vectors = np.empty((len(texts), len(transformer.readings), transformer.dimensions), np.float32)

        def fill(rows: slice) -> None:
            vectors[rows] = [transformer.read(text) for text in texts[rows]]

        in_threads(fill, batches(len(texts), _TEXTS_A_TASK))
        return vectors

    def tokens(self, text: str) -> TokenVectors | None:
        return self._transformer().tokens(text)

    def standing_in_for(self, saved: Encoder) -> "PretrainedEncoder | None":
        if not isinstance(saved, PretrainedEncoder):
            return None
        moved = replace(saved, source=self.source, revision=self.revision)
        folder = moved.folder(may_download=self.recipe.weights == saved.recipe.weights)
        return moved if folder and checksum_of(folder, saved.recipe.weights) == saved.checksum else None

    def folder(self, may_download: bool) -> Path | None:
        """Where its files are, or None if they are not all on this machine."""
        files = _files(self.recipe.weights)
        if self.revision is None:
            return Path(self.source) if all(Path(self.source, file).is_file() for file in files) else None
        from textbayes.encoders import hub

        return (hub.download if may_download else hub.local_copy)(self.source, self.revision, files)

    def validate(self) -> None:
        require(re.fullmatch("[0-9a-f]{64}", self.checksum), "its encoder has no checksum")
        if self.revision is not None:
            is_pinned = re.fullmatch(HUB_NAME, self.source) and re.fullmatch("[0-9a-f]{40}", self.revision)
            require(is_pinned, "its encoder has no name and revision")

    def _transformer(self) -> "Transformer":
        with _opening:
            return _opened(self)


ENGLISH = PretrainedEncoder(
    source="Xenova/all-MiniLM-L6-v2",
    revision="751bff37182d3f1213fa05d7196b954e230abad9",
    checksum="84bfebba312cd1fcb8bb6d656144faf29e2d234d68b5910c87d385568f7968ce",
    recipe=Recipe(WEIGHTS[0], pooling="mean", prefix="", pools_prefix=True, piece=256),
)

asked_for: set[str] = set()
"""The sources that the user has named in this process, rather than a model file."""


def checksum_of(folder: Path, weights: str) -> str:
    """The SHA-256 of the SHA-256 digests, in hex, of the files that the vectors depend on."""
    digests = hashlib.sha256()
    for name in _files(weights):
        with open(folder / name, "rb") as file:
            digests.update(hashlib.file_digest(file, "sha256").hexdigest().encode())
    return digests.hexdigest()


def _files(weights: str) -> list[str]:
    return [TOKENIZER, weights] if weights.endswith(".onnx") else [CONFIG, TOKENIZER, weights]


@functools.lru_cache(maxsize=4)
def _opened(encoder: PretrainedEncoder) -> "Transformer":
    """The name may come from a stranger's model file, so nothing but `ENGLISH` is ever downloaded here."""
    from textbayes.encoders.transformer import Transformer

    # On Windows, merely looking at a path such as \\host\share connects to that host.
    is_remote = re.match(r"[\\/][\\/?]", encoder.source) and encoder.source not in asked_for
    folder = None if is_remote else encoder.folder(may_download=encoder == ENGLISH)
    if folder is None:
        raise TextBayesError(_missing(encoder))
    if checksum_of(folder, encoder.recipe.weights) != encoder.checksum:
        raise TextBayesError(
            f"The files in {folder} are not those of the encoder that is needed: their checksum differs. "
            + ("Delete that folder and its blobs, to download them again." if encoder.revision else "Restore them.")
        )
    try:
        return Transformer(folder, encoder.recipe)
    except (TextBayesError, MemoryError):
        raise
    except Exception as error:  # Three libraries read the files, and each has errors of its own.
        cause = f"{type(error).__name__}: {str(error)[:160]}"
        raise TextBayesError(
            f"The encoder {encoder.name} is damaged, or is not a sentence encoder ({cause}). Get it again."
        ) from None


def _missing(encoder: PretrainedEncoder) -> str:
    if encoder.revision is None:
        return (
            f"This model needs the encoder that was in {encoder.source}. "
            "Give its folder with --encoder, or with encoder= in textbayes.load."
        )
    return (
        f"This model needs the encoder {encoder.source}, which is not on this machine. If you trust it, download it "
        f"with --encoder {encoder.source}@{encoder.revision}, or with that as encoder= in textbayes.load."
    )
