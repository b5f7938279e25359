"""Stands in for TensorRT and a GPU, when this folder is on PYTHONPATH. $GPU_FAULT names what goes wrong.

Parsing and building are NVIDIA's own TensorRT-RTX. Each CUDA call first goes to the real binding, which refuses wrong
arguments even with no GPU, and each call on an engine is held against the real binding's signature.
"""

import ctypes
import os
import re
import time
from functools import wraps
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import tensorrt_rtx_bindings as real
from cuda.bindings import runtime
from onnx.reference import ReferenceEvaluator
from tensorrt_rtx_bindings import Logger, MemoryPoolType, NetworkDefinitionCreationFlag  # noqa: F401

__version__ = os.environ.get("GPU_TENSORRT", "10.3.0")
FAULT = os.environ.get("GPU_FAULT", "")
TYPES = {str: "str", int: "int", bytes: "buffer"}
state = SimpleNamespace(graph=b"", capture=None, queued=[], graphs={}, memory={}, launches=0)


def note(event):
    with Path(os.environ["GPU_LOG"]).open("a") as log:
        print(event, file=log)


def submit(step):
    """Nothing happens until the stream is waited for."""
    (state.queued if state.capture is None else state.capture).append(step)


def allocate(size):
    block = ctypes.create_string_buffer(size)
    state.memory[ctypes.addressof(block)] = block
    return ctypes.addressof(block)


def end_capture(stream):
    state.graphs[len(state.graphs) + 1], state.capture = state.capture, None
    return runtime.cudaGraph_t(len(state.graphs))


def synchronise(stream):
    assert state.capture is None
    while state.queued:
        state.queued.pop(0)()


def launch(graph, stream):
    state.launches += 1
    state.queued += state.graphs[int(graph)]


CUDA = {
    "cudaGetDeviceCount": lambda: 1,
    "cudaGetDeviceProperties": lambda _: SimpleNamespace(name=b"Orin", major=8, minor=7, multiProcessorCount=8),
    "cudaStreamCreateWithFlags": lambda _: runtime.cudaStream_t(7),
    "cudaMemcpyAsync": lambda target, source, size, *_: submit(lambda: ctypes.memmove(target, source, size)),
    "cudaStreamBeginCapture": lambda *_: setattr(state, "capture", []),
    "cudaStreamEndCapture": end_capture,
    "cudaGraphInstantiate": lambda graph, _: runtime.cudaGraphExec_t(int(graph)),
    "cudaGraphLaunch": launch,
    "cudaStreamSynchronize": synchronise,
    **dict.fromkeys(("cudaMalloc", "cudaMallocHost"), allocate),
    **dict.fromkeys(("cudaFree", "cudaFreeHost"), state.memory.pop),
    **dict.fromkeys(("cudaSetDeviceFlags", "cudaStreamDestroy", "cudaGraphDestroy", "cudaGraphExecDestroy"), id),
}


def simulated(name, binding):
    def call(*arguments):
        refusal = binding(*arguments)
        note(name)
        is_lost = FAULT == "lost" and name == "cudaGraphLaunch" and state.launches >= 5
        if is_lost or (FAULT, name) == ("no capture", "cudaGraphInstantiate"):
            return refusal
        return (runtime.cudaError_t.cudaSuccess, CUDA[name](*arguments))[: len(refusal)]

    return call


if FAULT != "no gpu":
    assert all(hasattr(runtime.cudaDeviceProp, name) for name in vars(CUDA["cudaGetDeviceProperties"](0)))
    for name in CUDA:
        setattr(runtime, name, simulated(name, getattr(runtime, name)))


def as_in(kind):
    def decorate(method):
        signature = re.search(rf"{method.__name__}\(self: [\w.]+(.*)\) ->", getattr(kind, method.__name__).__doc__)[1]
        required = [part.lower() for part in signature.split(", ")[1:] if " = " not in part]

        @wraps(method)
        def call(self, *arguments):
            assert all(TYPES[type(one)] in part.split(":")[1] for one, part in zip(arguments, required, strict=True))
            return method(self, *arguments)

        return call

    return decorate


class OnnxParser(real.OnnxParser):
    def parse(self, graph):
        state.graph = graph
        return super().parse(graph)


class Builder(real.Builder):
    def build_serialized_network(self, network, config):
        note("build")
        while FAULT == "slow" and not Path(os.environ["GPU_LOG"]).with_name("go on").exists():
            time.sleep(0.05)
        if FAULT == "out of memory":
            os.kill(os.getpid(), 9)
        assert super().build_serialized_network(network, config).nbytes
        return state.graph


class Runtime(real.Runtime):
    @as_in(real.Runtime)
    def deserialize_cuda_engine(self, plan):
        return Engine(onnx.load_from_string(plan))


class Engine:
    """And its context."""

    def __init__(self, model):
        self._ends = {end.name: end.type.tensor_type for end in (*model.graph.input, *model.graph.output)}
        self._is_fp16 = any(weight.data_type == onnx.TensorProto.FLOAT16 for weight in model.graph.initializer)
        self._evaluator, self._arrays = ReferenceEvaluator(model), {}

    @as_in(real.ICudaEngine)
    def create_execution_context(self):
        return self

    @as_in(real.ICudaEngine)
    def get_tensor_shape(self, name):
        return real.Dims([dim.dim_value for dim in self._ends[name].shape.dim])

    @as_in(real.IExecutionContext)
    def set_tensor_address(self, name, address):
        dtype = onnx.helper.tensor_dtype_to_np_dtype(self._ends[name].elem_type)
        self._arrays[name] = np.frombuffer(state.memory[address], dtype).reshape(tuple(self.get_tensor_shape(name)))
        return True

    @as_in(real.IExecutionContext)
    def execute_async_v3(self, stream):
        submit(self._run)
        return True

    def _run(self):
        (result,) = self._evaluator.run(None, {"pixels": self._arrays["pixels"]})
        if self._is_fp16 and (FAULT == "nan" or (FAULT == "late nan" and state.launches > 5)):
            result[...] = np.nan
        self._arrays["probability"][:] = result / 2 if FAULT == "wrong" else result
