"""OpenVINO on any CPU, in bf16 where the processor has it."""

import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from camo_common.arrays import Array
from camo_common.errors import CamoError
from camo_common.parallel import map_lazily

# Importing openvino imports its model converter, which at once reports the import to Google Analytics.
# With the converter made unimportable, openvino goes on without it.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
import openvino  # noqa: E402

_FIRST_CALL = threading.Lock()


class OpenVinoCpu:
    def __init__(self, onnx_file: Path, threads: int, streams: int = 1, *, fp32: bool = False) -> None:
        """The threads are shared among `streams` inputs at a time: one is the quickest, more do the most."""
        core = openvino.Core()
        # Named, since ARM would default to FP16, in which transformers overflow.
        precision = "bf16" if not fp32 and "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES") else "f32"
        options = {
            "INFERENCE_PRECISION_HINT": precision,
            "INFERENCE_NUM_THREADS": threads,
            "NUM_STREAMS": str(streams),
            "ENABLE_CPU_PINNING": False,  # the computer is shared with other nodes
            "CACHE_DIR": str(onnx_file.with_name("openvino")),
        }
        try:
            self._model = core.compile_model(onnx_file, "CPU", options)
        except RuntimeError as error:
            raise CamoError(f"OpenVINO cannot load {onnx_file}: delete it, and it is prepared anew") from error
        self._streams = ThreadPoolExecutor(streams)
        self._per_thread, self._has_run = threading.local(), False
        self.description = f"OpenVINO CPU {precision}"

    def run(self, inputs: Iterable[Array]) -> Iterator[Array]:
        return map_lazily(self._streams, self._infer, inputs)

    def _infer(self, pixels: Array) -> Array:
        # Two threads in OpenVINO's first call can deadlock, between the GIL and a static that it initialises.
        with nullcontext() if self._has_run else _FIRST_CALL:
            probability = self._infer_in_this_thread(pixels)
        self._has_run = True
        return probability

    def _infer_in_this_thread(self, pixels: Array) -> Array:
        if not hasattr(self._per_thread, "request"):
            self._per_thread.request = self._model.create_infer_request()
        return self._per_thread.request.infer([pixels[np.newaxis]], share_inputs=True)[0][0, 0]


def evaluate_in_fp32(graph: bytes, inputs: Iterable[Array]) -> list[list[Array]]:
    """All outputs of any ONNX graph, for each input."""
    core = openvino.Core()
    model = core.compile_model(core.read_model(graph), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    # Older releases drop an input that no output depends on.
    return [list(model([pixels[np.newaxis]] if model.inputs else []).to_tuple()) for pixels in inputs]
