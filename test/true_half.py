"""Runs an ONNX graph with each tensor in its declared type, as a GPU does. CPU runtimes widen FP16."""

import numpy as np
import torch
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun
from torch.nn import functional


def operator(name, function):
    """Sums within one operator are FP32, as in tensor cores. ONNX's own versions of these take minutes."""

    def run(self, *inputs, **attributes):
        assert len({one.dtype for one in inputs if one is not None and one.dtype.kind == "f"}) == 1
        tensors = [None if one is None else torch.tensor(one).float() for one in inputs]
        return (function(*tensors, **attributes).to(getattr(torch, inputs[0].dtype.name)).numpy(),)

    return type(name, (OpRun,), {"op_domain": "", "_run": run})


OPERATORS = [
    operator("MatMul", torch.matmul),
    operator("Add", torch.add),
    operator("Mul", torch.mul),
    operator("Relu", torch.relu),
    operator("Gelu", lambda x, approximate: functional.gelu(x)),
    operator(
        "Conv",
        lambda x, *weights, strides, pads, dilations, **_: functional.conv2d(
            x, *[*weights, None][:2], strides, pads[:2], dilations
        ),
    ),
    operator(
        "Resize",
        lambda x, roi, scales, sizes, **_: functional.interpolate(x, sizes[2:].int().tolist(), mode="bilinear"),
    ),
]


class TrueHalf:
    description = "FP16, emulated"

    def __init__(self, graph):
        self._evaluator = ReferenceEvaluator(graph, new_ops=OPERATORS)

    def run(self, inputs):
        for pixels in inputs:
            with np.errstate(all="ignore"):
                yield self._evaluator.run(None, {"pixels": pixels[np.newaxis]})[0][0, 0]
