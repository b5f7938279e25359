"""Runs a function of one tile over a block of the site."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from brdf_mapping.grid import Grid, Window
from brdf_mapping.sampling.horizon import REACH
from brdf_mapping.sampling.view import View
from camo_common.arrays import Array
from camo_common.parallel import map_lazily
from camo_common.progress import progress

TILE_SIDE = 144
MARGIN = 5  # cells that a tile's filters reach beyond it
MOST_VIEWS = 240  # of a tile; more add memory and little else

Layers = dict[str, Array]


@dataclass(frozen=True)
class Tile:
    grid: Grid  # with its margin
    views: list[View]
    wide_height: Array  # with a further margin of `REACH`

    @property
    def height(self) -> Array:
        return self.wide_height[REACH:-REACH, REACH:-REACH]


def over_tiles(
    work: Callable[[Tile], Layers], views: list[View], grid: Grid, height: Array, executor: Executor, label: str
) -> Layers:
    """Joins the tiles' layers, which are zero where no view reaches."""
    outlines = np.array([view.outline for view in views])
    padding = MARGIN + REACH
    padded = np.pad(height, padding, "edge")
    windows = list(grid.tiles(TILE_SIDE))

    def tiles() -> Iterator[Tile]:
        for rows, columns in windows:
            part = grid.part((rows, columns), MARGIN)
            near = part.reached_by(outlines)
            near = near[np.linspace(0, len(near) - 1, min(len(near), MOST_VIEWS)).astype(int)]
            wide = padded[rows.start : rows.stop + 2 * padding, columns.start : columns.stop + 2 * padding]
            yield Tile(part, [views[index] for index in near], wide)

    joined: Layers = {}
    results = progress(map_lazily(executor, partial(_if_seen, work), tiles()), label, len(windows))
    for window, layers in zip(windows, results, strict=True):
        _place(joined, layers, window, grid)
    return joined


def _if_seen(work: Callable[[Tile], Layers], tile: Tile) -> Layers:
    return work(tile) if tile.views else {}


def _place(joined: Layers, layers: Layers, window: Window, grid: Grid) -> None:
    for name, layer in layers.items():
        if name not in joined:
            joined[name] = np.zeros(grid.shape + layer.shape[2:], layer.dtype)
        joined[name][window] = layer[MARGIN:-MARGIN, MARGIN:-MARGIN]
