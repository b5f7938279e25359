"""A drone's passes over the meadow, and what its camera sees."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cache

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from brdf_mapping.grid import Field
from brdf_mapping.site import Site
from camo_bringup.demo.meadow import Meadow, reflectance
from camo_common.arrays import Array, Bgr
from camo_common.attitude import mount_attitude
from camo_common.lens import Lens

SITE = Site((46.2, 9.0))  # on its UTM zone's meridian, where the grid's north is true north
GROUND_HEIGHT, ALTITUDE = 420.0, 12.0
STARTS = tuple(datetime(2026, 6, 18, hour, 30, tzinfo=timezone.utc) for hour in (7, 11, 14))
LENS = Lens.guessed((640, 480), 70)
FRAME_NS = 10**9
# East, north and heading, along three lines.
WAYPOINTS = [(east, north * way, way) for east, way in ((-5, 1), (0, -1), (5, 1)) for north in (-5, -2.5, 0, 2.5, 5)]


@dataclass(frozen=True)
class Exposure:
    time_ns: int
    position: Array  # metres east, north and up from the meadow's middle
    body: Rotation  # from forward, left and up
    picture: Bgr
    material: Array  # the truth of each pixel


def fly(
    meadow: Meadow, start: datetime, pitch: float = -90, waypoints: Sequence[tuple[float, ...]] = WAYPOINTS
) -> Iterator[Exposure]:
    """One pass, with a camera mounted at that pitch."""
    start_ns = round(start.timestamp()) * 10**9
    rng = np.random.default_rng(abs(start_ns))
    sun = SITE.suns(np.array([start_ns]))[0]
    light = meadow.lit(sun)
    for number, (east, north, way) in enumerate(waypoints):
        lead = way * ALTITUDE * np.tan(np.radians(90 + pitch))  # so that it looks at the waypoint
        position = np.array([east, north - lead, ALTITUDE]) + rng.normal(0, 0.15, 3)
        body = Rotation.from_euler("ZYX", np.array([90 * way, 0, 0]) + rng.normal(0, 2, 3), degrees=True)
        picture, material = photograph(meadow, light, sun, position, body * mount_attitude(0, pitch, 0))
        yield Exposure(start_ns + number * FRAME_NS, position, body, picture, material)


def photograph(meadow: Meadow, light: Array, sun: Array, position: Array, attitude: Rotation) -> tuple[Bgr, Array]:
    """The picture, auto-exposed, and the material in each pixel."""
    rays = _rays() @ attitude.as_matrix().T.astype(np.float32)
    reach = np.float32(-position[2]) / rays[..., 2]
    east, north = (position[axis] + reach * rays[..., axis] for axis in (0, 1))
    material = Field(meadow.grid, meadow.material).at(east, north)
    radiance = Field(meadow.grid, light).at(east, north)
    radiance *= (reflectance(material, sun.astype(np.float32), -rays) * _rays()[..., 2] ** 0.5)[..., None]
    return cv2.convertScaleAbs(cv2.pow(radiance * (0.17 / radiance.mean()), 1 / 2.2), alpha=255), material


@cache
def _rays() -> Array:
    columns, rows = np.meshgrid(*map(np.arange, LENS.size))
    rays = np.dstack([columns, rows, np.ones_like(rows)]) @ np.linalg.inv(LENS.matrix).T
    return (rays / np.linalg.norm(rays, axis=2, keepdims=True)).astype(np.float32)
