"""Work spread over an executor."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TypeVar

from camo_common.errors import CamoError

Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_lazily(executor: Executor, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `executor.map`, but only a few items ahead, so that memory does not grow with their number."""
    ahead = 2 * getattr(executor, "width", core_count())
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(work, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@contextmanager
def worker_threads(count: int = 0) -> Iterator[Executor]:
    """One a core by default. Meanwhile the libraries start no threads of their own, which would only compete."""
    import cv2
    from threadpoolctl import threadpool_limits

    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1), ThreadPoolExecutor(count or core_count()) as executor:
            yield executor
    finally:
        cv2.setNumThreads(before)


def workers(local: AbstractContextManager[Executor], scheduler: str, shared: Path) -> AbstractContextManager[Executor]:
    """This computer's, or with an address a Dask cluster's, each of which must see the folder `shared`."""
    if not scheduler:
        return local
    try:
        from camo_common.cluster import cluster_workers
    except ModuleNotFoundError as error:
        raise CamoError(f"--scheduler needs {error.name}: install camo with its `cluster` extra") from error
    return cluster_workers(scheduler, shared)
