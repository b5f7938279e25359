"""The smooth part of each photo's brightness: a near lamp's fall-off, or the hot spot in a wide view.

It is told from objects by their outlines. Its slopes are the photo's own, but for those at an outline.
"""

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from camo_common.arrays import Array

BLOCKS = 64  # along the longer side
OUTLINE_FROM = 1.8  # times the usual difference between neighbouring blocks
OUTLINE_WEIGHT = 0.12  # of the slope that is guessed across one
SMOOTHING_BLOCKS = 1.5


def smooth_shading(values: Array, usable: Array) -> Array:
    """Both are by photo, row and column. So is the result, which is known but for a constant a photo."""
    count, rows, columns = values.shape
    size = [max(8, round(BLOCKS * length / max(rows, columns))) for length in (columns, rows)]
    known, sums = (
        np.array([cv2.resize(photo, size, interpolation=cv2.INTER_AREA) for photo in layer])
        for layer in (usable.astype(np.float32), usable * values)
    )
    blocks = np.where(known > 0.5, sums / np.maximum(known, 0.5), np.nan)
    slopes, weights = map(np.concatenate, zip(*(_slopes(np.diff(blocks, axis=axis)) for axis in (1, 2)), strict=True))

    # The surfaces with the nearest slopes, by least squares.
    across, down = (sparse.diags([-1.0, 1.0], [0, 1], (length - 1, length)) for length in size)
    steps = sparse.vstack([sparse.kron(down, sparse.eye(size[0])), sparse.kron(sparse.eye(size[1]), across)])
    weighted = steps.T @ sparse.diags(weights)
    surfaces = splu((weighted @ steps + 1e-8 * sparse.eye(steps.shape[1])).tocsc()).solve(weighted @ slopes)
    coarse = surfaces.T.reshape(count, *size[::-1]).astype(np.float32)
    return np.array([cv2.resize(photo, (columns, rows), interpolation=cv2.INTER_CUBIC) for photo in coarse])


def _slopes(differences: Array) -> tuple[Array, Array]:
    """Smoothed, by pair of blocks and photo; and each pair's weight."""
    known = np.isfinite(differences)
    differences = np.nan_to_num(differences)
    usual = np.array([cv2.medianBlur(photo, 5) for photo in differences])
    surprise = np.sqrt(((differences - usual) ** 2 * known).sum(axis=0) / np.maximum(known.sum(axis=0), 1))
    outline = cv2.dilate((surprise > OUTLINE_FROM * np.median(surprise)).astype(np.uint8), np.ones((3, 3))) > 0
    trusted = (known & ~outline).astype(np.float32)
    sums, shares = (
        np.array([cv2.GaussianBlur(photo, (0, 0), SMOOTHING_BLOCKS) for photo in layer])
        for layer in (trusted * differences, trusted)
    )
    return (sums / (shares + 0.01)).reshape(len(sums), -1).T, np.where(outline, OUTLINE_WEIGHT, 1).ravel()
