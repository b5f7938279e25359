"""Every speed figure, beside its peer from the same run. Run it on an idle machine. Name parts to run only those."""

import importlib
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from common import ROOT, Row, table

PARTS = ("detector", "nodes", "mapper", "scale")


def rows(part: str) -> Iterator[Row]:
    (ROOT / "out").mkdir(exist_ok=True)
    with TemporaryDirectory(dir=ROOT / "out") as scratch:
        try:
            yield from importlib.import_module(f"speed_of.{part}").rows(Path(scratch))
        except ModuleNotFoundError as error:  # pycolmap has no wheel for a Jetson
            yield Row(f"The rest of `{part}`", f"not run: {error.name} is not installed")


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"{unknown.pop()} is no part: name some of {', '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        table(part, ["Work", "camo", "Peer", "Result", "Target", "Accuracy: camo; peer"], rows(part))
