"""An encoder that the user brings as a Python object with an `encode` method."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from textbayes.encoders.encoder import MEAN, Encoder, batches, unit, well_formed
from textbayes.errors import TextBayesError
from textbayes.validation import require, require_array

_PROBES = (
    "Where is my parcel?",
    "The committee will meet again on 12 March, to hear what the new engine costs and why it was late.",
    "Das Wetter ist schön. 今天天气很好。",
)
"""An object is known by its vectors for these texts. Model files hold those vectors, so the texts never change."""
_ROUNDING = 1e-5
_SAME_MODEL = 0.02
"""How far a probe's vector may move, as it does on other hardware, for the model to count as the same."""
_BATCH = 256
_one_at_a_time = threading.RLock()


@dataclass(eq=False)
class ObjectEncoder:
    """A model file holds the object's class `name` and its `probes`. The object itself has to be given again."""

    name: str
    probes: np.ndarray
    _object: Any = field(default=None, init=False, repr=False)
    _batch: int = field(default=1, init=False, repr=False)

    @staticmethod
    def of(given: Any) -> "ObjectEncoder":
        """An object whose vectors change with their batch, as a dynamic 8-bit model's do, gets one text at a time."""
        together = _encoded(given, _PROBES)
        alone = np.concatenate([_encoded(given, [probe], together.shape[1]) for probe in _PROBES])
        encoder = ObjectEncoder(type(given).__name__, alone)
        encoder._object = given
        encoder._batch = _BATCH if np.abs(together - alone).max() <= _ROUNDING else 1
        return encoder

    @property
    def readings(self) -> tuple[str, ...]:
        return (MEAN,)

    @property
    def dimensions(self) -> int:
        return self.probes.shape[1]

    @property
    def identity(self) -> str:
        return f"{self.name} {hashlib.sha256(self.probes.tobytes()).hexdigest()}"

    def described(self) -> dict[str, str | None]:
        return {"name": self.name}

    def prepare(self) -> None:
        if self._object is None:
            raise TextBayesError(
                f"This model's encoder is a Python object ({self.name}), which a model file can't hold. "
                "Give it again in Python: textbayes.load(path, encoder=...)."
            )

    def read(self, texts: Sequence[str]) -> np.ndarray:
        self.prepare()
        vectors = np.zeros((len(texts), 1, self.dimensions), np.float32)
        filled = [row for row, text in enumerate(texts) if text.strip()]
        for batch in batches(len(filled), self._batch):
            some = [well_formed(texts[row]) for row in filled[batch]]
            vectors[filled[batch], 0] = _encoded(self._object, some, self.dimensions)
        return vectors

    def tokens(self, text: str) -> None:
        return None

    def standing_in_for(self, saved: Encoder) -> "ObjectEncoder | None":
        if not isinstance(saved, ObjectEncoder) or saved.probes.shape != self.probes.shape:
            return None
        return self if np.linalg.norm(saved.probes - self.probes, axis=1).max() <= _SAME_MODEL else None

    def validate(self) -> None:
        require_array(self.probes, np.float32, (len(_PROBES), None))
        require(self.dimensions, "an array has the wrong shape")


def _encoded(given: Any, texts: Sequence[str], dimensions: int | None = None) -> np.ndarray:
    """The object's vectors, checked and of unit length. Few objects may be called from two threads at once."""
    with _one_at_a_time:
        result = given.encode(list(texts))
    method = f"{type(given).__name__}.encode"
    expected = f"{method} must take a list of texts and give one vector of numbers for each, all of the same length"
    try:
        vectors = np.asarray(result, np.float32)
    except (TypeError, ValueError):
        raise TextBayesError(f"{expected}. It gave a {type(result).__name__} that is no such array.") from None
    if vectors.ndim != 2 or not vectors.size or vectors.shape != (len(texts), dimensions or vectors.shape[1]):
        raise TextBayesError(f"{expected}. For {len(texts)} texts it gave the shape {vectors.shape}.")
    if not np.isfinite(vectors).all():
        raise TextBayesError(f"{method} gave a vector with NaN or infinity in it. Every number must be finite.")
    return unit(vectors)
