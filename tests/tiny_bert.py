"""A BERT with random weights in the layout of sentence-transformers, and its forward pass in plain NumPy."""

import json

import numpy as np
from safetensors.numpy import save_file
from scipy.special import erf, softmax

WORDS = ["[UNK]", "[CLS]", "[SEP]", "query", ":", "red", "blue", "green", "tea", "##pot", "!"]
WIDTH, HEADS, LAYERS, POSITIONS = 8, 2, 3, 12


def weights(seed=0):
    shapes = {"embeddings.LayerNorm": (WIDTH,)}
    for layer in range(LAYERS):
        parts = {
            f"attention.{part}": (WIDTH, WIDTH) for part in ("self.query", "self.key", "self.value", "output.dense")
        }
        parts |= {"intermediate.dense": (16, WIDTH), "output.dense": (WIDTH, 16)}
        parts |= {"attention.output.LayerNorm": (WIDTH,), "output.LayerNorm": (WIDTH,)}
        shapes |= {f"encoder.layer.{layer}.{part}": shape for part, shape in parts.items()}
    rng, found = np.random.default_rng(seed), {}
    for name, shape in shapes.items():
        found[f"{name}.weight"] = rng.normal(len(shape) == 1, 0.3, shape)
        found[f"{name}.bias"] = rng.normal(0, 0.1, shape[0])
    for name, rows in ("word", len(WORDS)), ("position", POSITIONS), ("token_type", 2):
        found[f"embeddings.{name}_embeddings.weight"] = rng.normal(size=(rows, WIDTH))
    return {name: array.astype(np.float32) for name, array in found.items()}


def write_model(folder, seed=0, **files):
    """Each keyword is one more file of settings: `pooling`, `modules`, `prompts` or `config`."""
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {word: number for number, word in enumerate(WORDS)},
        },
    }
    config = {"model_type": "bert", "hidden_act": "gelu", "hidden_size": WIDTH, "num_attention_heads": HEADS}
    config |= {"num_hidden_layers": LAYERS, "max_position_embeddings": POSITIONS} | files.pop("config", {})
    paths = {"pooling": "1_Pooling/config", "prompts": "config_sentence_transformers"}
    (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
    for name, content in (files | {"config": config, "tokenizer": tokenizer}).items():
        (folder / f"{paths.get(name, name)}.json").write_text(json.dumps(content))
    save_file(weights(seed), folder / "model.safetensors")
    return folder


def layers(tokens):
    """Each layer's vectors for these tokens, which are parted by spaces, between [CLS] and [SEP]."""
    w = {name: array.astype(float) for name, array in weights().items()}
    ids = [WORDS.index(token) for token in f"[CLS] {tokens} [SEP]".split()]

    def dense(x, name):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(x, name):
        standard = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return standard * w[f"{name}.LayerNorm.weight"] + w[f"{name}.LayerNorm.bias"]

    word, position, kind = (w[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type"))
    x, outputs = norm(word[ids] + position[: len(ids)] + kind[0], "embeddings"), []
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        parts = (np.hsplit(dense(x, f"{layer}.attention.self.{part}"), HEADS) for part in ("query", "key", "value"))
        mixed = np.hstack([softmax(q @ k.T / 2, axis=1) @ v for q, k, v in zip(*parts, strict=True)])
        x = norm(x + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        inner = dense(x, f"{layer}.intermediate.dense")
        x = norm(x + dense(inner * (1 + erf(inner / 2**0.5)) / 2, f"{layer}.output.dense"), f"{layer}.output")
        outputs.append(x)
    return outputs
