"""What the benchmarks share. Each prints Markdown tables."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("CAMO_DATA") or ROOT.parent / "shared" / "data")
if not DATA.is_dir():
    sys.exit("Set CAMO_DATA to the folder of public data: see docs/results.md")


sys.path.append(str(ROOT / "test"))  # for its ROS bench, and its FP16 evaluator
os.environ |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": str(30 + os.getpid() % 60)}
os.environ.pop("ROS_PYTHON_CHECK_FIELDS", None)
os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(ROOT / "config" / "fastdds.xml"))  # as the launch files do
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
MEASURED = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class Row(NamedTuple):
    work: str
    own: str
    peer: str = ""
    result: str = ""
    target: str = ""
    accuracy: str = ""

    @classmethod
    def against(cls, work: str, own: float, peer: float, name: str, target: str = "", accuracy: str = "") -> "Row":
        """Takes seconds."""
        return cls(work, duration(own), f"{duration(peer)}, {name}", f"{peer / own:.1f}x", target, accuracy)


def duration(time: float) -> str:
    return f"{time:.1f} s" if time >= 1 else f"{1000 * time:.0f} ms"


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
    from helpers import program

    # A child's peak counts its parent's memory at the fork, so a small Python stands between.
    done = subprocess.run(
        [sys.executable, "-S", "-c", MEASURED, program("camo"), *map(str, arguments)], capture_output=True
    )
    if done.returncode:
        sys.exit(done.stderr.decode())
    took, kilobytes = map(float, done.stdout.split()[-2:])
    return took, kilobytes / 1000
