"""From which directions each cell is hidden by what stands around it."""

import cv2
import numpy as np

from camo_common.arrays import Array

SECTORS = 16
DISTANCES = (2, 3, 4, 6, 8, 11, 14, 18, 23, 29, 36)  # cells
REACH = max(DISTANCES)


class Horizon:
    def __init__(self, height: Array, cell: float) -> None:
        """`height` has a margin of `REACH` cells around those asked about."""
        rows, columns = (length - 2 * REACH for length in height.shape)
        own = height[REACH:-REACH, REACH:-REACH]
        # A sample is blurred over its neighbours, so whatever grazes it counts as hiding it.
        grown = cv2.dilate(height, np.ones((3, 3), np.uint8))
        self._slopes = np.zeros((SECTORS, rows, columns), np.float32)
        for sector, slope in enumerate(self._slopes):
            angle = 2 * np.pi * sector / SECTORS
            for distance in DISTANCES:
                top, left = REACH - round(distance * np.sin(angle)), REACH + round(distance * np.cos(angle))
                np.maximum(slope, (grown[top : top + rows, left : left + columns] - own) / (distance * cell), out=slope)

    def hides(self, east: Array, north: Array, up: Array) -> Array:
        """For a direction from each cell."""
        across, angle = cv2.cartToPolar(east, north)
        sector = (angle * (SECTORS / (2 * np.pi)) + 0.5).astype(np.intp) % SECTORS
        return np.take_along_axis(self._slopes, sector[None], 0)[0] * across > up

    def lit_by(self, sun: Array) -> Array:
        sector = round(np.arctan2(sun[1], sun[0]) * SECTORS / (2 * np.pi)) % SECTORS
        return self._slopes[sector] * float(np.hypot(*sun[:2])) < float(sun[2])
