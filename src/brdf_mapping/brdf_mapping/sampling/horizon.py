"""Heights in; out, what they hide from a camera, and where they cast shadows."""

from dataclasses import dataclass

import cv2
import numpy as np

from brdf_mapping.grid import Window
from camo_common.arrays import Array

SECTORS = 16
DISTANCES = (1, 2, 3, 4, 6, 8, 11, 14, 18, 23)  # cells
REACH = max(DISTANCES)


@dataclass(frozen=True)
class Horizon:
    slopes: Array  # by sector, row and column: the steepest rise that each cell sees

    @classmethod
    def of(cls, height: Array, cell: float) -> "Horizon":
        rows, columns = height.shape
        padded = np.pad(height, REACH, "edge")
        slopes = np.zeros((SECTORS, rows, columns), np.float32)
        for sector, slope in enumerate(slopes):
            angle = 2 * np.pi * sector / SECTORS
            for distance in DISTANCES:
                top, left = REACH - round(distance * np.sin(angle)), REACH + round(distance * np.cos(angle))
                np.maximum(
                    slope, (padded[top : top + rows, left : left + columns] - height) / (distance * cell), out=slope
                )
        return cls(slopes)

    def part(self, window: Window) -> "Horizon":
        return Horizon(self.slopes[:, window[0], window[1]])

    def hides(self, east: Array, north: Array, up: Array) -> Array:
        """For a direction from each cell."""
        across, angle = cv2.cartToPolar(east, north)
        sector = (angle * (SECTORS / (2 * np.pi)) + 0.5).astype(np.intp) % SECTORS
        return np.take_along_axis(self.slopes, sector[None], 0)[0] * across > up


def shadow_depth(height: Array, cell: float, sun: Array) -> Array:
    """Metres by which each cell lies under the top of a shadow; 0 in sunshine."""
    across = max(float(np.hypot(*sun[:2])), 1e-3)
    fall = cell * max(float(sun[2]), 0.03) / across  # of a ray, over one cell
    top, distance = height, 1
    while distance * fall < np.ptp(height) and distance < max(height.shape):  # each round doubles the reach
        shift = np.column_stack([np.eye(2), distance / across * np.array([-sun[0], sun[1]])])
        sunwards = cv2.warpAffine(top, shift, height.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        top, distance = np.maximum(top, sunwards - distance * fall), 2 * distance
    return top - height
