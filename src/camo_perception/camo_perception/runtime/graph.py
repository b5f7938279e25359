"""An ONNX graph to rewrite. Its weights are arrays, since each copy of a protobuf would hold them all again."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from camo_common.arrays import Array
from camo_perception.runtime.openvino_cpu import evaluate_in_fp32


@dataclass(frozen=True)
class Graph:
    shell: onnx.ModelProto  # the input, the output and the opset
    nodes: list[onnx.NodeProto]
    weights: dict[str, Array]

    @classmethod
    def read(cls, file: Path) -> "Graph":
        model = onnx.load(file)
        weights = {weight.name: numpy_helper.to_array(weight) for weight in model.graph.initializer}
        del model.graph.initializer[:]
        shell = onnx.load_from_string(model.SerializeToString())
        return cls(shell, list(shell.graph.node), weights)

    @property
    def size(self) -> int:
        return int(self.shell.graph.input[0].type.tensor_type.shape.dim[1].dim_value)

    def to_bytes(self, outputs: list[str] | None = None) -> bytes:
        own = self.shell.graph
        results = own.output if outputs is None else [onnx.ValueInfoProto(name=name) for name in outputs]
        graph = helper.make_graph(self.nodes, own.name, own.input, results)
        model = helper.make_model(graph, opset_imports=self.shell.opset_import, ir_version=self.shell.ir_version)
        for name in sorted({name for node in self.nodes for name in node.input} & self.weights.keys()):
            model.graph.initializer.append(numpy_helper.from_array(self.weights[name], name))
        return model.SerializeToString()

    def folded(self) -> "Graph":
        """With all that does not depend on the frame worked out once, in FP32: low-rank updates and batch norms."""
        constants, fixed, moving = {"", *self.weights}, [], []
        for node in self.nodes:
            if constants.issuperset(node.input):
                constants.update(node.output)
                fixed.append(node)
            else:
                moving.append(node)
        used = {name for node in moving for name in node.input}
        weights = {name: weight for name, weight in self.weights.items() if name in used}
        if names := sorted(used & constants - {"", *weights}):
            blank = np.zeros((self.size, self.size, 3), np.uint8)
            (values,) = evaluate_in_fp32(replace(self, nodes=fixed).to_bytes(names), [blank])
            weights |= zip(names, values, strict=True)
        return Graph(self.shell, _without_batch_norms(moving, weights), weights)


def _without_batch_norms(nodes: list[onnx.NodeProto], weights: dict[str, Array]) -> list[onnx.NodeProto]:
    """Their variances do not fit FP16. The convolution before each has no other reader."""
    kept = {node.output[0]: node for node in nodes}
    for node in nodes:
        if node.op_type == "BatchNormalization" and (before := kept[node.input[0]]).op_type == "Conv":
            scale, shift, mean, variance = (weights[name] for name in node.input[1:])
            gain = scale / np.sqrt(variance + next((a.f for a in node.attribute if a.name == "epsilon"), 1e-5))
            kernel, *bias = (weights[name] for name in before.input[1:] if name)
            names = [f"{node.output[0]}.{part}" for part in ("kernel", "bias")]
            weights[names[0]], weights[names[1]] = kernel * gain[:, None, None, None], shift + gain * (sum(bias) - mean)
            kept[node.output[0]] = rewired(kept.pop(node.input[0]), [before.input[0], *names], list(node.output))
    return list(kept.values())


def rewired(node: onnx.NodeProto, inputs: list[str], outputs: list[str]) -> onnx.NodeProto:
    return onnx.NodeProto(op_type=node.op_type, name=node.name, attribute=node.attribute, input=inputs, output=outputs)
