"""A generated site the size of `surveys/scrub`, and one with ten times its frames and its area."""

import json
import threading
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import psutil

from brdf_mapping.grid import Grid
from camo_bringup.demo.flight import STARTS, fly
from camo_bringup.demo.meadow import GRID, Meadow
from camo_bringup.demo.recording import pass_messages, write_bag

from common import ROOT, Row, camo, duration

SCALE = 2.5  # of the demo's meadow, which puts the camera 30 m up
SPACING = 11 / SCALE  # between frames and between lines
PASSES = 6
SITES = {1: (4, 6), 10: (12, 20)}  # lines, and frames along each


def generated(lines: int, frames: int) -> Path:
    """It is kept, since rendering takes minutes."""
    folder = ROOT / "out" / f"site-{lines}x{frames}"
    if not (folder / f"pass_{PASSES}").exists():
        extent = SPACING * np.array([lines, frames]) + 20
        grid = Grid.around(np.array([-extent, extent]) / 2, GRID.cell)
        meadow = Meadow.grown(seed=7, grid=grid)
        easts, norths = (SPACING * (np.arange(count) - (count - 1) / 2) for count in (lines, frames))
        route = [(east, north * (-1) ** line, (-1) ** line) for line, east in enumerate(easts) for north in norths]
        for number in range(1, PASSES + 1):
            flight = fly(meadow, STARTS[0] + timedelta(minutes=95 * number - 125), waypoints=route)
            scaled = (replace(exposure, position=SCALE * exposure.position) for exposure in flight)
            write_bag(folder / f"pass_{number}", pass_messages(scaled, number))
    return folder


def rows(scratch: Path) -> Iterator[Row]:
    times = {}
    for size, (lines, frames) in SITES.items():
        site, out, free = generated(lines, frames), scratch / f"map-{size}", [psutil.disk_usage(scratch).free]
        threading.Thread(target=watch_disk, args=(scratch, free, done := threading.Event())).start()
        times[size], memory = camo("map", site, "--out", out)
        done.set()
        hectares = lines * frames * (SCALE * SPACING) ** 2 / 1e4
        found = len(json.loads((out / "findings.geojson").read_text())["features"])
        most, kept = ((free[0] - left) / 1e6 for left in (min(free), psutil.disk_usage(scratch).free))
        disk = f"{most:.0f} MB of disk, {kept:.0f} kept"
        yield Row(
            f"`camo map`, {PASSES * lines * frames} frames over {hectares:.1f} ha",
            f"{duration(times[size])}, {memory:.0f} MB; {disk}",
            *(
                ("", "", "")
                if size == 1
                else ("the smaller site", f"{times[size] / times[1]:.1f}x its time", "12x, 2 GB")
            ),
            f"{found} findings of 3 objects",
        )


def watch_disk(folder: Path, free: list[int], done: threading.Event) -> None:
    while not done.wait(0.5):
        free.append(psutil.disk_usage(folder).free)
