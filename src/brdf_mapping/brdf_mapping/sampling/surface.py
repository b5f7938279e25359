"""The height of what stands on the ground, by a plane sweep: at the right height, all views show the same detail."""

from itertools import groupby

import cv2
import numpy as np

from brdf_mapping.grid import Grid
from brdf_mapping.sampling.tiling import Tile
from brdf_mapping.sampling.view import View
from camo_common.arrays import Array

SWEPT_VIEWS = 24
WINDOW = 5
DETAIL_NOISE = 0.007  # of log brightness; less detail than this tells no height
# Worse costs are all alike. A glossy sheet's outline disagrees even at its true height, and must not be pushed off it.
NO_MATCH = 0.7
LOWEST, HIGHEST = -0.03, 0.35  # as shares of the camera's height: ditches, and trees
SPIKE_M = 3.0  # what is narrower than this, and stands higher than this over its neighbours, is a mismatch
STEP_CELLS = 1.5
REFINING_STEPS = range(-3, 5)
# The disagreement that a height must save, to be preferred to the one that the sweep starts from.
START_PREFERENCE = 0.03


def rough_height(tile: Tile) -> Array:
    """Sweeps all heights, from the bare ground's. It is meant for coarse cells."""
    steps = _camera_height(tile) / (STEP_CELLS * tile.grid.cell) if tile.views else 0
    return _sweep(tile, range(min(-1, round(LOWEST * steps)), max(2, round(HIGHEST * steps))))


def without_spikes(height: Array, cell: float) -> Array:
    """Crop rows and mowing stripes also match at wrong heights, most readily where an object breaks their pattern."""
    side = 2 * round(SPIKE_M / cell / 2) + 1
    opened = cv2.morphologyEx(height, cv2.MORPH_OPEN, np.ones((side, side)))
    return np.where(height - opened > SPIKE_M, opened, height)


def refined_height(tile: Tile) -> Array:
    """Sweeps a few heights about the rough ones."""
    return _sweep(tile, REFINING_STEPS)


def _camera_height(tile: Tile) -> float:
    return float(np.median([view.pose.position[2] for view in tile.views]) - np.median(tile.height))


def _sweep(swept: Tile, steps: range) -> Array:
    views, tile, ground = swept.views, swept.grid, swept.height
    if len(views) < 2:
        return ground
    east, north = tile.centres()
    step = STEP_CELLS * tile.cell
    rises, level = np.array(steps) * step, float(np.median(ground))

    scatter = np.zeros((len(rises), *tile.shape), np.float32)
    energy = np.zeros_like(scatter)
    for one_pass in _fullest_passes(views, tile):  # shadows agree only within a pass
        count, total, squares = np.zeros((3, *scatter.shape), np.float32)
        for view in one_pass:
            detail = view.layer("detail")
            low, high = (np.dstack(view.project(east, north, ground + float(rise))) for rise in rises[[0, -1]])
            camera = view.pose.position[2] - level
            # A pixel moves in step with the inverse of the distance.
            nearness = 1 / np.maximum(camera - rises, 0.2 * abs(camera) + 1e-3)
            for index, share in enumerate((nearness - nearness[0]) / (nearness[-1] - nearness[0] + 1e-12)):
                pixels = cv2.addWeighted(low, 1 - share, high, share, 0)
                values = cv2.remap(detail, pixels, None, cv2.INTER_LINEAR, borderValue=(np.nan,))
                count[index] += values == values
                cv2.patchNaNs(values, 0)
                cv2.accumulate(values, total[index])
                cv2.accumulateSquare(values, squares[index])
        freedom = np.maximum(count - 1, 0)
        scatter += squares - total * total / np.maximum(count, 1) + DETAIL_NOISE**2 * freedom
        energy += (squares / np.maximum(count, 1) + DETAIL_NOISE**2) * freedom

    # 0 where the views agree, and about 1 where they are unrelated or blank.
    cost = np.array([(_pooled(s) + 1e-9) / (_pooled(e) + 1e-9) for s, e in zip(scatter, energy, strict=True)])
    np.minimum(cost, NO_MATCH, out=cost)
    cost[:, energy[steps.index(0)] == 0] = NO_MATCH  # at the rim, any other height would win for having views
    preference = START_PREFERENCE * np.log1p(np.abs(steps), dtype=np.float32)
    best = (cost + preference[:, None, None]).argmin(axis=0)
    inner = best.clip(1, len(rises) - 2)
    below, middle, above = (np.take_along_axis(cost, inner[None] + shift, 0)[0] for shift in (-1, 0, 1))
    between = (below - above) / np.maximum(2 * (below + above - 2 * middle), 0.05)
    return cv2.medianBlur((ground + rises[inner] + step * between.clip(-0.5, 0.5)).astype(np.float32), 5)


def _pooled(layer: Array) -> Array:
    return cv2.blur(layer, (WINDOW, WINDOW))


def _fullest_passes(views: list[View], tile: Grid) -> list[list[View]]:
    """Enough passes for `SWEPT_VIEWS` views of the tile, those that see the most of it first."""
    passes = [list(group) for _, group in groupby(views, lambda view: view.pose.frame.pass_number)]
    chosen: list[list[View]] = []
    for one_pass in sorted(passes, key=lambda group: -sum(_cells_seen(view, tile) for view in group)):
        if sum(map(len, chosen)) < SWEPT_VIEWS:
            chosen.append(one_pass[:: max(1, len(one_pass) // SWEPT_VIEWS)])
    return chosen


def _cells_seen(view: View, tile: Grid) -> int:
    window = tile.window_around(view.outline)
    return int(np.prod(tile.part(window).shape)) if window else 0
