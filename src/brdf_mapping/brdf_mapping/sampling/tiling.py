"""Runs a function of one tile over a block of the site."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from brdf_mapping.grid import Grid
from brdf_mapping.sampling.view import View
from camo_common.arrays import Array
from camo_common.parallel import map_lazily
from camo_common.progress import progress

TILE_SIDE = 144
MARGIN = 5  # cells that a tile's filters reach beyond it
MOST_VIEWS = 240  # of a tile; more add memory and little else


@dataclass(frozen=True)
class Tile:
    grid: Grid  # with its margin
    views: list[View]
    height: Array


def over_tiles(
    work: Callable[[Tile], Array], views: list[View], grid: Grid, height: Array, executor: Executor, label: str
) -> Array:
    """Joins the tiles' results, which are by row and column first."""
    outlines = np.array([view.outline for view in views])
    padded = np.pad(height, MARGIN, "edge")
    windows = list(grid.tiles(TILE_SIDE))

    def tiles() -> Iterator[Tile]:
        for rows, columns in windows:
            part = grid.part((rows, columns), MARGIN)
            near = part.reached_by(outlines)
            near = near[np.linspace(0, len(near) - 1, min(len(near), MOST_VIEWS)).astype(int)]
            own = padded[rows.start : rows.stop + 2 * MARGIN, columns.start : columns.stop + 2 * MARGIN]
            yield Tile(part, [views[index] for index in near], own)

    results = progress(map_lazily(executor, work, tiles()), label, len(windows))
    for number, (window, result) in enumerate(zip(windows, results, strict=True)):
        if not number:
            joined = np.empty(grid.shape + result.shape[2:], result.dtype)
        joined[window] = result[MARGIN:-MARGIN, MARGIN:-MARGIN]
    return joined
