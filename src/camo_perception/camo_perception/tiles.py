"""Overlapping tiles of a large frame, and their scores merged without seams."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from camo_common.arrays import Array

Window = tuple[slice, slice]  # rows and columns
OVERLAP = 0.2  # the least that neighbours share, of a tile's side


def plan_tiles(shape: tuple[int, ...], side: int) -> list[Window]:
    """Equal tiles that cover the frame, none larger than `side`."""
    return [(rows, columns) for rows in _spans(shape[0], side) for columns in _spans(shape[1], side)]


def _spans(length: int, side: int) -> list[slice]:
    if length <= side:
        return [slice(0, length)]
    count = math.ceil((length - side) / (side * (1 - OVERLAP))) + 1
    starts = np.linspace(0, length - side, count).round().astype(int).tolist()
    return [slice(start, start + side) for start in starts]


def merge_tiles(shape: tuple[int, ...], windows: list[Window], scores: Iterable[Array]) -> Array:
    """A weighted mean in which a tile fades out towards its border, where it sees an object cut off."""
    total, weights = np.zeros(shape[:2], np.float32), np.zeros(shape[:2], np.float32)
    rows, columns = (_fade(span.stop - span.start) for span in windows[0])
    weight = np.outer(rows, columns)
    for window, score in zip(windows, scores, strict=True):
        total[window] += weight * cv2.resize(score, weight.shape[::-1])
        weights[window] += weight
    return cv2.divide(total, weights, dtype=cv2.CV_8U)


def _fade(length: int) -> Array:
    from_border = np.minimum(np.arange(length), np.arange(length)[::-1]) + 1
    return np.minimum(1, from_border / (OVERLAP * length)).astype(np.float32) ** 2
