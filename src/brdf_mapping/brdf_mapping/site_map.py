"""From a placed survey to its map."""

import logging
import math
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from brdf_mapping.grid import Field, Grid
from brdf_mapping.reflectance.compression import compress
from brdf_mapping.reflectance.verdict import Verdict, judge, judge_as_the_paper
from brdf_mapping.sampling.gains import even_out, pass_offsets
from brdf_mapping.sampling.horizon import REACH
from brdf_mapping.sampling.mosaic import orthophoto, vertical_greys
from brdf_mapping.sampling.stack import stack_tile
from brdf_mapping.sampling.surface import sweep
from brdf_mapping.sampling.tiling import Layers, Tile, over_tiles
from brdf_mapping.sampling.view import View
from brdf_mapping.scene import Scene
from brdf_mapping.settings import MapSettings
from brdf_mapping.survey.frame import WORKING_SIDE
from camo_common.arrays import Array
from camo_common.errors import CamoError
from camo_common.parallel import map_lazily
from camo_common.progress import progress

PIXELS_PER_CELL = 2
MOST_CELLS = 12_000_000
COARSE_CELLS = 8
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SiteMap:
    scene: Scene
    grid: Grid
    orthophoto: Array  # BGRA
    height: Array
    samples: Array
    verdict: Verdict

    @property
    def seen(self) -> Array:
        return self.orthophoto[..., 3] > 0

    def area(self, cells: Array) -> float:
        return np.count_nonzero(cells) * self.grid.cell**2


def make_map(scene: Scene, settings: MapSettings, scratch: Path, executor: Executor) -> SiteMap:
    grid = _grid(scene, settings.cell_size)
    views = [View.of(p, sun, scene.terrain, grid.cell, scratch) for p, sun in zip(scene.poses, scene.suns, strict=True)]
    list(progress(map_lazily(executor, View.rectify, views), "Rectifying frames", len(views)))
    passes = {number: list(group) for number, group in groupby(views, lambda view: view.pose.frame.pass_number)}
    coarse = grid.coarser(COARSE_CELLS)
    evened = map_lazily(executor, partial(even_out, coarse=coarse, terrain=scene.terrain), passes.values())
    levels = list(progress(evened, "Evening out", len(passes)))
    offsets = dict(zip(passes, pass_offsets(levels, coarse, scene.camera_height / 5), strict=True))

    ground = scene.terrain.on(grid)
    height = ground + over_tiles(_rise, views, grid, ground, executor, "Measuring heights")["rise"]
    sun_heights = {number: float(np.mean([view.sun[2] for view in group])) for number, group in passes.items()}
    # A high sun leaves the least in shadow.
    main_pass = max(passes, key=lambda number: len(passes[number]) * sun_heights[number])
    if settings.method == "paper":
        layers = over_tiles(partial(_paper_layers, main_pass, offsets), views, grid, height, executor, "Sampling")
        sines = np.sqrt(1 - np.array(list(sun_heights.values())) ** 2)
        verdict = judge_as_the_paper(layers["greys"], layers["samples"] == len(passes), sines, settings.coefficients)
    else:
        layers = over_tiles(partial(_layers, main_pass, offsets), views, grid, height, executor, "Sampling")
        if "coefficients" not in layers:
            raise CamoError(f"no frame shows a whole cell of {grid.cell} m: give a smaller --cell-size")
        verdict = judge(layers["coefficients"], layers["covariance"], layers["precision"], grid.cell, settings)
    return SiteMap(scene, grid, layers["orthophoto"], height, layers["samples"], verdict)


def _grid(scene: Scene, cell: float) -> Grid:
    outlines = np.vstack([pose.outline(scene.terrain) for pose in scene.poses])
    finest = math.sqrt(np.ptp(outlines, axis=0).prod() / MOST_CELLS)
    if cell and cell < finest:
        raise CamoError(
            f"a map has at most {MOST_CELLS:,} cells: give this site a --cell-size of {finest * 1.05:.2g} or more"
        )
    lenses = [pose.frame.shot.lens for pose in scene.poses]
    focal = np.median([lens.focal[0] * min(1, WORKING_SIDE / max(lens.size)) for lens in lenses])
    natural = PIXELS_PER_CELL * np.median([pose.viewing_distance(scene.terrain) for pose in scene.poses]) / focal
    if not cell and natural < finest:
        log.warning(
            "The site is large, so cells are %.2g m and not %.2g m: map it in parts for finer ones", finest, natural
        )
    return Grid.around(outlines, cell or float(f"{max(natural, finest):.2g}"))


def _rise(tile: Tile) -> Layers:
    return {"rise": sweep(tile.views, tile.grid, tile.height)}


def _layers(main_pass: int, offsets: dict[int, Field], tile: Tile) -> Layers:
    local = _on_tile(offsets, tile)
    layers = {"orthophoto": orthophoto(tile.views, tile.grid, tile.height, main_pass, local)}
    if stack := stack_tile(tile.views, tile.grid, tile.wide_height):
        steepness = np.hypot(
            *np.gradient(cv2.GaussianBlur(tile.wide_height - tile.height.mean(), (0, 0), 1.5), tile.grid.cell)
        )
        slope = cv2.dilate(steepness, np.ones((5, 5), np.uint8))[REACH:-REACH, REACH:-REACH]
        layers |= vars(compress(stack, local, slope))
    return layers


def _paper_layers(main_pass: int, offsets: dict[int, Field], tile: Tile) -> Layers:
    greys = vertical_greys(tile.views, tile.grid, tile.height, list(offsets))
    picture = orthophoto(tile.views, tile.grid, tile.height, main_pass, _on_tile(offsets, tile))
    return {"orthophoto": picture, "greys": greys, "samples": np.isfinite(greys).sum(axis=2).astype(np.float32)}


def _on_tile(offsets: dict[int, Field], tile: Tile) -> dict[int, Array]:
    return {number: offset.on(tile.grid) for number, offset in offsets.items()}
