"""From a placed survey to the layers of its map, block by block."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from brdf_mapping.cell_values import CLEAR, FINDING_CLUSTER, FOUND, NOT_JUDGED, Coverage
from brdf_mapping.grid import Grid, Window
from brdf_mapping.rasters import Rasters
from brdf_mapping.reflectance.methods import DefaultMethod, Method, PaperMethod
from brdf_mapping.sampling.block import sample_block
from brdf_mapping.sampling.horizon import REACH
from brdf_mapping.sampling.tiling import MARGIN, TILE_SIDE
from brdf_mapping.scene import Scene
from brdf_mapping.settings import MapSettings
from brdf_mapping.survey.frame import WORKING_SIDE
from camo_common.arrays import Array
from camo_common.errors import CamoError
from camo_common.progress import progress
from camo_common.regions import Region, find_regions, joined, paint_regions

PIXELS_PER_CELL = 2
DEGREE_DIGITS = 8  # a millimetre
BLOCK_SIDE = 1200
OUTLINE_MARGIN = 100  # cells of the next blocks that an outline is drawn with
MOST_CELLS_FINER_THAN_PIXELS = 12_000_000


@dataclass(frozen=True)
class SiteMap:
    scene: Scene
    grid: Grid
    blocks: list[Window]  # those that a frame reaches
    method: Method
    rasters: Rasters

    def regions(self, outline: Callable[[Window], list[Region]]) -> list[Region]:
        """Of the whole site, from a function that outlines those of a window."""
        inner: list[Region] = []
        at_seams: list[Region] = []
        for block in self.blocks:
            wide, own = self.grid.widened(block, OUTLINE_MARGIN)
            mask = paint_regions(outline(wide), self.grid.part(wide).shape)[own]
            for region in find_regions(mask):
                is_cut = any(s.start == 0 or s.stop == end for s, end in zip(region.window, mask.shape, strict=True))
                (at_seams if is_cut else inner).append(region.moved(block[1].start, block[0].start))
        return inner + joined(at_seams)

    def values(self, name: str, region: Region) -> Array:
        return self.rasters.read(name, region.window)[region.inside]

    def places(self, cells: Array) -> Array:
        """From column and row to latitude and longitude."""
        metres = np.stack(self.grid.to_metres(cells[..., 0], cells[..., 1]), axis=-1)
        return self.scene.site.to_places(metres).round(DEGREE_DIGITS)

    def mark_found(self, region: Region) -> None:
        for name, value in (("mask", FOUND), ("clusters", FINDING_CLUSTER)):
            layer = self.rasters.read(name, region.window)
            layer[region.inside] = value
            self.rasters.write(name, region.window, layer)

    def areas(self) -> dict[Coverage, float]:
        """In square metres."""
        cells = sum(np.bincount(self.rasters.read("coverage", b).ravel(), minlength=len(Coverage)) for b in self.blocks)
        return dict(zip(Coverage, np.multiply(cells, self.grid.cell**2).tolist(), strict=True))

    def export(self, folder: Path) -> None:
        for name, bands in {
            "mask": ["found"],
            "score": ["score"],
            "coefficients": self.method.band_names,
            "clusters": ["kind"],
            "coverage": ["coverage"],
            "height": ["height"],
            "orthophoto": ["red", "green", "blue", "alpha"],
        }.items():
            self.rasters.export(name, bands, folder)


@contextmanager
def site_map_of(scene: Scene, settings: MapSettings, scratch: Path, executor: Executor) -> Iterator[SiteMap]:
    """Scored, but with nothing marked as found yet."""
    grid = _grid(scene, settings.cell_size)
    blocks = [block for block in grid.tiles(BLOCK_SIDE) if len(grid.part(block).reached_by(scene.outlines))]
    is_paper = settings.method == "paper"
    method = PaperMethod(settings, scene, len(blocks)) if is_paper else DefaultMethod(settings, grid.cell)
    with Rasters(scratch, grid, scene.site) as rasters:
        site_map = SiteMap(scene, grid, blocks, method, rasters)
        measured = [
            block
            for block in (progress(blocks, "Blocks") if blocks[1:] else blocks)
            if _measure(site_map, block, scratch, executor)
        ]
        if not measured:
            raise CamoError(f"no frame shows a whole cell of {grid.cell} m: give a smaller --cell-size")
        has_learnt = method.conclude()
        for block in measured:
            for tile in grid.tiles(3 * TILE_SIDE, block):
                _score(site_map, tile, has_learnt)
        yield site_map


def _grid(scene: Scene, cell: float) -> Grid:
    outlines = scene.outlines.reshape(-1, 2)
    lenses = [pose.frame.shot.lens for pose in scene.poses]
    focal = np.median([lens.focal[0] * min(1, WORKING_SIDE / max(lens.size)) for lens in lenses])
    pixel = float(np.median([pose.viewing_distance(scene.terrain) for pose in scene.poses]) / focal)
    finest = min(pixel, math.sqrt(np.ptp(outlines, axis=0).prod() / MOST_CELLS_FINER_THAN_PIXELS))
    if 0 < cell < finest:
        raise CamoError(f"a pixel spans {pixel:.2g} m here: give a --cell-size of {finest * 1.05:.2g} or more")
    return Grid.around(outlines, cell or float(f"{PIXELS_PER_CELL * pixel:.2g}"))


def _measure(site_map: SiteMap, block: Window, scratch: Path, executor: Executor) -> bool:
    """Whether any frame shows a cell of the block."""
    wide, own = site_map.grid.widened(block, REACH + MARGIN)
    sampled = sample_block(site_map.scene, site_map.grid.part(wide), site_map.method.measure, scratch, executor)
    if "coefficients" not in sampled:
        return False
    layers = {name: layer[own] for name, layer in sampled.items()}
    seen = layers["orthophoto"][..., 3] > 0
    layers["orthophoto"] = layers["orthophoto"][..., [2, 1, 0, 3]]
    layers["height"][~seen] = np.nan
    coverage = layers["coverage"]
    coverage[seen & (coverage == Coverage.UNSEEN)], coverage[~seen] = Coverage.FEW_VIEWS, Coverage.UNSEEN
    site_map.method.learn_from(layers)
    for name, layer in layers.items():
        site_map.rasters.write(name, block, layer)
    return True


def _score(site_map: SiteMap, window: Window, has_learnt: bool) -> None:
    rasters, method = site_map.rasters, site_map.method
    layers, coverage = (
        {name: rasters.read(name, window) for name in method.kept_layers},
        rasters.read("coverage", window),
    )
    if not has_learnt:
        coverage[coverage == Coverage.JUDGED] = Coverage.FEW_VIEWS
    judged = coverage == Coverage.JUDGED
    score, kinds = np.full(judged.shape, np.nan, np.float32), np.zeros(judged.shape, np.uint8)
    if judged.any():
        score[judged], kinds[judged] = method.score({name: layer[judged] for name, layer in layers.items()})
    layers["coefficients"][~judged] = np.nan
    mask = np.where(judged, CLEAR, NOT_JUDGED).astype(np.uint8)
    for name, layer in {"score": score, "clusters": kinds, "mask": mask, "coverage": coverage}.items():
        rasters.write(name, window, layer)
    rasters.write("coefficients", window, layers["coefficients"])
