"""TensorRT wherever it works, and the CPU while its engine builds or when it does not."""

import logging
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import numpy as np

from camo_common.arrays import Array
from camo_common.child import Child
from camo_common.errors import CamoError
from camo_common.parallel import core_count
from camo_perception.runtime.backend import Backend
from camo_perception.runtime.engine_file import Engine, engine_path
from camo_perception.settings import ModelSettings

BUILDER = "camo_perception.runtime.engine_builder"
JETSON_MARK = Path("/etc/nv_tegra_release")
# What the bindings raise where a library or the driver is missing.
GPU_FAILURES = (CamoError, ImportError, OSError, RuntimeError, TypeError)
# What to do about a missing engine: wait for it unless its last build failed, wait in any case, run on the CPU
# while it builds, or only say so.
Build = Literal["once", "again", "meanwhile", "never"]
log = logging.getLogger(__name__)


class Fastest:
    def __init__(self, onnx_file: Path, settings: ModelSettings, *, many_at_once: bool, build: Build) -> None:
        self.problem = ""  # why a GPU that should be in use is not
        self._onnx_file, self._settings, self._many_at_once, self._policy = onnx_file, settings, many_at_once, build
        self._changing = threading.RLock()
        self._gpu: Backend | None = None
        self._cpu: Backend | None = None
        self._build: Child | None = None
        self._is_fp16 = False
        if settings.backend == "auto" and (find_spec("tensorrt") or JETSON_MARK.exists()):
            self._start_gpu()
        self._current()

    @property
    def description(self) -> str:
        return self._current().description

    @property
    def is_building(self) -> bool:
        self._current()
        return self._build is not None

    def run(self, inputs: Iterable[Array]) -> Iterator[Array]:
        with self._changing:
            backend = self._current()
            return (self._watched(pixels) for pixels in inputs) if backend is self._gpu else backend.run(inputs)

    def close(self) -> None:
        if self._build:
            self._build.stop()
            self._build = None

    def _current(self) -> Backend:
        with self._changing:
            if self._build:
                self._follow_build(self._build)
            if not (backend := self._gpu or self._cpu):
                from camo_perception.runtime.openvino_cpu import OpenVinoCpu  # with a GPU, its memory is spared

                threads, fp32 = self._settings.threads or core_count(), self._settings.precision == "fp32"
                backend = self._cpu = OpenVinoCpu(
                    self._onnx_file, threads, threads if self._many_at_once else 1, fp32=fp32
                )
            return backend

    def _start_gpu(self) -> None:
        try:
            import tensorrt

            from camo_perception.runtime.cuda import gpu_name

            if int(tensorrt.__version__.partition(".")[0]) < 10:
                raise CamoError(f"TensorRT is {tensorrt.__version__}: install 10 or later")
            self._path = engine_path(self._onnx_file, tensorrt.__version__, gpu_name(), self._settings.precision)
        except ModuleNotFoundError as error:
            self._give_up(f"Python finds no module {error.name}: see docs/jetson.md")
        except GPU_FAILURES as error:
            self._give_up(str(error))
        else:
            if absence := self._load():
                self._do_without_engine(absence)

    def _do_without_engine(self, absence: str) -> None:
        failure = self._path.with_suffix(".failed")
        if self._policy in ("once", "never") and failure.exists():
            self._give_up(f"{failure.read_text()}: `camo prepare` tries again")
        elif self._policy == "never":
            self._give_up(f"{absence}: run `camo prepare`")
        else:
            self._rebuild("", *(["fp16"] if self._settings.precision == "auto" else []), "fp32")

    def _load(self) -> str:
        """Gives why the engine does not load, if it does not."""
        from camo_perception.runtime.tensorrt_gpu import TensorRtGpu

        if not (engine := Engine.read(self._path)):
            return "the TensorRT engine is missing or damaged"
        try:
            self._gpu, self._cpu = TensorRtGpu(engine.plan, engine.precision), None
        except GPU_FAILURES as error:
            return str(error)
        self._is_fp16 = engine.precision == "fp16"
        self._gpu.description += f", since {engine.note}" if engine.note else ""
        return ""

    def _rebuild(self, note: str, *precisions: str) -> None:
        log.info("Building the TensorRT engine, which takes some minutes and is done once")
        try:
            self._build = Child(BUILDER, self._onnx_file, self._path, note, *precisions)
        except OSError as error:
            self._give_up(f"the engine's build cannot start: {error.strerror}")

    def _follow_build(self, build: Child) -> None:
        try:
            result = build.result(wait=self._policy != "meanwhile")
        except BaseException:  # Ctrl-C
            self.close()
            raise
        if result:
            self._build = None
            if failure := self._load() if result[0] else result[1] or "the engine's build failed":
                self._give_up(failure)
                with suppress(OSError):
                    self._path.with_suffix(".failed").write_text(self.problem)

    def _watched(self, pixels: Array) -> Array:
        """A frame on which the GPU fails is not lost: it runs again on whatever takes its place."""
        if not (gpu := self._gpu):
            return next(self.run([pixels]))
        try:
            probability, failure = next(gpu.run([pixels])), ""
            if np.isfinite(probability).all():
                return probability
        except GPU_FAILURES as error:
            failure = str(error)
        with self._changing:
            if self._gpu is gpu:
                self._gpu = None
                if self._is_fp16 and not failure:
                    self._rebuild("the FP16 engine gave NaN on a frame", "fp32")
                else:
                    self._give_up(failure or "the FP32 engine gave NaN")
        return next(self.run([pixels]))

    def _give_up(self, cause: str) -> None:
        self.problem = " ".join(cause.split())
        log.warning("Running on the CPU, since %s", self.problem)
