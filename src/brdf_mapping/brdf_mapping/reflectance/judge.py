"""Judges a whole site, block by block: its samples in; out, its patches, and its layers on disk."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from brdf_mapping.cell_values import CLEAR, NOT_JUDGED, Coverage
from brdf_mapping.grid import Window, overlap, parts_within, scaled, whole, within
from brdf_mapping.reflectance.contrast import SearchedPass
from brdf_mapping.reflectance.layers import BAND_NAMES, BlockLayers
from brdf_mapping.reflectance.passes import repeated_shares
from brdf_mapping.reflectance.patch import Patch, merged
from brdf_mapping.reflectance.pyramid import ALIGNMENT, aligned
from brdf_mapping.reflectance.search import Search, search_block
from brdf_mapping.reflectance.surface import Surface
from brdf_mapping.settings import MapSettings
from brdf_mapping.site_map import SiteMap
from camo_common.parallel import map_lazily
from camo_common.progress import progress

BLOCK_SIDE = 448  # of the samples' cells
MARGIN = 3 * ALIGNMENT  # the coarsest scale's surroundings


@dataclass(frozen=True)
class Judgement:
    patches: list[Patch]
    threshold: float
    band_names: tuple[str, ...]  # of the layer `coefficients`
    clear_area: float | None  # square metres from which clear ground is promised to be so; None for no promise


def judge_site(site_map: SiteMap, passes: list[SearchedPass], settings: MapSettings, executor: Executor) -> Judgement:
    """It writes every layer but the heights and the orthophoto, with nothing marked as found yet."""
    patches = []
    for block, found, layers in search_site(site_map, passes, settings, executor):
        patches += found
        _write(site_map, block, layers, settings.smallest_area)
    return Judgement(reported(patches, site_map, settings), settings.threshold, BAND_NAMES, settings.promised_area)


def search_site(
    site_map: SiteMap, passes: list[SearchedPass], settings: MapSettings, executor: Executor
) -> Iterator[tuple[Window, list[Patch], BlockLayers]]:
    grid = site_map.sample_grid
    blocks = [block for block in grid.tiles(BLOCK_SIDE) if len(grid.part(block).reached_by(site_map.scene.outlines))]
    if not passes:
        yield from ((block, [], BlockLayers.without_sunshine(grid.part(block).shape)) for block in blocks)
        return
    repeats = repeated_shares(passes, site_map.scene.camera_height)
    search = Search(settings.threshold, settings.promised_area, site_map.factor, repeats)
    surfaces = ((_surface(site_map, block), block) for block in blocks)
    work = (([_over(one, surface.window) for one in passes], surface, block) for surface, block in surfaces)
    results = progress(map_lazily(executor, partial(search_block, search), work), "Searching", len(blocks))
    for block, (patches, layers) in zip(blocks, results, strict=True):
        yield block, patches, layers


def reported(patches: list[Patch], site_map: SiteMap, settings: MapSettings) -> list[Patch]:
    """Each object once, within the map."""
    inside = [
        replace(one, region=part) for one in patches for part in parts_within([one.region], whole(site_map.grid.shape))
    ]
    return [one for one in merged(inside) if one.region.area * site_map.grid.cell**2 >= settings.smallest_area]


def _over(one: SearchedPass, window: Window) -> SearchedPass:
    """With only the frames that reach the window."""
    near = [index for index, frame in enumerate(one.frames) if overlap(frame.window, window)]
    return replace(one, frames=[one.frames[i] for i in near], weights=[one.weights[i] for i in near])


def _surface(site_map: SiteMap, block: Window) -> Surface:
    mapped = site_map.sample_grid.widened(block, MARGIN)[0]
    window = aligned(mapped)
    grid, size = site_map.sample_grid.part(window), site_map.sample_grid.part(mapped).shape[::-1]
    bare = site_map.scene.terrain.on(grid)
    height, colour = bare.copy(), np.zeros((*grid.shape, 4), np.uint8)
    for name, layer in (("height", height), ("orthophoto", colour)):
        fine = site_map.rasters.read(name, scaled(mapped, site_map.factor))
        layer[within(mapped, window)] = cv2.resize(fine, size, interpolation=cv2.INTER_AREA)
    return Surface(window, grid, np.where(np.isnan(height), bare, height), bare, colour)


def _write(site_map: SiteMap, block: Window, layers: BlockLayers, smallest_area: float) -> None:
    factor, window = site_map.factor, scaled(block, site_map.factor)
    unseen = site_map.rasters.read("orthophoto", window)[..., 3] == 0
    for name, layer, nothing in (
        ("score", layers.score, np.nan),
        ("detectable", np.maximum(layers.detectable, smallest_area), np.nan),  # a smaller one is not reported
        ("coefficients", layers.coefficients, np.nan),
        ("coverage", layers.coverage, Coverage.UNSEEN),
        ("clusters", layers.kinds, 0),
        ("mask", np.where(layers.coverage == Coverage.JUDGED, CLEAR, NOT_JUDGED).astype(np.uint8), NOT_JUDGED),
    ):
        fine = layer.repeat(factor, axis=0).repeat(factor, axis=1)
        fine[unseen] = nothing
        site_map.rasters.write(name, window, fine)
