"""Long work in a child process, so that a node goes on meanwhile and outlives its failure."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from camo_common.errors import failing_in_one_line


class Child:
    def __init__(self, module: str, *arguments: str | Path) -> None:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the child)
        self._process = subprocess.Popen(
            [sys.executable, "-m", module, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._output,
        )

    def result(self, *, wait: bool = False) -> tuple[bool, str] | None:
        """Once it has ended: whether it succeeded, and its last line."""
        if (status := self._process.wait() if wait else self._process.poll()) is None:
            return None
        with self._output as output:
            output.seek(0)
            last_line = output.read().decode(errors="replace").strip().rpartition("\n")[2].rpartition("\r")[2]
        return status == 0, last_line if status >= 0 else f"signal {-status} ended it, perhaps for lack of memory"

    def stop(self) -> None:
        """At once, so the work must only ever add whole files."""
        self._process.kill()
        self._process.wait()
        self._output.close()


@contextmanager
def as_child() -> Iterator[None]:
    """For the child's main: the nodes and the autopilot come first, for the processor and for memory."""
    with suppress(OSError, AttributeError):  # Linux alone has both
        os.nice(5)
        Path("/proc/self/oom_score_adj").write_text("1000")
    with failing_in_one_line(""):
        yield
