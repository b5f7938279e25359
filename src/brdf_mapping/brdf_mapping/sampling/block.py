"""One block of the site, from frames to layers. Only its own frames are held, in memory and on disk."""

import tempfile
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from brdf_mapping.grid import Field, Grid
from brdf_mapping.sampling.gains import even_out, pass_offsets
from brdf_mapping.sampling.mosaic import orthophoto
from brdf_mapping.sampling.surface import sweep
from brdf_mapping.sampling.tiling import Layers, Tile, over_tiles
from brdf_mapping.sampling.view import View
from brdf_mapping.scene import Scene
from camo_common.arrays import Array
from camo_common.parallel import map_lazily
from camo_common.progress import progress

COARSE_CELLS = 8
# Takes a tile, and by pass number how much brighter that pass is there than the others.
Measure = Callable[[Tile, dict[int, Array]], Layers]


def sample_block(scene: Scene, block: Grid, measure: Measure, scratch: Path, executor: Executor) -> Layers:
    """`orthophoto` (BGRA), `height`, and whatever `measure` gives for the tiles."""
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        near = block.reached_by(scene.outlines)
        views = [View.of(scene.poses[i], scene.suns[i], scene.terrain, block.cell, Path(folder)) for i in near]
        list(progress(map_lazily(executor, View.rectify, views), "Rectifying frames", len(views)))
        passes = {number: list(group) for number, group in groupby(views, lambda view: view.pose.frame.pass_number)}
        coarse = Grid.around(scene.outlines[near].reshape(-1, 2), COARSE_CELLS * block.cell)
        evened = map_lazily(executor, partial(even_out, coarse=coarse, terrain=scene.terrain), passes.values())
        levels = list(progress(evened, "Evening out", len(passes)))
        offsets = dict(zip(passes, pass_offsets(levels, coarse, scene.camera_height / 5), strict=True))

        ground = scene.terrain.on(block)
        height = ground + over_tiles(_rise, views, block, ground, executor, "Measuring heights").get("rise", 0)
        # A high sun leaves the least in shadow.
        main_pass = int(np.bincount(scene.pass_numbers, scene.suns[:, 2]).argmax())
        layers = over_tiles(partial(_layers, measure, main_pass, offsets), views, block, height, executor, "Sampling")
    return layers | {"height": height}


def _rise(tile: Tile) -> Layers:
    return {"rise": sweep(tile.views, tile.grid, tile.height)}


def _layers(measure: Measure, main_pass: int, offsets: dict[int, Field], tile: Tile) -> Layers:
    local = {number: offset.on(tile.grid) for number, offset in offsets.items()}
    return {"orthophoto": orthophoto(tile.views, tile.grid, tile.height, main_pass, local)} | measure(tile, local)
