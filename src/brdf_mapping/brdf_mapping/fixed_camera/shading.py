"""The smooth part of each photo's brightness: a near lamp's fall-off, or the hot spot in a wide view.

It is told from objects by their outlines. Its slopes are the photo's own, but for those at an outline.
"""

import cv2
import numpy as np
from scipy.fft import dctn, idctn

from camo_common.arrays import Array

BLOCKS = 64  # along the longer side
OUTLINE_FROM = 1.8  # times the usual difference between neighbouring blocks
SMOOTHING_BLOCKS = 1.5


def smooth_shading(values: Array, usable: Array) -> Array:
    """Both are by photo, row and column. So is the result, which is known but for a constant a photo."""
    _, rows, columns = values.shape
    size = [max(8, round(BLOCKS * length / max(rows, columns))) for length in (columns, rows)]
    weights = usable.astype(np.float32)
    known, sums = (
        np.array([cv2.resize(a, size, interpolation=cv2.INTER_AREA) for a in s]) for s in (weights, weights * values)
    )
    blocks = np.where(known > 0.5, sums / np.maximum(known, 0.5), np.nan)
    downwards, rightwards = (_without_outlines(np.diff(blocks, axis=axis)) for axis in (1, 2))
    return np.array(
        [cv2.resize(one, (columns, rows), interpolation=cv2.INTER_CUBIC) for one in _integrated(downwards, rightwards)]
    )


def _without_outlines(slopes: Array) -> Array:
    known = np.isfinite(slopes)
    slopes = np.nan_to_num(slopes)
    usual = np.array([cv2.medianBlur(one, 5) for one in slopes])
    surprise = np.sqrt(((slopes - usual) ** 2 * known).sum(axis=0) / np.maximum(known.sum(axis=0), 1))
    outline = cv2.dilate((surprise > OUTLINE_FROM * np.median(surprise)).astype(np.uint8), np.ones((3, 3)))
    weights = (known & (outline == 0)).astype(np.float32)

    def blurred(layers: Array) -> Array:
        return np.array([cv2.GaussianBlur(layer, (0, 0), SMOOTHING_BLOCKS) for layer in layers])

    return blurred(weights * slopes) / (blurred(weights) + 0.01)


def _integrated(downwards: Array, rightwards: Array) -> Array:
    """The surfaces with the nearest slopes: Poisson's equation, solved by cosine transform."""
    divergence = np.diff(downwards, axis=1, prepend=0, append=0) + np.diff(rightwards, axis=2, prepend=0, append=0)
    rows, columns = (2 * np.cos(np.pi * np.arange(length) / length) - 2 for length in divergence.shape[1:])
    curvature = rows[:, None] + columns
    curvature[0, 0] = np.inf
    return idctn(dctn(divergence, axes=(1, 2)) / curvature, axes=(1, 2)).astype(np.float32)
