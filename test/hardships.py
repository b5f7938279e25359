"""Surveys of a larger meadow from 30 m, with whatever a test hides in it. All lengths are true metres."""

import csv
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
import rasterio

from brdf_mapping.map_passes import map_passes
from brdf_mapping.settings import InputSettings
from camo_bringup.demo.flight import SITE, STARTS, fly
from camo_bringup.demo.meadow import GRID, TARP, Meadow
from camo_bringup.demo.recording import pass_messages, write_bag

SCALE = 2.5  # of the demo's meadow and flight
MORNING, NOON, AFTERNOON = STARTS
EAST, NORTH = (SCALE * axis for axis in np.broadcast_arrays(*GRID.centres()))


@dataclass(frozen=True)
class Sheet:
    east: float
    north: float
    length: float = 2.0
    width: float = 1.5
    heading: float = 30
    ridge: float = 0  # the height of a tent

    def axes(self):
        """Each cell's distance along and across it, as a share of half its size."""
        turned = (EAST - self.east + 1j * (NORTH - self.north)) * np.exp(-1j * np.radians(self.heading))
        return np.abs(turned.real) * 2 / self.length, np.abs(turned.imag) * 2 / self.width


SHEETS = [Sheet(-8, 7), Sheet(7, 8, heading=100), Sheet(-6, -8, heading=70), Sheet(8, -6, heading=150)]


@cache
def _empty(seed):
    return Meadow.grown(seed, empty=True)


def meadow_with(sheets, seed, hills=None):
    """The sheets keep the grass's own colour and pattern."""
    empty = _empty(seed)
    material, elevation = empty.material.copy(), np.zeros(GRID.shape) if hills is None else hills.copy()
    for sheet in sheets:
        along, across = sheet.axes()
        material[np.maximum(along, across) <= 1] = TARP
        elevation += sheet.ridge * np.minimum(1 - across, 3 * (1 - along)).clip(0)
    return replace(empty, material=material, elevation=(elevation / SCALE).astype("f4") if elevation.any() else None)


def flown(meadow, start, **options):
    return [replace(one, position=SCALE * one.position) for one in fly(meadow, start, **options)]


def overcast(east, north, seconds):
    return np.zeros_like(east)


def drifting_clouds(seed):
    """Their shadows cover a third of the ground, and move at 1.5 m/s."""
    field = cv2.resize(np.random.default_rng(seed).standard_normal((12, 12), np.float32), (480, 480), None, 0, 0, 2)
    sunshine = ((field - np.quantile(field, 1 / 3)) * 3 + 0.5).clip(0, 1)

    def clouds(east, north, seconds):
        columns, rows = (240 + 2 * (SCALE * axis + drift) for axis, drift in ((east, 1.5 * seconds), (north, 0)))
        return cv2.remap(sunshine, columns.astype("f4"), rows.astype("f4"), cv2.INTER_LINEAR)

    return clouds


class Mapped:
    def __init__(self, folder, passes, **settings):
        bags = [write_bag(folder / f"pass_{n}", pass_messages(one, n)) for n, one in enumerate(passes, 1)]
        self.folder = folder / "map"
        result = map_passes(bags, self.folder, InputSettings(**settings))
        self.findings, self.summary = result.findings, result.summary
        self.places = SITE.to_metres(np.reshape([(one.latitude, one.longitude) for one in self.findings], (-1, 2)))

    def finding_on(self, sheet):
        gaps = np.linalg.norm(self.places - (sheet.east, sheet.north), axis=1)
        return self.findings[gaps.argmin()] if gaps.min(initial=np.inf) < 1.5 else None

    def assert_finds_only(self, sheets):
        assert [bool(self.finding_on(sheet)) for sheet in sheets] == [True] * len(sheets)
        assert len(self.findings) == len(sheets)

    def layer(self, name, reach=12):
        """Within that many metres of the middle, where each pass has several views."""
        with rasterio.open(self.folder / f"{name}.tif") as file:
            return file.read(1, window=file.window(*(SITE.origin - reach), *(SITE.origin + reach)))

    def at(self, name, sheet):
        with rasterio.open(self.folder / f"{name}.tif") as file:
            return next(file.sample([tuple(SITE.origin + np.array([sheet.east, sheet.north]))]))[0]

    def starts(self):
        """Of each pass, in UTC and to the minute."""
        with (self.folder / "cameras.csv").open() as file:
            return [row["utc"][:16] for row in csv.DictReader(file) if row["frame"] == "1"]
