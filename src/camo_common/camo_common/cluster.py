"""A Dask cluster as an executor."""

import asyncio
import logging
import os
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from distributed import Client, KilledWorker
from distributed.comm import CommClosedError, get_address_host_port

from camo_common.errors import CamoError

PATIENCE_SECONDS = 10


@contextmanager
def cluster_workers(address: str, shared: Path) -> Iterator[Executor]:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # our errors name the cause
    try:
        get_address_host_port(address, strict=False)  # a Client would hang on it
        client = Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CamoError(f"no Dask scheduler answers at {address}: give the address that it prints") from error
    with client:
        _check_workers(client, shared)
        executor = client.get_executor(pure=False)
        executor.width = sum(client.nthreads().values())  # how far ahead `map_lazily` works
        try:
            yield executor
        except (CancelledError, CommClosedError, KilledWorker) as error:
            raise CamoError(f"the cluster at {address} has failed ({type(error).__name__}): see its logs") from error


def _check_workers(client: Client, shared: Path) -> None:
    try:
        client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
    except asyncio.TimeoutError as error:
        raise CamoError(f"{client.scheduler.address} has no workers: start them with `dask worker`") from error
    if blind := [worker for worker, sees in client.run(os.path.isdir, shared.absolute()).items() if not sees]:
        raise CamoError(f"the worker {blind[0]} does not see {shared.parent}: share that folder, under the same path")
    if odd := [worker for worker, found in client.run(find_spec, "camo_bringup").items() if not found]:
        raise CamoError(f"the worker {odd[0]} has no camo: install it there")
