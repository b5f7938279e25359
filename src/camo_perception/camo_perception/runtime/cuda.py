"""CUDA's runtime, with its error codes as exceptions."""

from typing import Any

from cuda.bindings import runtime

from camo_common.errors import CamoError


def call(name: str, *arguments: object) -> Any:
    """Gives the function's result, if it has one."""
    status, *results = getattr(runtime, name)(*arguments)
    if status != runtime.cudaError_t.cudaSuccess:
        raise CamoError(f"{name} failed: {runtime.cudaGetErrorString(status)[1].decode()}")
    return results[0] if results else None


def gpu_name() -> str:
    """Such as `Orin sm87 x8`. Orin modules share a name and an architecture, and differ in their multiprocessors."""
    call("cudaGetDeviceCount")  # its error is the clearest, where there is no GPU or driver
    gpu = call("cudaGetDeviceProperties", 0)
    name = gpu.name.partition(b"\0")[0].decode()
    return f"{name} sm{gpu.major}{gpu.minor} x{gpu.multiProcessorCount}"
