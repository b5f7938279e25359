"""The metres that a survey is mapped in: its UTM zone, less a nearby origin."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pyproj import Proj
from scipy.spatial.transform import Rotation

from brdf_mapping.survey.frame import Place
from camo_common.arrays import Array
from camo_common.sun import sun_directions


@dataclass(frozen=True)
class Site:
    centre: Place

    @property
    def crs(self) -> str:
        latitude, longitude = self.centre
        return f"EPSG:{(32601 if latitude >= 0 else 32701) + int((longitude + 180) // 6) % 60}"

    @cached_property
    def _projection(self) -> Proj:
        return Proj(self.crs)

    @cached_property
    def origin(self) -> Array:
        return np.round(self._projection(*self.centre[::-1]))

    @cached_property
    def from_true_north(self) -> Rotation:
        """Turns east, north and up into the zone's axes, which are up to three degrees off."""
        convergence = self._projection.get_factors(*self.centre[::-1]).meridian_convergence
        return Rotation.from_euler("z", convergence, degrees=True)

    def to_metres(self, places: Array) -> Array:
        return np.stack(self._projection(places[..., 1], places[..., 0]), axis=-1) - self.origin

    def to_places(self, metres: Array) -> Array:
        east, north = np.moveaxis(metres[..., :2] + self.origin, -1, 0)
        return np.stack(self._projection(east, north, inverse=True)[::-1], axis=-1)

    def suns(self, times_ns: Array) -> Array:
        """Unit vectors towards the sun, in the site's axes."""
        return self.from_true_north.apply(sun_directions(times_ns, *self.centre))
