"""An encoder's ONNX graph, opened so that one pass also gives the output of an inner layer."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from textbayes.encoders.encoder import needing_the_extra
from textbayes.encoders.recipe import CONFIG, settings_in
from textbayes.errors import TextBayesError

with needing_the_extra():
    import onnx
    import onnxruntime

_LAYER_END = re.compile(r"\blayers?\.(\d+)\.(output\.LayerNorm|output_layer_norm)\.bias$")
"""The last weights of a layer, as BERT and its kin name them."""
_TOKEN_OUTPUTS = ("last_hidden_state", "token_embeddings")
_INTEGERS = {"tensor(int64)": np.int64, "tensor(int32)": np.int32}


class Graph:
    """A model that is run on one sequence of tokens at a time, on the caller's thread.

    A dynamic 8-bit model scales its numbers to the range of its whole input, so in a batch each text would change the
    others' vectors. Threads share the graph, which keeps the cores as busy as batches would.
    """

    def __init__(self, folder: Path, weights: str) -> None:
        model = _model_in(folder, weights)
        outputs = [output.name for output in model.graph.output]
        last = next((name for name in _TOKEN_OUTPUTS if name in outputs), outputs[0])
        inner = _next_to_last_layer(model.graph)
        if inner and inner not in outputs:
            model.graph.output.append(onnx.helper.make_tensor_value_info(inner, onnx.TensorProto.FLOAT, None))
        self.has_inner_layer = inner is not None
        self._outputs = [last, inner] if inner else [last]

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        self._inputs = {given.name: _INTEGERS[given.type] for given in self._session.get_inputs()}

    def run(self, ids: list[int]) -> list[np.ndarray]:
        """The tokens' vectors from the last layer, and from the one before if it `has_inner_layer`."""
        count = len(ids)
        known: dict[str, Any] = {
            "input_ids": ids,
            "attention_mask": [1] * count,
            "token_type_ids": [0] * count,
            "position_ids": range(count),
        }
        inputs = {name: np.array([known[name]], kind) for name, kind in self._inputs.items()}
        return [output[0] for output in self._session.run(self._outputs, inputs)]


def _model_in(folder: Path, weights: str) -> onnx.ModelProto:
    if weights.endswith(".safetensors"):
        from textbayes.encoders.bert import bert_graph

        return bert_graph(folder / weights, settings_in(folder, CONFIG))
    model = onnx.load_model_from_string((folder / weights).read_bytes())
    if any(tensor.data_location == onnx.TensorProto.EXTERNAL for tensor in model.graph.initializer):
        raise TextBayesError(
            f"{folder / weights} keeps its weights in other files, which its checksum would not cover. "
            "Give an encoder whose ONNX model is one file."
        )
    return model


def _next_to_last_layer(graph: onnx.GraphProto) -> str | None:
    """The name of that layer's output, or None for a model of unknown design."""
    ends = {}
    for node in graph.node:
        if node.op_type in ("Add", "LayerNormalization", "SkipLayerNormalization"):
            for found in filter(None, map(_LAYER_END.search, node.input)):
                ends[int(found[1])] = node.output[0]
    return ends.get(max(ends, default=0) - 1)
