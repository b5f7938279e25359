"""The samples of each cell of one tile: brightness, with the directions of the sun and of the camera."""

from dataclasses import dataclass

import numpy as np

from brdf_mapping.grid import Grid
from brdf_mapping.sampling.horizon import REACH, Horizon
from brdf_mapping.sampling.view import View, sample
from camo_common.arrays import Array

LOWEST_VIEW = 0.35  # the cosine of the zenith angle


@dataclass(frozen=True)
class Layer:
    """What one frame saw of the tile. Arrays are by row and column."""

    view: View
    brightness: Array  # a log; NaN where it is unseen, hidden or clipped
    detail: Array
    towards_camera: Array  # unit vectors, with east, north and up first
    sunlit: Array  # as far as the heights tell


def stack_tile(views: list[View], tile: Grid, height: Array) -> list[Layer]:
    """`height` has a margin of `REACH` cells around the tile."""
    horizon = Horizon(height, tile.cell)
    place = (*tile.centres(), height[REACH:-REACH, REACH:-REACH])
    layers = []
    for view in views:
        pixels = view.project(*place)
        brightness = sample(view.layer("brightness"), *pixels)
        if np.isnan(brightness).all():
            continue
        towards = np.array(
            np.broadcast_arrays(*(c - p for c, p in zip(view.pose.position.tolist(), place, strict=True)))
        )
        towards /= np.sqrt(np.einsum("i...,i...", towards, towards))
        brightness[horizon.hides(*towards) | (towards[2] < LOWEST_VIEW)] = np.nan
        layers.append(Layer(view, brightness, sample(view.layer("detail"), *pixels), towards, horizon.lit_by(view.sun)))
    return layers
