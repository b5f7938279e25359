"""Each finding as the frames show it: a crop from each pass, and its brightness against the ground around it."""

from collections import defaultdict
from concurrent.futures import Executor
from dataclasses import dataclass, field

import cv2
import numpy as np

from brdf_mapping.grid import Grid
from brdf_mapping.registration.pose import Pose
from brdf_mapping.sampling.brightness import log_light
from brdf_mapping.site_map import SiteMap
from camo_common.arrays import Array, Bgr
from camo_common.parallel import map_lazily
from camo_common.regions import Region
from camo_common.sun import degrees_between

SIDE = 112
MOST_VIEWS = 48
ROOM = 2.2  # times the finding's size


@dataclass
class CloseUp:
    crops: list[tuple[Pose, Bgr]] = field(default_factory=list)  # north up
    # A row a view: degrees between sun and camera; then the finding's brightness, and that of the ground beside
    # it, as shares of the ground a little farther off. Within one picture the exposure drops out.
    samples: list[tuple[float, float, float]] = field(default_factory=list)


@dataclass(frozen=True)
class _Patch:
    corners: Array  # east, north and up, clockwise from the north-west
    zones: Array  # 1 on the finding, 2 beside it, 3 farther off


def close_ups(site_map: SiteMap, regions: list[Region], executor: Executor) -> list[CloseUp]:
    scene, results = site_map.scene, [CloseUp() for _ in regions]
    patches: list[_Patch] = []
    wanted: dict[int, dict[int, bool]] = defaultdict(dict)  # by pose and region: whether its crop is shown
    for number, region in enumerate(regions):
        grid, patch = _patch(site_map, region)
        patches.append(patch)
        middle = patch.corners.mean(axis=0)
        seeing = [index for index in grid.reached_by(scene.outlines).tolist() if scene.poses[index].sees(middle)]
        by_distance = sorted(seeing, key=lambda index: -np.linalg.norm(scene.poses[index].position - middle))
        nearest = {scene.pass_numbers[index]: index for index in by_distance}.values()
        for index in [*seeing[:: len(seeing) // MOST_VIEWS + 1], *nearest]:
            wanted[index][number] = index in nearest
    work = ((scene.poses[index], [patches[number] for number in wanted[index]]) for index in sorted(wanted))
    for index, looks in zip(sorted(wanted), map_lazily(executor, _look, work), strict=True):
        pose = scene.poses[index]
        for (number, is_shown), (crop, shares) in zip(wanted[index].items(), looks, strict=True):
            towards = pose.position - patches[number].corners.mean(axis=0)
            if shares:
                phase = degrees_between(towards / np.linalg.norm(towards), scene.suns[index])
                results[number].samples.append((float(phase), *shares))
            if is_shown:
                results[number].crops.append((pose, crop))
    return results


def _patch(site_map: SiteMap, region: Region) -> tuple[Grid, _Patch]:
    left, top, width, height = region.box
    cells = ROOM * max(width, height) + 12
    first = np.array([left + (width - cells) / 2, top + (height - cells) / 2])
    west, north = map(float, site_map.grid.to_metres(*(first - 0.5)))
    grid = Grid(west, north, cells * site_map.grid.cell / SIDE, (SIDE, SIDE))
    level = np.nan_to_num(np.median(site_map.values("height", region)), nan=site_map.scene.terrain.on(grid).mean())
    corners = [west, north, level] + SIDE * grid.cell * np.array([[0, 0, 0], [1, 0, 0], [1, -1, 0], [0, -1, 0]])

    placing = np.column_stack([np.eye(2), [left, top] - first + 0.5]) * SIDE / cells - [0, 0, 0.5]
    inside = cv2.warpAffine(region.inside.astype(np.float32), placing, (SIDE, SIDE)) > 0.5
    away = cv2.distanceTransform((~inside).astype(np.uint8), cv2.DIST_L2, 3) / SIDE
    zones = np.select([inside, away < 0.04, away < 0.13, away < 0.27], [1, 0, 2, 3], 0).astype(np.uint8)
    return grid, _Patch(corners, zones)


def _look(work: tuple[Pose, list[_Patch]]) -> list[tuple[Bgr, tuple[float, float] | None]]:
    pose, patches = work
    picture, looks = cv2.cvtColor(pose.frame.picture(), cv2.COLOR_BGR2BGRA), []
    square = np.array([[0, 0], [SIDE, 0], [SIDE, SIDE], [0, SIDE]], np.float32) - 0.5
    for patch in patches:
        local = (patch.corners - pose.position) @ pose.rotation
        pixels = pose.pixels_of_rays(local[:, :2] / local[:, 2:], (picture.shape[1], picture.shape[0]))
        crop = cv2.warpPerspective(
            picture, cv2.getPerspectiveTransform(pixels.astype(np.float32), square), (SIDE, SIDE)
        )
        grey = cv2.cvtColor(crop, cv2.COLOR_BGRA2GRAY)
        zones = [patch.zones == zone for zone in (1, 2, 3)]
        is_whole = all(zone.any() and (crop[zone, 3] == 255).mean() > 0.95 for zone in zones)
        own, beside, farther = (log_light(np.median(grey[zone]) / 255) if is_whole else 0 for zone in zones)
        shares = float(np.exp(own - farther)), float(np.exp(beside - farther))
        looks.append((crop[..., :3], shares if is_whole else None))
    return looks
