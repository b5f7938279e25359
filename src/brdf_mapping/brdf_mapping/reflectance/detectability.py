"""Scores in; out, for each cell, the smallest cloth-like object that would have been found there nine times in ten.

Cloth-like means matt, with none of the ground's hot spot. Sheet and paint are easier to find, and net is harder.
`audit.py` holds the promise to account.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from brdf_mapping.reflectance.pyramid import SPOT, enlarged, over_spot
from brdf_mapping.reflectance.scoring import Scores
from camo_common.arrays import Array


@dataclass(frozen=True)
class Tuning:
    """Fitted to objects planted in the samples of rendered and real flights.

    Nine in ten are found where a spot full of cloth would score, in thresholds, `base` plus `by_size` times the spot's
    side over the object's.
    """

    base: float = 1.0
    by_size: float = 1.3
    least: float = 1.9  # however large: an object raises its own surroundings and residuals
    least_area: float = 0.8  # square metres; smaller things are found too, but not that surely
    blur: float = 2.0  # sides of the finest spot, for an object whose lack is twice the least that counts
    lack_margin: float = 1.6  # by which cloth must pass the least lack of an object


TUNING = Tuning()


def smallest_detectable(scores: list[Scores], cell: float, threshold: float, least_lack: float) -> Array:
    """Square metres, in the finest scale's cells. NaN where nothing would have been found."""
    smallest = np.full(scores[0].score.shape, np.inf, np.float32)
    for scale, one in enumerate(scores):
        precision = np.minimum(1 / one.spread, over_spot(1 / one.spread))  # an object touches several spots
        cloth = one.ground * (one.ground >= TUNING.lack_margin * least_lack)
        full = enlarged(cloth * precision / threshold, 2**scale)
        side = SPOT * cell * 2**scale * TUNING.by_size / np.maximum(full - TUNING.base, 1e-3)
        np.minimum(smallest, side**2, out=smallest, where=full >= TUNING.least)
    # An outline blurs a small object, so that less than its full lack shows.
    ground = enlarged(scores[1].ground, 2)
    blurred = (SPOT * cell * TUNING.blur * least_lack / np.maximum(ground - least_lack, 1e-3)) ** 2
    # A wide spot may reach from the sunshine over a small shadow.
    smallest[scores[0].ground < least_lack] = np.inf
    smallest = cv2.medianBlur(np.maximum(smallest, blurred).clip(TUNING.least_area), 3)
    return np.where(np.isfinite(smallest + scores[0].spread), smallest, np.float32(np.nan))
