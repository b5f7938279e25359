"""Scores in; out, the outline of each peak that passes the threshold, in the map's cells."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from brdf_mapping.grid import Window
from brdf_mapping.reflectance.contrast import TUNING as CONTRAST
from brdf_mapping.reflectance.scoring import Scores
from camo_common.arrays import Array
from camo_common.regions import Region, find_regions, paint_regions

# In cells of the peak's scale. What is connected to a peak and still goes on at the first is a road, a ditch or a
# shore, and is outlined only as far as the second.
REACH, REACH_OF_A_PART = 10, 4
EDGE_CELLS = 2  # of the finest scale, on each side of an outline
SHARP_FROM = 0.7  # the share of its lack by which an object steps at its outline; a cloud's shadow fades out
SURE_SCORE = 8  # from which it needs no such step, as a frayed net has none
STANDING_FROM_M = 0.3
LARGEST_WHOLE = 5  # times the outline; what is larger is no tent, but a shrub that something lies on


@dataclass(frozen=True)
class Peak:
    scale: int
    row: int  # at that scale
    column: int
    score: float
    lack: float
    views: int

    def is_in(self, window: Window) -> bool:
        """Of the finest scale's cells."""
        return all(s.start <= at << self.scale < s.stop for s, at in zip(window, (self.row, self.column), strict=True))


@dataclass(frozen=True)
class Outline:
    region: Region
    lack: float  # the object's own, undiluted by the ground in its spot; less, if it has no sharp edge
    goes_on: bool  # beyond the region


def find_peaks(scores: list[Scores], threshold: float) -> list[Peak]:
    peaks = []
    for scale, one in enumerate(scores):
        is_peak = (one.score >= threshold) & (one.score >= cv2.dilate(one.score, np.ones((5, 5))))
        for row, column in np.argwhere(is_peak).tolist():
            score, lack, views = (layer.item(row, column) for layer in (one.score, one.lack, one.moments.views))
            peaks.append(Peak(scale, row, column, score, lack, round(views)))
    return peaks


def outline_peak(peak: Peak, scores: list[Scores], standing: Array, factor: int) -> Outline:
    """Where the lack is at least half the object's own.

    `standing` is how high things stand over the ground beside them, in cells of `factor` of the map's a side.
    """
    finer = max(peak.scale - CONTRAST.wider_by, 0)
    cell = factor * 2**peak.scale  # in the map's cells
    left, top, side = (peak.column - REACH) * cell, (peak.row - REACH) * cell, (2 * REACH + 1) * cell

    def around_peak(layer: Array, size: int) -> Array:
        placing = np.column_stack([size * np.eye(2), (size - 1) / 2 - np.array([left, top])])
        return cv2.warpAffine(layer, placing, (side, side))

    lack = around_peak(scores[finer].wide_lack, factor * 2**finer)
    distance = np.hypot(*(np.indices(lack.shape, np.float32) - (side - 1) / 2)) / cell
    spot = distance <= 1.5
    own = max(float(np.percentile(lack[spot], 75)), min(peak.lack, 1))
    inside = lack >= own / 2
    region = _fullest_in(spot, inside if inside[spot].any() else spot)
    goes_on = bool(region.values(distance).max() > REACH - 0.5)
    if goes_on:
        region = _fullest_in(spot, inside & (distance <= REACH_OF_A_PART))
    typical = float(np.median(region.values(lack)))
    if peak.score < SURE_SCORE:
        finest = around_peak(scores[0].wide_lack, factor) if finer else lack
        typical = min(typical, _step_at_edge(region, finest, EDGE_CELLS * factor + 2**finer * factor // 2) / SHARP_FROM)
    if not goes_on:
        region = _with_what_it_lies_on(region, around_peak(standing, factor) >= STANDING_FROM_M)
    return Outline(Region(left + region.left, top + region.top, binary_fill_holes(region.inside)), typical, goes_on)


def _step_at_edge(region: Region, lack: Array, width: int) -> float:
    """From the band of that width outside the region to the band inside it."""
    inside, band = paint_regions([region], lack.shape), np.ones((2 * width + 1,) * 2)
    inner, outer = (lack[moved != inside] for moved in (cv2.erode(inside, band), cv2.dilate(inside, band)))
    return float(np.median(inner) - np.median(outer))


def _with_what_it_lies_on(region: Region, stands: Array) -> Region:
    """Only a tent's sunlit side can be judged, but the whole tent is the finding."""
    if region.values(stands).mean() < 0.5:
        return region
    own = paint_regions([region], stands.shape) > 0
    thing = _fullest_in(own, stands | own)
    return thing if thing.area <= LARGEST_WHOLE * region.area else region


def _fullest_in(spot: Array, mask: Array) -> Region:
    return max(find_regions(mask), key=lambda region: np.count_nonzero(region.values(spot)))
