"""The ground that one search covers: its heights and colours, and what follows from them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from brdf_mapping.grid import Grid, Window
from brdf_mapping.reflectance.pyramid import blurred
from camo_common.arrays import Array


@dataclass(frozen=True)
class Surface:
    """Layers of an aligned window of the samples' grid."""

    window: Window
    grid: Grid  # of the window alone
    height: Array
    bare_height: Array  # without what stands on the ground
    colour: Array  # RGBA bytes, transparent where unseen

    @cached_property
    def normals(self) -> Array:
        """East, north and up, by row and column."""
        southwards, eastwards = np.gradient(blurred(self.height, 1), self.grid.cell)
        return np.array([-eastwards, southwards, np.ones_like(eastwards)]) / np.sqrt(1 + eastwards**2 + southwards**2)

    @cached_property
    def standing(self) -> Array:
        """Metres by which things up to 6 m wide stand over the ground beside them."""
        return cv2.morphologyEx(self.height - self.bare_height, cv2.MORPH_TOPHAT, np.ones((25, 25)))

    @cached_property
    def roughness(self) -> Array:
        """Metres by which the height departs from a plane. A slope has none, and a crown much."""
        return np.abs(self.height - blurred(self.height, 2))
