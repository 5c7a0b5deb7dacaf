"""A model's files from the Hugging Face Hub. This is the only module that downloads anything."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from textbayes.encoders.encoder import needing_the_extra
from textbayes.encoders.recipe import CONFIG, SETTINGS, WEIGHTS, weights_among
from textbayes.errors import TextBayesError
from textbayes.messages import note

with needing_the_extra():
    import huggingface_hub
    from huggingface_hub import constants, errors


def local_copy(name: str, commit: str, files: Sequence[str]) -> Path | None:
    """The folder of an earlier download, if it has all the `files`. It makes no request."""
    paths = [huggingface_hub.try_to_load_from_cache(name, file, revision=commit) for file in files]
    return _folder_of(str(paths[0]), files[0]) if all(isinstance(path, str) for path in paths) else None


def download(name: str, commit: str, files: Sequence[str]) -> Path:
    """The folder that holds these `files` of one commit. What is not there yet is announced and downloaded."""
    if folder := local_copy(name, commit, files):
        return folder
    with _one_message(name):
        note(f"Downloading the encoder {name} (revision {commit[:7]}) from {constants.ENDPOINT}, once.")
        huggingface_hub.model_info(name, revision=commit)  # It fails at once, where a download would keep trying.
        paths = [huggingface_hub.hf_hub_download(name, file, revision=commit) for file in files]
    return _folder_of(paths[0], files[0])


def latest(name: str, revision: str | None) -> tuple[Path, str, str]:
    """Download what a branch, tag or commit holds now. Returns the folder, the commit and the file of weights.

    If the hub is out of reach, an earlier download serves.
    """
    with _one_message(name):
        try:
            files = [file.rfilename for file in huggingface_hub.model_info(name, revision=revision).siblings or ()]
        except Exception:  # The client's errors for a network that is down have no common class.
            config = huggingface_hub.try_to_load_from_cache(name, CONFIG, revision=revision)
            if not isinstance(config, str):
                raise
            folder = Path(config).parent
            files = [file for file in (*SETTINGS, *WEIGHTS) if (folder / file).is_file()]
            if not set(files) & set(WEIGHTS):
                raise
        else:
            # Asking by the revision's own name has the client record its commit, for when the hub is out of reach.
            folder = Path(huggingface_hub.hf_hub_download(name, CONFIG, revision=revision)).parent
    weights = weights_among(files, name)
    # The weights come last, so a download that has them has the settings too.
    return download(name, folder.name, [*(file for file in SETTINGS if file in files), weights]), folder.name, weights


def _folder_of(path: str, file: str) -> Path:
    return Path(path).parents[file.count("/")]


@contextmanager
def _one_message(name: str) -> Iterator[None]:
    """Turn a failed request into one error, without the client's warning for each retry."""
    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError, errors.HFValidationError):
        raise TextBayesError(
            f"There is no folder {name}, and {constants.ENDPOINT} has no such model or revision that you may read. "
            "Check the encoder's name."
        ) from None
    except Exception as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0][:120].rstrip(".:")
        raise TextBayesError(
            f"Can't download the encoder {name} from {constants.ENDPOINT} ({cause}). Check its name and the network, "
            "or copy the model's folder to this machine and give that as the encoder."
        ) from None
    finally:
        logger.setLevel(level)
