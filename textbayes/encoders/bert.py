"""The ONNX graph of a BERT model (Devlin et al., 2019), for encoders that come only as safetensors weights."""

from pathlib import Path
from typing import Any

import numpy as np

from textbayes.encoders.encoder import needing_the_extra
from textbayes.errors import TextBayesError

with needing_the_extra():
    import onnx
    import safetensors.numpy
    from onnx import helper, numpy_helper

_OPSET, _IR_VERSION = 20, 9


def bert_graph(path: Path, config: dict[str, Any]) -> onnx.ModelProto:
    """A graph from `input_ids`, one unpadded sequence, to `last_hidden_state`."""
    design = config.get("model_type"), config.get("hidden_act"), config.get("position_embedding_type", "absolute")
    if design != ("bert", "gelu", "absolute"):
        raise TextBayesError(
            f"{path.parent} has no ONNX file, and textbayes builds one only for plain BERT models, not for "
            f"{config.get('model_type')!r}. Export it to ONNX, or give it as a sentence-transformers object in Python."
        )
    weights = {name.removeprefix("bert."): array for name, array in safetensors.numpy.load_file(path).items()}
    bert = _Builder(weights, config)
    states = bert.embeddings()
    for layer in range(config["num_hidden_layers"]):
        states = bert.layer(states, f"encoder.layer.{layer}")
    bert.nodes.append(helper.make_node("Identity", [states], ["last_hidden_state"]))

    ids = helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, [1, "tokens"])
    output = helper.make_tensor_value_info("last_hidden_state", onnx.TensorProto.FLOAT, None)
    graph = helper.make_graph(bert.nodes, "bert", [ids], [output], bert.constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION)


class _Builder:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, weights: dict[str, np.ndarray], config: dict[str, Any]) -> None:
        self._weights = weights
        self._config = config
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def embeddings(self) -> str:
        words = self._node("Gather", self._weight("embeddings.word_embeddings.weight"), "input_ids")
        first_segment = self._weights["embeddings.token_type_embeddings.weight"][0].astype(np.float32)
        positions = self._constant(self._weights["embeddings.position_embeddings.weight"] + first_segment)
        count = self._node("Shape", "input_ids", start=1)
        used = self._node("Slice", positions, self._constant(np.array([0])), count)
        return self._normalised(self._node("Add", words, used), "embeddings")

    def layer(self, states: str, name: str) -> str:
        attended = self._dense(self._attention(states, f"{name}.attention.self"), f"{name}.attention.output.dense")
        states = self._normalised(self._node("Add", attended, states), f"{name}.attention.output")
        inner = self._node("Gelu", self._dense(states, f"{name}.intermediate.dense"))
        return self._normalised(self._node("Add", self._dense(inner, f"{name}.output.dense"), states), f"{name}.output")

    def _attention(self, states: str, name: str) -> str:
        """softmax(Q K' / sqrt(d)) V, for each head."""
        width, heads = self._config["hidden_size"], self._config["num_attention_heads"]
        by_head = self._constant(np.array([1, -1, heads, width // heads]))

        def projected(part: str, order: list[int]) -> str:
            split = self._node("Reshape", self._dense(states, f"{name}.{part}"), by_head)
            return self._node("Transpose", split, perm=order)

        products = self._node("MatMul", projected("query", [0, 2, 1, 3]), projected("key", [0, 2, 3, 1]))
        scaled = self._node("Mul", products, self._constant(np.array((width // heads) ** -0.5)))
        mixed = self._node("MatMul", self._node("Softmax", scaled, axis=-1), projected("value", [0, 2, 1, 3]))
        by_token = self._node("Transpose", mixed, perm=[0, 2, 1, 3])
        return self._node("Reshape", by_token, self._constant(np.array([1, -1, width])))

    def _dense(self, states: str, name: str) -> str:
        product = self._node("MatMul", states, self._constant(self._weights[f"{name}.weight"].T))
        return self._node("Add", product, self._weight(f"{name}.bias"))

    def _normalised(self, states: str, name: str) -> str:
        scale, bias = self._weight(f"{name}.LayerNorm.weight"), self._weight(f"{name}.LayerNorm.bias")
        return self._node("LayerNormalization", states, scale, bias, epsilon=self._config.get("layer_norm_eps", 1e-12))

    def _weight(self, name: str) -> str:
        return self._constant(self._weights[name], name)

    def _constant(self, array: np.ndarray, name: str | None = None) -> str:
        name = name or f"constant {len(self.constants)}"
        kind = np.int64 if array.dtype.kind == "i" else np.float32
        self.constants.append(numpy_helper.from_array(array.astype(kind, copy=False), name))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"node {len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output
