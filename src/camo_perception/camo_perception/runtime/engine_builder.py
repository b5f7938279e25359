"""Builds an engine and checks it against the CPU. It runs as a child process, which may run out of memory alone."""

import sys
from contextlib import suppress
from pathlib import Path

import tensorrt
from filelock import FileLock

from camo_common.child import as_child
from camo_common.errors import CamoError
from camo_perception.runtime.engine_file import Engine
from camo_perception.runtime.graph import Graph
from camo_perception.runtime.half_precision import in_half_precision
from camo_perception.runtime.openvino_cpu import evaluate_in_fp32
from camo_perception.runtime.probes import disagreement, probe_pictures
from camo_perception.runtime.tensorrt_gpu import LOGGER, TensorRtGpu

# A Jetson's GPU shares its memory with everything else, and by default a build takes most of it.
WORKSPACE_BYTES, TACTICS_BYTES = 2**29, 2**31


def build_plan(graph: bytes) -> bytes:
    """Each layer gets the precision that the ONNX graph gives it."""
    builder = tensorrt.Builder(LOGGER)
    network = builder.create_network(1 << int(tensorrt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = tensorrt.OnnxParser(network, LOGGER)
    if not parser.parse(graph):
        raise CamoError(f"cannot be parsed ({parser.get_error(0).desc()})")
    config = builder.create_builder_config()
    config.set_memory_pool_limit(tensorrt.MemoryPoolType.WORKSPACE, WORKSPACE_BYTES)
    config.set_memory_pool_limit(tensorrt.MemoryPoolType.TACTIC_DRAM, TACTICS_BYTES)
    if (plan := builder.build_serialized_network(network, config)) is None:
        raise CamoError("cannot be built, perhaps for lack of memory")
    return bytes(plan)


def checked_engine(onnx_file: Path, precisions: list[str], note: str) -> Engine:
    """In the first of the precisions that agrees with the CPU."""
    pictures = probe_pictures(Graph.read(onnx_file).size)
    expected = [outputs[0][0, 0] for outputs in evaluate_in_fp32(onnx_file.read_bytes(), pictures)]
    for precision in precisions:
        try:
            plan = build_plan(portable_graph(onnx_file, precision))
            if not (fault := disagreement(list(TensorRtGpu(plan, precision).run(pictures)), expected)):
                return Engine(plan, precision, note)
        except CamoError as error:
            fault = str(error)
        note = f"the {precision.upper()} engine {fault}"
    raise CamoError(note)


def portable_graph(onnx_file: Path, precision: str) -> bytes:
    graph = Graph.read(onnx_file).folded()
    return (in_half_precision(graph) if precision == "fp16" else graph).to_bytes()


def _build(onnx_file: str, engine_file: str, note: str, *precisions: str) -> None:
    path = Path(engine_file)
    path.parent.mkdir(exist_ok=True)
    with FileLock(path.with_name("building.lock")):  # two cameras' nodes would build at once, in twice the memory
        if not _will_do(Engine.read(path), precisions):
            checked_engine(Path(onnx_file), list(precisions), note).write(path)
        path.with_suffix(".failed").unlink(missing_ok=True)


def _will_do(engine: Engine | None, precisions: tuple[str, ...]) -> bool:
    """Another process may have built it meanwhile."""
    with suppress(CamoError):
        return bool(engine and engine.precision in precisions and TensorRtGpu(engine.plan, engine.precision))
    return False


if __name__ == "__main__":
    with as_child():
        _build(*sys.argv[1:])
