"""A site's map: its grids, its layers on disk, and the step that fills it with heights, colours and samples."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from brdf_mapping.cell_values import CLEAR, FINDING_CLUSTER, FOUND, Coverage
from brdf_mapping.grid import Grid, Window, scaled
from brdf_mapping.rasters import Rasters
from brdf_mapping.sampling.block import Block, empty_samples, measured_block
from brdf_mapping.sampling.samples import FrameSamples
from brdf_mapping.scene import Scene
from brdf_mapping.settings import MapSettings
from brdf_mapping.survey.frame import WORKING_SIDE
from camo_common.arrays import Array
from camo_common.errors import CamoError
from camo_common.progress import progress
from camo_common.regions import Region, find_regions, joined, paint_regions

PIXELS_PER_CELL = 2
SAMPLE_CELL_M = (
    0.23  # about half the smallest thing searched for; a sample is the mean of up to this many cells a side:
)
LARGEST_FACTOR = 8
DEGREE_DIGITS = 8  # a millimetre
BLOCK_SIDE = 1200
OUTLINE_MARGIN = 100  # cells of the next blocks that an outline is drawn with
MOST_CELLS_FINER_THAN_PIXELS = 12_000_000


@dataclass(frozen=True)
class SiteMap:
    scene: Scene
    grid: Grid
    sample_grid: Grid  # over the same ground
    factor: int  # the map's cells along the side of one of the samples'
    blocks: list[Window]  # those that a frame reaches
    rasters: Rasters
    samples: list[FrameSamples]  # by pose; none for the paper's method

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
        for name, value in (("mask", FOUND), ("clusters", FINDING_CLUSTER), ("coverage", Coverage.JUDGED)):
            layer = self.rasters.read(name, region.window)
            layer[region.inside] = value
            self.rasters.write(name, region.window, layer)

    def areas(self) -> dict[Coverage, float]:
        """In square metres."""
        cells = sum(np.bincount(self.rasters.read("coverage", b).ravel(), minlength=len(Coverage)) for b in self.blocks)
        return dict(zip(Coverage, np.multiply(cells, self.grid.cell**2).tolist(), strict=True))

    def clear_area(self) -> float:
        return float(
            sum(np.sum(self.rasters.read("mask", block) == CLEAR) for block in self.blocks) * self.grid.cell**2
        )

    def export(self, folder: Path, coefficient_names: Sequence[str]) -> None:
        for name, bands in {
            "mask": ["found"],
            "score": ["score"],
            "detectable": ["smallest detectable area in m2"],
            "coefficients": coefficient_names,
            "clusters": ["kind"],
            "coverage": ["coverage"],
            "height": ["height"],
            "orthophoto": ["red", "green", "blue", "alpha"],
        }.items():
            self.rasters.export(name, bands, folder)


@contextmanager
def sampled_site(scene: Scene, settings: MapSettings, scratch: Path, executor: Executor) -> Iterator[SiteMap]:
    """With the layers `height` and `orthophoto`; and the samples, or for the paper's method the layer `greys`."""
    cell = _cell_size(scene, settings.cell_size)
    factor = min(max(round(SAMPLE_CELL_M / cell), 1), LARGEST_FACTOR)
    coarse = Grid.around(scene.outlines.reshape(-1, 2), factor * cell)
    windows = [one for one in coarse.tiles(BLOCK_SIDE // factor) if len(coarse.part(one).reached_by(scene.outlines))]
    samples = [] if settings.method == "paper" else empty_samples(scene, coarse, scratch)
    grid = coarse.finer(factor)
    with Rasters(scratch, grid, scene.site) as rasters:
        is_seen = False
        for window in progress(windows, "Blocks") if windows[1:] else windows:
            with measured_block(scene, coarse, factor, window, scratch, executor, with_greys=not samples) as block:
                is_seen |= _store(block, rasters, samples)
        if not is_seen:
            raise CamoError(f"no frame shows a whole cell of {cell} m: give a smaller --cell-size")
        yield SiteMap(scene, grid, coarse, factor, [scaled(window, factor) for window in windows], rasters, samples)


def _cell_size(scene: Scene, cell: float) -> float:
    outlines = scene.outlines.reshape(-1, 2)
    lenses = [pose.frame.shot.lens for pose in scene.poses]
    focal = np.median([lens.focal[0] * min(1, WORKING_SIDE / max(lens.size)) for lens in lenses])
    pixel = float(np.median([pose.viewing_distance(scene.terrain) for pose in scene.poses]) / focal)
    finest = min(pixel, math.sqrt(np.ptp(outlines, axis=0).prod() / MOST_CELLS_FINER_THAN_PIXELS))
    if 0 < cell < finest:
        raise CamoError(f"a pixel spans {pixel:.2g} m here: give a --cell-size of {finest * 1.05:.2g} or more")
    return cell or float(f"{PIXELS_PER_CELL * pixel:.2g}")


def _store(block: Block, rasters: Rasters, samples: list[FrameSamples]) -> bool:
    """Whether any frame shows a cell of the block."""
    window, orthophoto = scaled(block.window, block.factor), block.orthophoto()
    seen = orthophoto[..., 3] > 0
    rasters.write("orthophoto", window, orthophoto[..., [2, 1, 0, 3]])
    rasters.write("height", window, np.where(seen, block.height, np.float32(np.nan)))
    if samples:
        block.sample_into(samples)
    else:
        rasters.write("greys", window, block.vertical_greys())
    return bool(seen.any())
