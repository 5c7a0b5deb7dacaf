"""From what the user gives as `encoder` to an encoder."""

import functools
import os
import re
from pathlib import Path
from typing import Any

from textbayes.encoders.encoder import Encoder
from textbayes.encoders.foreign import ObjectEncoder
from textbayes.encoders.pretrained import ENGLISH, HUB_NAME, PretrainedEncoder, asked_for, checksum_of
from textbayes.encoders.recipe import TOKENIZER, WEIGHTS, Recipe, weights_among
from textbayes.errors import TextBayesError

_CHOICES = '"english", a model on the Hugging Face Hub as OWNER/NAME, or a folder'


def open_encoder(given: Any) -> Encoder:
    """The encoder that is `given`, downloaded if need be and ready to run."""
    encoder = _found(given)
    encoder.prepare()
    return encoder


def in_place_of(saved: Encoder, given: Any) -> Encoder:
    """The encoder that is `given` for a model which was trained with the `saved` one."""
    if isinstance(saved, PretrainedEncoder) and saved.revision and isinstance(given, str) and given == saved.source:
        given = f"{saved.source}@{saved.revision}"
    found = _found(given)
    encoder = found.standing_in_for(saved)
    if encoder is None:
        raise TextBayesError(
            f"This model was trained with the encoder {saved.name}, and the {found.name} that was given is another "
            "model or version. Give the same one, or train again."
        )
    return encoder


def _found(given: Any) -> Encoder:
    if not isinstance(given, str | os.PathLike):
        if isinstance(given, bytes | type) or not callable(getattr(given, "encode", None)):
            raise TextBayesError(f"The encoder must be {_CHOICES}, or an object with encode(texts); not {given!r}.")
        return ObjectEncoder.of(given)
    if given == "english":
        return ENGLISH
    folder = Path(os.path.expanduser(given))
    if given and folder.is_dir():
        return _in_folder(folder.resolve())
    name, _, revision = os.fspath(given).partition("@")
    # A mistyped path is not sent to the hub.
    if isinstance(given, str) and re.fullmatch(HUB_NAME, name, re.ASCII) and not folder.parent.is_dir():
        return _on_hub(name, revision or None)
    raise TextBayesError(f"There is no encoder or folder {os.fspath(given)!r}. The encoder must be {_CHOICES}.")


def _in_folder(folder: Path) -> PretrainedEncoder:
    source = str(folder)
    weights = weights_among([file for file in (TOKENIZER, *WEIGHTS) if (folder / file).is_file()], source)
    asked_for.add(source)
    return PretrainedEncoder(source, None, checksum_of(folder, weights), Recipe.of(folder, source, weights))


@functools.cache
def _on_hub(name: str, revision: str | None) -> PretrainedEncoder:
    if name == ENGLISH.source and revision in (None, ENGLISH.revision):
        return ENGLISH
    from textbayes.encoders import hub

    folder, commit, weights = hub.latest(name, revision)
    return PretrainedEncoder(name, commit, checksum_of(folder, weights), Recipe.of(folder, name, weights))
