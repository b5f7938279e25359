"""Exports a network as an ONNX graph whose weights are inputs, for `camo prepare` to fill."""

import logging
import warnings

import onnx_ir
import onnxscript.optimizer
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn
from torch.nn import functional

from camo_perception.model.codcef import Codcef

OPSET = 20  # has LayerNormalization and Gelu as single nodes, which runtimes keep accurate and fast


class Deployed(nn.Module):
    """RGB bytes in, probability out at the same size: all of a frame's arithmetic is in the graph."""

    def __init__(self, network: Codcef) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> Tensor:
        logits = self.network(pixels)[-1]
        return functional.interpolate(logits, size=pixels.shape[1:3], mode="bilinear").sigmoid()


def export_graph(network: Codcef, size: int) -> bytes:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        program = torch.onnx.export(
            Deployed(network).cpu().eval(),
            (torch.zeros(1, size, size, 3, dtype=torch.uint8),),
            input_names=["pixels"],
            output_names=["probability"],
            opset_version=OPSET,
            optimize=False,  # it would fold the weights and lose their names
            verbose=False,
        )
    assert program is not None
    graph = program.model.graph
    for name in network.state_dict():
        weight = graph.initializers.pop(f"network.{name}", None)
        if weight is not None and weight.uses():
            weight.name, weight.const_value = name, None
            graph.inputs.append(weight)
    onnxscript.optimizer.optimize(program.model)
    ClearMetadataAndDocStringPass()(program.model)  # stack traces, with the exporting machine's paths
    for weight in [value for value in graph.inputs if not value.uses()]:
        graph.inputs.remove(weight)
    proto = onnx_ir.to_proto(program.model)
    del proto.graph.value_info[:]
    for value in [*proto.graph.input, *proto.graph.output, *proto.graph.initializer]:
        del value.metadata_props[:]
    return proto.SerializeToString()
