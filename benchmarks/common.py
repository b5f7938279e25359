"""What the benchmarks share. Each prints Markdown tables."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("CAMO_DATA") or ROOT.parent / "shared" / "data")
if not DATA.is_dir():
    sys.exit("Set CAMO_DATA to the folder of public data: see docs/results.md")


def table(title: str, columns: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(map(str, columns))} |\n|{'---|' * len(columns)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def camo(*arguments: object) -> tuple[float, float]:
    """Runs the installed command, and gives its seconds and its peak megabytes."""
    start = time.perf_counter()
    command = [Path(sys.executable).with_name("camo"), *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(errors.decode())
    return time.perf_counter() - start, usage.ru_maxrss / 1000
