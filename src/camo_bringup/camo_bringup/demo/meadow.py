"""A meadow that hides two tarps and a lizard-shaped decoy, all in the meadow's own colours."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from brdf_mapping.grid import Grid
from camo_common.arrays import Array

GRID = Grid(west=-18.0, north=15.0, cell=0.025, shape=(1200, 1440))
BLADES_PER_CELL = 1 / 43.2
GROUND, TARP, DECOY = 0, 1, 2
# East and north of the middle, length and width in metres, and heading in degrees.
TARPS = ((-4.5, 2.0, 2.2, 1.5, 25), (4.2, -2.4, 1.8, 1.4, 110))
DECOY_PLACE, DECOY_LENGTH = (0.8, 0.6), 4.6
SKYLIGHT = 0.3  # as a share of the sun's
# Blue, green and red, as shares of the light.
SOIL, DRY, GREEN = (0.10, 0.17, 0.23), (0.13, 0.27, 0.30), (0.04, 0.15, 0.08)


@dataclass(frozen=True)
class Meadow:
    """Layers on its grid."""

    grid: Grid
    albedo: Array
    material: Array
    relief: Array  # metres; it shades and casts shadows, but is too low for parallax
    elevation: Array | None = None  # metres of hills and tents, which have parallax too

    @classmethod
    def grown(cls, seed: int = 0, *, empty: bool = False, grid: Grid = GRID) -> "Meadow":
        rng = np.random.default_rng(seed)
        albedo, relief = _grass(rng, grid), 0.004 * _noise(rng, grid, 0.06)
        material = np.zeros(grid.shape, np.uint8)
        if not empty:
            for east, north, length, width, heading in TARPS:
                corners = cv2.boxPoints((_cell(grid, east, north), (length / grid.cell, width / grid.cell), heading))
                cv2.fillConvexPoly(material, corners.round().astype(np.int32), TARP)
            body = _lizard(grid) > 0
            material[body] = DECOY
            albedo[body] = _skin(rng, grid, albedo[body].mean(axis=0))[body]
            depth = cv2.distanceTransform(body.astype(np.uint8), cv2.DIST_L2, 5) * grid.cell
            relief += cv2.GaussianBlur(0.45 * np.sqrt(depth * (0.7 - depth).clip(0.35)), (0, 0), 1)
        return cls(grid, albedo, material, relief)

    def lit(self, sun: Array) -> Array:
        """What a matt surface would send back under that sun, and the sky."""
        surface = self.relief if self.elevation is None else self.relief + self.elevation
        southwards, eastwards = np.gradient(surface, self.grid.cell)
        facing = (sun[2] - sun[0] * eastwards + sun[1] * southwards) / np.sqrt(1 + eastwards**2 + southwards**2)
        blocked = np.zeros(self.grid.shape, bool)
        for rise in np.linspace(0.02, self.relief.max(), 6):
            shift = rise / sun[2] / self.grid.cell * np.array([-sun[0], sun[1]])
            towards_sun = cv2.warpAffine(self.relief, np.column_stack([np.eye(2), shift]), self.grid.shape[::-1])
            blocked |= towards_sun > self.relief + rise
        shade = cv2.GaussianBlur(blocked.astype(np.float32), (0, 0), 1.2)
        return self.albedo * (SKYLIGHT + facing.clip(0) * (1 - shade)).astype(np.float32)[..., None]


def reflectance(material: Array, sun: Array, towards_camera: Array) -> Array:
    """Grass hides its own shadows with the sun behind the camera. Sheet and paint have a sheen instead."""
    cos_phase = towards_camera @ sun
    hot_spot = 0.72 + 0.9 / (1 + np.tan(np.arccos(cos_phase.clip(-1, 1)) / 2) / 0.2)
    cos_half = (towards_camera[..., 2] + sun[2]) / np.sqrt(2 + 2 * cos_phase)
    return np.where(material == GROUND, hot_spot, 0.96 + 0.2 * cos_half**24)


def _cell(grid: Grid, east: float, north: float) -> tuple[float, float]:
    column, row = grid.to_cells(np.array(east), np.array(north))
    return float(column), float(row)


def _noise(rng: Generator, grid: Grid, metres: float) -> Array:
    """With blobs of about that size, and a standard deviation of one."""
    coarse = rng.standard_normal([round(length * grid.cell / metres) + 2 for length in grid.shape], np.float32)
    smooth = cv2.resize(coarse, grid.shape[::-1], interpolation=cv2.INTER_CUBIC)
    return smooth / smooth.std()


def _grass(rng: Generator, grid: Grid) -> Array:
    lushness = 0.5 * np.sum([_noise(rng, grid, size) for size in (4, 1.3, 0.4, 0.12)], axis=0)
    palette = np.transpose([SOIL, DRY, GREEN])
    albedo = np.dstack([np.interp(lushness, (-1.6, -0.4, 1.2), channel) for channel in palette]).astype(np.float32)
    albedo *= np.exp(0.1 * _noise(rng, grid, 0.2) + 0.14 * _noise(rng, grid, 0.05))[..., None]
    roots = rng.random((round(BLADES_PER_CELL * lushness.size), 2)) * grid.shape[::-1]
    blades = np.stack([roots, roots + rng.normal(0, 4, roots.shape)], axis=1).astype(np.int32)
    strokes = np.full(grid.shape, 128, np.uint8)
    for part, level in zip(np.array_split(blades, 4), (75, 100, 160, 190), strict=True):
        cv2.polylines(strokes, list(part), False, level, 1, cv2.LINE_AA)
    return albedo * (strokes / np.float32(128))[..., None]


def _skin(rng: Generator, grid: Grid, colour: Array) -> Array:
    blotches = np.tanh(3 * _noise(rng, grid, 0.16))
    return colour * (1 + 0.3 * blotches + 0.05 * _noise(rng, grid, 0.04))[..., None]


def _lizard(grid: Grid) -> Array:
    """Discs along a winding spine, and four bent legs with toes."""
    body, scale = np.zeros(grid.shape, np.uint8), DECOY_LENGTH / grid.cell
    along = np.linspace(0, 1, 300)
    spine = _cell(grid, *DECOY_PLACE) + scale * np.column_stack([0.4 - 0.85 * along, 0.2 * along * np.sin(7 * along)])
    radii = scale * np.interp(
        along, (0, 0.07, 0.13, 0.25, 0.38, 0.52, 1), (0.02, 0.05, 0.036, 0.066, 0.07, 0.04, 0.006)
    )
    for centre, radius in zip(spine.round().astype(int).tolist(), radii, strict=True):
        cv2.circle(body, centre, round(radius), 1, -1)
    for hip, forwards in ((spine[60], 1), (spine[140], -1)):
        for side in (-1, 1):
            knee = hip + scale * np.array([-0.03 * forwards, 0.11 * side])
            foot = knee + scale * np.array([0.07 * forwards, 0.04 * side])
            cv2.polylines(body, [np.array([hip, knee, foot], np.int32)], False, 1, round(0.032 * scale))
            for angle in np.linspace(-0.5, 1.6, 4):
                toe = foot + 0.04 * scale * np.array([np.cos(angle) * forwards, np.sin(angle) * side])
                cv2.polylines(body, [np.array([foot, toe], np.int32)], False, 1, 2)
    return body
