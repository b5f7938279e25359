"""Holds `detectable.tif` to its promise: plants cloth into a finished map's samples, and searches them again.

Each object has the area that the map calls just detectable at its place, so nine in ten should be found. The samples
keep their noise, shadows and parallax. Only the object's reflectance is a model.
"""

from concurrent.futures import Executor
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from brdf_mapping.cell_values import CLEAR
from brdf_mapping.grid import Grid, Window, overlap, scaled, within
from brdf_mapping.reflectance.contrast import SearchedPass
from brdf_mapping.reflectance.judge import reported, search_site
from brdf_mapping.reflectance.layers import BAND_NAMES
from brdf_mapping.reflectance.patch import Patch
from brdf_mapping.sampling.illumination import hot_spot_shape
from brdf_mapping.sampling.samples import FrameSamples
from brdf_mapping.settings import MapSettings
from brdf_mapping.site_map import SiteMap
from camo_common.arrays import Array

LACKS = (0.8, 1.0)  # of the ground's hot spot there
MOST_OBLONG = 2.0
APART_M = 8.0  # so that one object is not another's surroundings; those of a later round may lie nearer
MOST_ROUNDS = 20
SUBCELLS = 4


@dataclass(frozen=True)
class Cloth:
    window: Window  # of the samples' grid
    cover: Array  # the share of each cell
    place: Array  # east, north and up
    lack: float  # as a share of the site's hot spot


@dataclass(frozen=True)
class Audit:
    planted: int
    found: int

    def __str__(self) -> str:
        if not self.planted:
            return "No ground is clear, so nothing was planted."
        share = self.found / self.planted
        return f"Of {self.planted} objects planted on clear ground, {share:.0%} were found; 90% is promised."


@dataclass(frozen=True)
class _PlantedSamples(FrameSamples):
    pass_hot_spot: float
    cloths: tuple[Cloth, ...]

    def read(self, window: Window) -> Array:
        brightness = super().read(window)
        for cloth in self.cloths:
            if part := overlap(cloth.window, window):
                cos_phase = np.dot(self.pose.seen_from(*cloth.place), self.sun)
                # It matches the ground from straight above, and keeps too much of that brightness from elsewhere.
                gain = cloth.lack * self.pass_hot_spot * (hot_spot_shape(self.sun[2]) - hot_spot_shape(cos_phase))
                brightness[within(part, window)] += cloth.cover[within(part, cloth.window)] * gain
        return brightness


def audit(site_map: SiteMap, passes: list[SearchedPass], settings: MapSettings, executor: Executor) -> Audit:
    """Plants `settings.audit` objects, in as many rounds as their room takes. The map is left as it was."""
    rng = np.random.default_rng(0)
    outcomes: list[bool] = []
    for _ in range(MOST_ROUNDS):
        if not (cloths := _scattered(site_map, settings.audit - len(outcomes), rng)):
            break
        planted = [_planted(one, cloths) for one in passes]
        patches = [patch for _, found, _ in search_site(site_map, planted, settings, executor) for patch in found]
        patches = reported(patches, site_map, settings)
        outcomes += [any(_lies_on(patch, cloth, site_map.factor) for patch in patches) for cloth in cloths]
    return Audit(len(outcomes), sum(outcomes))


def _planted(one: SearchedPass, cloths: list[Cloth]) -> SearchedPass:
    frames: list[FrameSamples] = []
    for frame in one.frames:
        seen = tuple(cloth for cloth in cloths if overlap(cloth.window, frame.window))
        frames.append(_PlantedSamples(**vars(frame), pass_hot_spot=one.hot_spot, cloths=seen))
    return replace(one, frames=frames)


def _scattered(site_map: SiteMap, count: int, rng: Generator) -> list[Cloth]:
    """Evenly over the clear ground."""
    cloths: list[Cloth] = []
    share = min(1, 4 * count * site_map.grid.cell**2 / max(site_map.clear_area(), 1))
    cells = np.vstack([_clear_cells(site_map, block, share, rng) for block in site_map.blocks])
    for row, column in rng.permutation(cells).tolist():
        east, north = site_map.grid.to_metres(column, row)
        if len(cloths) < count and all(np.hypot(*(one.place[:2] - (east, north))) >= APART_M for one in cloths):
            cell = (slice(row, row + 1), slice(column, column + 1))
            height, area = (site_map.rasters.read(name, cell).item() for name in ("height", "detectable"))
            ground = site_map.rasters.read("coefficients", cell)[0, 0, BAND_NAMES.index("hot spot around")].item()
            place = np.array([east, north, height])
            cloths.append(
                Cloth(*_rectangle(site_map.sample_grid, place, area, rng), place, ground * rng.uniform(*LACKS))
            )
    return cloths


def _clear_cells(site_map: SiteMap, block: Window, share: float, rng: Generator) -> Array:
    cells = np.argwhere(site_map.rasters.read("mask", block) == CLEAR)
    return cells[rng.random(len(cells)) < share] + [span.start for span in block]


def _rectangle(grid: Grid, place: Array, area: float, rng: Generator) -> tuple[Window, Array]:
    stretch = rng.uniform(1, MOST_OBLONG) ** 0.5
    corners = cv2.boxPoints(((0, 0), (area**0.5 * stretch, area**0.5 / stretch), rng.uniform(0, 180))) + place[:2]
    window = grid.window_around(corners)
    assert window  # its middle is on the map
    fine = grid.part(window).finer(SUBCELLS)
    inside = np.ones(fine.shape, np.float32)
    east, north = fine.centres()
    for (x, y), (next_x, next_y) in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        inside *= (next_x - x) * (north - y) >= (next_y - y) * (east - x)
    return window, cv2.resize(inside, grid.part(window).shape[::-1], interpolation=cv2.INTER_AREA)


def _lies_on(patch: Patch, cloth: Cloth, factor: int) -> bool:
    """Whether it covers 30 % of the cloth."""
    window = scaled(cloth.window, factor)
    if not (part := overlap(patch.region.window, window)):
        return False
    cover = cloth.cover.repeat(factor, axis=0).repeat(factor, axis=1)
    return bool(
        cover[within(part, window)][patch.region.inside[within(part, patch.region.window)]].sum() >= 0.3 * cover.sum()
    )
