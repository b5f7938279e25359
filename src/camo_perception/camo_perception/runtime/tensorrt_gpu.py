"""Runs an engine of TensorRT 10 or 11. A frame is one launch of a CUDA graph: copy in, network, copy out."""

import ctypes
import math
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorrt
from cuda.bindings import runtime

from camo_common.arrays import Array
from camo_common.errors import CamoError
from camo_perception.runtime.cuda import call

LOGGER = tensorrt.Logger(tensorrt.Logger.ERROR)


@dataclass(frozen=True)
class _Buffer:
    pinned: Array
    on_gpu: int


class TensorRtGpu:
    def __init__(self, plan: bytes, precision: str) -> None:
        self.description = f"TensorRT {tensorrt.__version__} {precision}"
        self._one_at_a_time = threading.Lock()
        self._owned = ExitStack()
        weakref.finalize(self, self._owned.close).atexit = False  # by then CUDA may have shut down
        _try("cudaSetDeviceFlags", runtime.cudaDeviceScheduleBlockingSync)  # or waiting would keep a core busy
        self._runtime = tensorrt.Runtime(LOGGER)
        self._engine = self._runtime.deserialize_cuda_engine(plan)
        self._context: Any = None if self._engine is None else self._engine.create_execution_context()
        if self._context is None:
            raise CamoError("TensorRT cannot load the engine")
        self._stream = self._own("cudaStreamDestroy", call("cudaStreamCreateWithFlags", runtime.cudaStreamNonBlocking))
        self._input, self._output = self._buffer("pixels", np.uint8), self._buffer("probability", np.float32)
        self._enqueue()  # a first run allocates, which no capture may do
        call("cudaStreamSynchronize", self._stream)
        self._graph = self._captured()

    def run(self, inputs: Iterable[Array]) -> Iterator[Array]:
        return map(self._infer, inputs)

    def _infer(self, pixels: Array) -> Array:
        with self._one_at_a_time:
            self._input.pinned[0] = pixels
            if self._graph is None:
                self._enqueue()
            else:
                call("cudaGraphLaunch", self._graph, self._stream)
            call("cudaStreamSynchronize", self._stream)
            return self._output.pinned[0, 0].copy()

    def _own(self, release: str, handle: Any) -> Any:
        self._owned.callback(_try, release, handle)
        return handle

    def _buffer(self, name: str, dtype: type) -> _Buffer:
        shape = tuple(self._engine.get_tensor_shape(name))
        size = math.prod(shape) * np.dtype(dtype).itemsize
        host, on_gpu = (
            self._own("cudaFreeHost", call("cudaMallocHost", size)),
            self._own("cudaFree", call("cudaMalloc", size)),
        )
        if not self._context.set_tensor_address(name, on_gpu):
            raise CamoError(f"TensorRT refuses the buffer for {name}")
        pinned: Any = (ctypes.c_byte * size).from_address(host)
        return _Buffer(np.frombuffer(pinned, dtype).reshape(shape), on_gpu)

    def _enqueue(self) -> None:
        way, source, result = runtime.cudaMemcpyKind, self._input, self._output
        sizes = source.pinned.nbytes, result.pinned.nbytes
        hosts = source.pinned.ctypes.data, result.pinned.ctypes.data
        call("cudaMemcpyAsync", source.on_gpu, hosts[0], sizes[0], way.cudaMemcpyHostToDevice, self._stream)
        if not self._context.execute_async_v3(int(self._stream)):
            raise CamoError("TensorRT cannot launch the engine")
        call("cudaMemcpyAsync", hosts[1], result.on_gpu, sizes[1], way.cudaMemcpyDeviceToHost, self._stream)

    def _captured(self) -> Any:
        """None for an engine that cannot be captured, which then launches layer by layer."""
        with suppress(CamoError):
            call("cudaStreamBeginCapture", self._stream, runtime.cudaStreamCaptureMode.cudaStreamCaptureModeThreadLocal)
            try:
                self._enqueue()
            finally:
                graph = self._own("cudaGraphDestroy", call("cudaStreamEndCapture", self._stream))
            return self._own("cudaGraphExecDestroy", call("cudaGraphInstantiate", graph, 0))
        return None


def _try(name: str, *arguments: object) -> None:
    with suppress(CamoError):
        call(name, *arguments)
