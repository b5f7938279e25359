"""A layer with gaps at several scales, each with cells twice as wide as the one before."""

import cv2
import numpy as np

from brdf_mapping.grid import Window
from camo_common.arrays import Array

SCALES = 5  # with cells of 0.25 m, spots from 0.75 m to 12 m across
ALIGNMENT = 2**SCALES  # windows start and stop at multiples of it, so that all share their coarser cells
SPOT = 3  # cells a side at each scale
FILL_WEIGHT = 0.02  # of the next coarser scale, which so fills the gaps


class Pyramid:
    def __init__(self, layer: Array, weight: Array) -> None:
        """`weight` is from 0 to 1, and 0 wherever the layer is NaN."""
        self.totals, self.weights = [np.where(weight > 0, layer, np.float32(0)) * weight], [weight]
        for _ in range(SCALES):
            self.totals.append(halved(self.totals[-1]))
            self.weights.append(halved(self.weights[-1]))
        self._filled: dict[int, Array] = {}

    def spots(self, scale: int) -> tuple[Array, Array]:
        """The mean over the spot around each cell, and the weight of that spot."""
        weight = over_spot(self.weights[scale])
        return over_spot(self.totals[scale]) / (weight + 1e-6), weight

    def surroundings(self, scale: int) -> Array:
        """The median over ten cells a side. Unlike a mean, it ignores a spot and keeps the edge of a field."""
        return enlarged(cv2.medianBlur(self.filled(scale + 1), 5), 2)

    def filled(self, scale: int) -> Array:
        if scale not in self._filled:
            if scale == SCALES:
                coarser = blurred(self.totals[scale], 1.5) / (blurred(self.weights[scale], 1.5) + 1e-9)
            else:
                coarser = enlarged(self.filled(scale + 1), 2)
            self._filled[scale] = (self.totals[scale] + FILL_WEIGHT * coarser) / (self.weights[scale] + FILL_WEIGHT)
        return self._filled[scale]


def over_spot(layer: Array) -> Array:
    return cv2.blur(layer, (SPOT, SPOT))


def blurred(layer: Array, cells: float) -> Array:
    return cv2.GaussianBlur(layer, (0, 0), cells)


def steepness(layer: Array) -> Array:
    """Its change from one cell to the next."""
    return cv2.magnitude(cv2.Sobel(layer, -1, 1, 0, scale=1 / 8), cv2.Sobel(layer, -1, 0, 1, scale=1 / 8))


def halved(layer: Array, times: int = 1) -> Array:
    for _ in range(times):
        layer = cv2.resize(layer, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return layer


def enlarged(layer: Array, factor: int) -> Array:
    return cv2.resize(layer, None, fx=factor, fy=factor, interpolation=cv2.INTER_LINEAR)


def aligned(window: Window) -> Window:
    rows, columns = (slice(span.start - span.start % ALIGNMENT, span.stop + -span.stop % ALIGNMENT) for span in window)
    return rows, columns


def at_scale(window: Window, scale: int) -> Window:
    rows, columns = (slice(span.start >> scale, span.stop >> scale) for span in window)
    return rows, columns
