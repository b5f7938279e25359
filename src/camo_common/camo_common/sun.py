"""Where the sun stands."""

import numpy as np

from camo_common.arrays import Array

# A clock that was never set counts from 1970, 1980 or 2000.
EARLIEST_CREDIBLE_NS = 1_104_537_600 * 10**9  # 2005


def sun_directions(times_ns: Array, latitude: float, longitude: float) -> Array:
    """Unit vectors towards the sun: east, north and up."""
    from pvlib.solarposition import spa_python  # slow to import

    position = spa_python(np.array(times_ns, "datetime64[ns]"), latitude, longitude)
    return direction(position["apparent_zenith"].to_numpy(), position["azimuth"].to_numpy())


def direction(zenith: Array, azimuth: Array) -> Array:
    """From degrees, the azimuth clockwise from north."""
    zenith, azimuth = np.radians(zenith), np.radians(azimuth)
    return np.stack([np.sin(zenith) * np.sin(azimuth), np.sin(zenith) * np.cos(azimuth), np.cos(zenith)], axis=-1)


def zenith_and_azimuth(directions: Array) -> Array:
    """The inverse of `direction`, with the two angles first."""
    east, north, up = np.moveaxis(directions, -1, 0)
    return np.degrees([np.arccos(np.clip(up, -1, 1)), np.arctan2(east, north)]) % 360


def degrees_between(one: Array, other: Array) -> Array:
    """Of unit vectors along the last axis."""
    return np.degrees(np.arccos(np.clip((one * other).sum(axis=-1), -1, 1)))
