"""Places a frame detector's marks on the ground, and keeps what the other views of each spot bear out."""

import logging
from collections.abc import Callable
from concurrent.futures import Executor
from itertools import compress
from pathlib import Path

import cv2
import numpy as np

from brdf_mapping.cell_values import Coverage
from brdf_mapping.grid import Grid, Window
from brdf_mapping.registration.cameras import true_rays
from brdf_mapping.sampling.view import View
from brdf_mapping.scene import Scene
from brdf_mapping.site_map import SiteMap
from brdf_mapping.survey.frame import Frame
from brdf_mapping.survey.marks import Mark
from camo_common.arrays import Array
from camo_common.parallel import map_lazily
from camo_common.progress import progress
from camo_common.regions import Region, find_regions, paint_regions

Spotter = Callable[[Frame], list[Mark]]
VIEWS_OF_A_SPOT = 6
WORTH_A_LOOK = 0.25  # of a frame's ground must still lack views
FEWEST_VOTES = 3
FEWEST_CELLS = 12
LEAST_SHARE = 0.6  # of the views that were looked at
NAMED = 5
VIEWS_THAT_TELL_HEIGHT = 5
STANDING_FROM_M = 0.4
LONGER_THAN_A_CROWN = 1.7  # length over width
log = logging.getLogger(__name__)


def gather_marks(scene: Scene, spotter: Spotter | None, executor: Executor) -> dict[int, list[Mark]]:
    """By the number of each pose that was looked at: now by `spotter`, or else in flight."""
    if spotter:
        chosen = _few_views_of_each_spot(scene)
        found = map_lazily(executor, spotter, (scene.poses[index].frame for index in chosen))
        return dict(zip(chosen, progress(found, "Detecting", len(chosen)), strict=True))
    stored = {index: marks for index, pose in enumerate(scene.poses) if (marks := pose.frame.marks()) is not None}
    if not stored:
        log.warning("No frame was stored with detections, so only reflectance is judged: is camo_detector running?")
    return stored


def _few_views_of_each_spot(scene: Scene) -> list[int]:
    """Taken in a shuffled order, so that a spot's views come from several sides and several passes."""
    grid = Grid.around(scene.outlines.reshape(-1, 2), scene.camera_height / 10)
    views, chosen = np.zeros(grid.shape, np.uint8), []
    for index in np.random.default_rng(0).permutation(len(scene.poses)).tolist():
        if window := grid.window_around(scene.outlines[index]):
            corners = np.transpose(grid.part(window).to_cells(*scene.outlines[index].T)).round().astype(np.int32)
            covered = cv2.fillPoly(np.zeros_like(views[window]), [corners], 1)
            lacking = covered * (views[window] < VIEWS_OF_A_SPOT)
            if lacking.sum() >= WORTH_A_LOOK * covered.sum():
                views[window] += lacking
                chosen.append(index)
    return sorted(chosen)


def borne_out(site_map: SiteMap, marks: dict[int, list[Mark]], smallest_area: float) -> list[Region]:
    """It leaves the layer `votes`: the views that mark each cell, those that see it, and their confidences' sum."""
    for block in site_map.blocks:
        site_map.rasters.write("votes", block, _votes(site_map, marks, block))
    regions = site_map.regions(lambda window: find_regions(is_agreed(site_map.rasters.read("votes", window))))
    fewest_cells = max(FEWEST_CELLS, smallest_area / site_map.grid.cell**2)
    regions = [region for region in regions if region.area >= fewest_cells]
    is_shrub = np.array([_may_be_a_shrub(site_map, region) for region in regions], bool)
    if shrubs := sorted(compress(regions, is_shrub), key=lambda region: -region.area):
        places = "; ".join("{:.6f}, {:.6f}".format(*site_map.places(np.array(one.centre))) for one in shrubs[:NAMED])
        log.warning(
            "%d things that the detector marks may be shrubs, and are left out. The largest: %s", len(shrubs), places
        )
    return list(compress(regions, ~is_shrub))


def is_agreed(votes: Array) -> Array:
    marking, seeing = votes[..., 0], votes[..., 1]
    return (marking >= FEWEST_VOTES) & (marking >= LEAST_SHARE * seeing)


def _may_be_a_shrub(site_map: SiteMap, region: Region) -> bool:
    """From above, every view marks a shrub. What is known to lie low is none, nor what stands alone and is long."""
    reach = 2 + min(region.box[2:]) // 4
    window, own = site_map.grid.widened(region.window, reach)
    rise = site_map.rasters.read("height", window) - site_map.scene.terrain.on(site_map.grid.part(window))
    inside = paint_regions([Region(own[1].start, own[0].start, region.inside)], rise.shape)
    top = np.percentile(rise[inside > 0], 90)
    if top < max(STANDING_FROM_M, 3 * site_map.grid.cell):
        is_measured = site_map.values("votes", region)[:, 1] >= VIEWS_THAT_TELL_HEIGHT
        return bool(np.mean(is_measured | (site_map.values("coverage", region) == Coverage.JUDGED)) < 0.5)
    around = cv2.dilate(inside, np.ones((2 * reach + 1,) * 2, np.uint8)) > inside
    width, length = np.sqrt(np.linalg.eigvalsh(np.cov(np.nonzero(inside))).clip(0))
    return not (length >= LONGER_THAN_A_CROWN * width and np.mean(rise[around] < top / 2) >= 0.85)


def _votes(site_map: SiteMap, marks: dict[int, list[Mark]], block: Window) -> Array:
    scene, grid = site_map.scene, site_map.grid.part(block)
    height = site_map.rasters.read("height", block)
    votes = np.zeros((*grid.shape, 3), np.float32)
    for index in grid.reached_by(scene.outlines).tolist():
        if index in marks and (window := grid.window_around(scene.outlines[index])):
            view = View.of(scene.poses[index], scene.terrain, grid.cell, Path())
            pixels = view.project(*grid.part(window).centres(), height[window])
            votes[window] += cv2.remap(_ballot(view, marks[index]), *np.nan_to_num(pixels, nan=-9), cv2.INTER_NEAREST)
    return votes


def _ballot(view: View, marks: list[Mark]) -> Array:
    """What each of the view's pixels adds to the votes."""
    ballot = np.zeros((2 * view.reach[1] + 1, 2 * view.reach[0] + 1, 3), np.float32)
    lens = view.pose.frame.shot.lens

    def paint(rays: Array, vote: tuple[float, float, float]) -> None:
        cv2.fillPoly(ballot, [(rays * view.focal + view.reach).round().astype(np.int32)], vote)

    paint(view.pose.border, (0, 1, 0))
    for mark in marks:
        rays = true_rays(lens.rays(np.multiply(mark.outline, lens.size) - 0.5), view.pose.correction)
        paint(rays, (1, 1, mark.confidence))
    return ballot
