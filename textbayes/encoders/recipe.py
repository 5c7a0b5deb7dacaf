"""How a pretrained model wants to be run, from the files that sentence-transformers saves beside it."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textbayes.errors import TextBayesError
from textbayes.validation import require

TOKEN_BUDGET = 512
"""The most tokens of one text that are read."""
POOLINGS = ("mean", "cls", "lasttoken", "weightedmean")

WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx", "model.safetensors")
"""The files that a model can be run from, the preferred first. None of them can hold code."""
CONFIG, TOKENIZER = "config.json", "tokenizer.json"
_MODULES, _POOLING = "modules.json", "1_Pooling/config.json"
_LENGTH, _PROMPTS = "sentence_bert_config.json", "config_sentence_transformers.json"
SETTINGS = (CONFIG, TOKENIZER, _MODULES, _POOLING, _LENGTH, _PROMPTS)

_POOLING_FLAGS = {"mean_tokens": "mean", "mean_sqrt_len_tokens": "mean", "cls_token": "cls"}
# These families state their prefix or pooling only in their model cards, and their ONNX copies have no settings.
_FAMILY_PREFIXES = {r"\be5-(small|base|large)": "query: ", r"\bnomic-embed-text": "classification: "}
_CLS_FAMILIES = r"\b(bge-|snowflake-arctic-embed|mxbai-embed)"
_USE_AN_OBJECT = "Load it with sentence-transformers, and give that object as the encoder in Python."


@dataclass(frozen=True)
class Recipe:
    weights: str
    """The file that the model is run from."""
    pooling: str
    prefix: str
    """What is put before every text."""
    pools_prefix: bool
    piece: int
    """The most tokens in one pass through the model."""

    @staticmethod
    def of(folder: Path, name: str, weights: str) -> "Recipe":
        """From the settings in `folder`. The model's `name` tells its family."""
        config, pooling = settings_in(folder, CONFIG), settings_in(folder, _POOLING)
        family = f"{Path(name).name} {config.get('_name_or_path', '')}".lower()
        try:
            _check_modules(settings_in(folder, _MODULES, list), name)
            # RoBERTa and its kin keep two positions for themselves.
            positions = config.get("max_position_embeddings", TOKEN_BUDGET) - 2 * (config.get("model_type") != "bert")
            piece = min(settings_in(folder, _LENGTH).get("max_seq_length") or positions, positions, TOKEN_BUDGET)
            prefix = _prefix(settings_in(folder, _PROMPTS), family)
            return Recipe(weights, _pooling(pooling, family, name), prefix, pooling.get("include_prompt", True), piece)
        except (TypeError, KeyError, AttributeError) as error:
            raise TextBayesError(f"The settings of the encoder {name} are damaged ({error}). Get it again.") from None

    def validate(self) -> None:
        require(self.weights in WEIGHTS and self.pooling in POOLINGS, "its encoder is of an unknown kind")
        require(0 < self.piece <= TOKEN_BUDGET, "a number is out of range")


def weights_among(files: Collection[str], name: str) -> str:
    """The file to run the model from, given that it has these `files`."""
    weights = next((file for file in WEIGHTS if file in files), None)
    if weights is None or TOKENIZER not in files:
        lacking = "model.onnx or model.safetensors" if weights is None else TOKENIZER
        raise TextBayesError(f"{name} has no {lacking}, so it can't be the encoder. Name a sentence encoder that has.")
    return weights


def settings_in(folder: Path, file: str, kind: type = dict) -> Any:
    """The JSON in a file of the model, which is empty if there is no such file."""
    if not (folder / file).is_file():
        return kind()
    try:
        settings = json.loads((folder / file).read_bytes())
    except ValueError:
        settings = None
    if not isinstance(settings, kind):
        raise TextBayesError(f"{folder / file} is damaged: it is not the JSON that an encoder has. Get it again.")
    return settings


def _check_modules(modules: list[dict[str, str]], name: str) -> None:
    for module in modules:
        kind = module["type"].rpartition(".")[2]
        if kind not in ("Transformer", "Pooling", "Normalize"):
            raise TextBayesError(f"The encoder {name} has a {kind} module, which textbayes can't run. {_USE_AN_OBJECT}")


def _pooling(settings: dict[str, Any], family: str, name: str) -> str:
    if not settings:
        return "cls" if re.search(_CLS_FAMILIES, family) else "mean"
    flags = [key.removeprefix("pooling_mode_") for key, on in settings.items() if "pooling_mode_" in key and on]
    stated = settings.get("pooling_mode") or flags
    modes = [stated] if isinstance(stated, str) else stated
    pooling = " and ".join(_POOLING_FLAGS.get(mode, mode.removesuffix("_tokens")) for mode in modes)
    if pooling not in POOLINGS:
        raise TextBayesError(f"The encoder {name} pools by {pooling!r}, which textbayes can't. {_USE_AN_OBJECT}")
    return pooling


def _prefix(settings: dict[str, Any], family: str) -> str:
    """The model's default prompt, or else its prompt for classification, or else that of its family."""
    prompts = settings.get("prompts") or {}
    for prompt in (settings.get("default_prompt_name"), "classification", "Classification"):
        if prompts.get(prompt):
            return str(prompts[prompt])
    return next((prefix for pattern, prefix in _FAMILY_PREFIXES.items() if re.search(pattern, family)), "")
