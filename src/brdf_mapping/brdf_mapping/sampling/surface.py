"""The height of what stands on the ground, by a plane sweep: at the right height, all views show the same detail."""

from itertools import groupby

import cv2
import numpy as np

from brdf_mapping.grid import Grid
from brdf_mapping.sampling.view import View
from camo_common.arrays import Array

SWEPT_VIEWS = 24
WINDOW = 5
DETAIL_NOISE = 0.015  # of log brightness; ground with less detail agrees at any height
LOWEST, HIGHEST = -0.015, 0.16  # as shares of the camera's height
STEP_CELLS = 1.5
# The disagreement that a height must save, to be preferred to the bare ground.
GROUND_PREFERENCE = 0.04


def sweep(views: list[View], tile: Grid, ground: Array) -> Array:
    """Each cell's height above the bare ground."""
    east, north = tile.centres()
    camera_height = float(np.median([view.pose.position[2] for view in views]) - np.median(ground))
    step = STEP_CELLS * tile.cell
    rises = (
        np.arange(min(-1, round(LOWEST * camera_height / step)), max(2, round(HIGHEST * camera_height / step))) * step
    )

    scatter = np.zeros((len(rises), *tile.shape), np.float32)
    energy = np.zeros_like(scatter)
    for one_pass in _fullest_passes(views, tile):  # shadows agree only within a pass
        count, total, squares = np.zeros((3, *scatter.shape), np.float32)
        for view in one_pass:
            detail = view.layer("detail")
            low, high = (np.dstack(view.project(east, north, ground + float(rise))) for rise in rises[[0, -1]])
            camera = view.pose.position[2] - float(np.median(ground))
            # A pixel moves in step with the inverse of the distance.
            nearness = 1 / np.maximum(camera - rises, 0.2 * abs(camera) + 1e-3)
            for level, share in enumerate((nearness - nearness[0]) / (nearness[-1] - nearness[0] + 1e-12)):
                pixels = cv2.addWeighted(low, 1 - share, high, share, 0)
                values = cv2.remap(detail, pixels, None, cv2.INTER_LINEAR, borderValue=(np.nan,))
                count[level] += values == values
                cv2.patchNaNs(values, 0)
                cv2.accumulate(values, total[level])
                cv2.accumulateSquare(values, squares[level])
        scatter += squares - total * total / np.maximum(count, 1)
        energy += (squares / np.maximum(count, 1) + DETAIL_NOISE**2) * np.maximum(count - 1, 0)

    # 0 where the views agree, and about 1 where they are unrelated.
    cost = np.array([_pooled(s) / (_pooled(e) + 1e-9) for s, e in zip(scatter, energy, strict=True)])
    cost[energy == 0] = 1  # no two views to compare
    best = (
        cost + GROUND_PREFERENCE * np.minimum(np.abs(rises) / step / 2, 1)[:, None, None].astype(np.float32)
    ).argmin(axis=0)
    inner = best.clip(1, len(rises) - 2)
    below, middle, above = (np.take_along_axis(cost, inner[None] + shift, 0)[0] for shift in (-1, 0, 1))
    between = (below - above) / np.maximum(2 * (below + above - 2 * middle), 0.05)
    return cv2.medianBlur((rises[inner] + step * between.clip(-0.5, 0.5)).astype(np.float32), 5)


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
