"""A drone's passes over the meadow, and what its camera sees."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cache

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from brdf_mapping.grid import Field
from brdf_mapping.site import Site
from camo_bringup.demo.meadow import SKYLIGHT, Meadow, reflectance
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
RAY_STEPS = 10
# From east, north and the seconds since the pass began, to the share of the sunshine that comes through.
Clouds = Callable[[Array, Array, float], Array]


@dataclass(frozen=True)
class Exposure:
    time_ns: int
    position: Array  # metres east, north and up from the meadow's middle
    body: Rotation  # from forward, left and up
    picture: Bgr
    material: Array  # the truth of each pixel


def fly(
    meadow: Meadow,
    start: datetime,
    pitch: float = -90,
    waypoints: Sequence[tuple[float, ...]] = WAYPOINTS,
    clouds: Clouds | None = None,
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
        attitude = body * mount_attitude(0, pitch, 0)
        picture, material = photograph(meadow, light, sun, position, attitude, clouds, number * FRAME_NS / 1e9)
        yield Exposure(start_ns + number * FRAME_NS, position, body, picture, material)


def photograph(
    meadow: Meadow,
    light: Array,
    sun: Array,
    position: Array,
    attitude: Rotation,
    clouds: Clouds | None = None,
    seconds: float = 0,
) -> tuple[Bgr, Array]:
    """The picture, auto-exposed, and the material in each pixel."""
    rays = _rays() @ attitude.as_matrix().T.astype(np.float32)
    east, north = _ground_under(meadow, position, rays)
    material = Field(meadow.grid, meadow.material).at(east, north)
    radiance = Field(meadow.grid, light).at(east, north)
    radiance *= reflectance(material, sun.astype(np.float32), -rays)[..., None]
    if clouds:
        skylit = SKYLIGHT * Field(meadow.grid, meadow.albedo).at(east, north)  # it has no hot spot
        radiance = skylit + clouds(east, north, seconds)[..., None] * (radiance - skylit)
    radiance *= _rays()[..., 2:] ** 0.5  # vignetting
    return cv2.convertScaleAbs(cv2.pow(radiance * (0.17 / radiance.mean()), 1 / 2.2), alpha=255), material


def _ground_under(meadow: Meadow, position: Array, rays: Array) -> tuple[Array, Array]:
    """East and north of where each ray ends."""
    slopes = [rays[..., axis] / rays[..., 2] for axis in (0, 1)]

    def at(height: Array | float) -> tuple[Array, Array]:
        east, north, up = position.tolist()
        return east + (height - up) * slopes[0], north + (height - up) * slopes[1]

    if meadow.elevation is None:
        return at(0)
    surface, height = Field(meadow.grid, meadow.elevation), np.zeros(rays.shape[:2], np.float32)
    for _ in range(RAY_STEPS):
        height += 0.4 * (surface.at(*at(height)) - height)  # a whole step would overshoot on steep slopes
    return at(height)


@cache
def _rays() -> Array:
    columns, rows = np.meshgrid(*map(np.arange, LENS.size))
    rays = np.dstack([columns, rows, np.ones_like(rows)]) @ np.linalg.inv(LENS.matrix).T
    return (rays / np.linalg.norm(rays, axis=2, keepdims=True)).astype(np.float32)
