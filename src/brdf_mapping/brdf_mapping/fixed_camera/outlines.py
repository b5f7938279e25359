"""From scores to the regions that are reported."""

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from camo_common.arrays import Array
from camo_common.regions import Region, find_regions, paint_regions

FAINTEST_EDGE = 0.6  # of the threshold
EDGE_SHARE = 0.5  # of a region's own score


def outline_findings(score: Array, threshold: float, fewest_cells: float) -> list[Region]:
    """Regions with that many cells over the threshold. NaN counts as no score.

    Scores are blurred, so a region is drawn where its own falls to half: neither swollen if it is
    strong, nor eaten away if it is faint.
    """
    smooth = cv2.medianBlur(np.nan_to_num(score).astype(np.float32), 5)
    parts = []
    for candidate in find_regions(smooth >= FAINTEST_EDGE * threshold):
        own = smooth[candidate.window] * candidate.inside
        if np.count_nonzero(own >= threshold) < fewest_cells:
            continue
        edge = max(EDGE_SHARE * np.median(own[own >= threshold]), FAINTEST_EDGE * threshold)
        for part in find_regions(own >= edge):
            if np.count_nonzero(part.values(own) >= threshold) >= fewest_cells:
                parts.append(
                    Region(candidate.left + part.left, candidate.top + part.top, binary_fill_holes(part.inside))
                )
    return find_regions(paint_regions(parts, score.shape))  # a filled hole may have held another
