"""Writes FP16 into a folded ONNX graph. TensorRT 11 has no flag for it, and TensorRT 10's would also narrow softmax."""

from dataclasses import replace

import numpy as np
import onnx
from onnx import TensorProto, helper

from camo_common.arrays import Array
from camo_perception.runtime.graph import Graph, rewired
from camo_perception.runtime.openvino_cpu import evaluate_in_fp32
from camo_perception.runtime.probes import probe_pictures

# These take the time, or only move values. Normalisation, softmax, division and the last sigmoid stay in FP32.
NARROWED = {
    *("Conv", "MatMul", "Gemm", "Add", "Mul", "Relu", "Gelu", "MaxPool", "Resize"),
    *("Concat", "DepthToSpace", "Reshape", "Slice", "Transpose"),
}
GROWING = {"Conv", "MatMul", "Gemm", "Add", "Mul", "Div", "LayerNormalization"}  # the others make nothing larger
HIGHEST = 65504 / 16  # real frames may drive a layer harder than the probes do
DTYPES: dict[int, type] = {TensorProto.FLOAT: np.float32, TensorProto.FLOAT16: np.float16}


def in_half_precision(graph: Graph) -> Graph:
    """Its input and output keep their types. A layer whose values come near overflow stays in FP32."""
    weights, peaks = dict(graph.weights), _peaks(graph)
    types: dict[str, int] = {
        name: TensorProto.FLOAT for name in weights if name in peaks
    }  # of the floats, as they are made
    results = {output.name for output in graph.shell.graph.output}
    nodes: list[onnx.NodeProto] = []

    def converted(name: str, wanted: int) -> str:
        if types.get(name, wanted) == wanted:
            return name
        if (twin := f"{name}.{wanted}") not in types:
            types[twin] = wanted
            if name in weights:
                weights[twin] = weights[name].astype(DTYPES[wanted])
            else:
                nodes.append(helper.make_node("Cast", [name], [twin], twin, to=wanted))
        return twin

    for node in graph.nodes:
        fits = all(peaks.get(name, 0) < HIGHEST for name in (*node.input, *node.output))
        is_narrow = fits and node.op_type in NARROWED and results.isdisjoint(node.output)
        wanted = TensorProto.FLOAT16 if is_narrow else TensorProto.FLOAT
        values = 1 if node.op_type == "Resize" else len(node.input)  # its scales are always FP32
        inputs = [*(converted(name, wanted) for name in node.input[:values]), *node.input[values:]]
        types |= dict.fromkeys(node.output, wanted)
        if not fits and node.op_type not in {*GROWING, "Softmax", "Sigmoid"}:
            peaks[node.output[0]] = HIGHEST
        nodes.append(rewired(node, inputs, list(node.output)))
    return Graph(graph.shell, nodes, weights)


def _peaks(graph: Graph) -> dict[str, float]:
    """The largest magnitude of each weight, and over the probes of each result that may grow."""
    names = [node.output[0] for node in graph.nodes if node.op_type in GROWING]
    nodes = list(graph.nodes)
    for name in names:
        nodes.append(helper.make_node("Abs", [name], [f"{name}.size"]))
        nodes.append(helper.make_node("ReduceMax", [f"{name}.size"], [f"{name}.peak"], keepdims=0))
    measuring = replace(graph, nodes=nodes).to_bytes([f"{name}.peak" for name in names])
    peaks: Array = np.array(evaluate_in_fp32(measuring, probe_pictures(graph.size))).max(axis=0)
    of_weights = {name: np.abs(w).max(initial=0) for name, w in graph.weights.items() if w.dtype == np.float32}
    return dict(zip(names, peaks, strict=True)) | of_weights
