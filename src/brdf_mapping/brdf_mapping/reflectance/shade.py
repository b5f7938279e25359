"""Each pass's albedo in; out, how far each cell's samples can be used in that pass.

Ground in a cast shadow lacks a hot spot just as cloth does, and at a sharp edge a small parallax can mimic one.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from brdf_mapping.reflectance.pyramid import Pyramid, enlarged, steepness
from brdf_mapping.reflectance.surface import Surface
from brdf_mapping.sampling.horizon import shadow_depth
from brdf_mapping.sampling.lighting import distinct_suns
from camo_common.arrays import Array


@dataclass(frozen=True)
class Tuning:
    """Brightness is a natural log."""

    darker_by: float = 0.45  # than lit ground, where a shadow may fall; real ones are darker by 1 to 2
    doubtful_from: float = 0.7  # darker than the ground within 12 m, where none is predicted
    taller_by: float = 1.5  # a sweep rounds off crowns and ridges, so shadows may reach that much farther
    sure_depth: float = 0.4  # metres under a shadow's top, from which it need not look dark
    sharp_edge: float = 0.4  # the albedo's change a cell that halves its weight


TUNING = Tuning()


class Sunlight(NamedTuple):
    """Of each cell in one pass."""

    usable: Array  # the weight of its samples, from 0 to 1
    sunlit: Array  # whether it is surely out of shade, so that its hot spot can be believed


def find_sunlight(albedos: list[Array], suns: list[Array], surface: Surface) -> list[Sunlight]:
    """By pass."""
    contrasts = np.array([albedo - _wide_level(albedo, np.isfinite(albedo), 5) for albedo in albedos])
    sun_numbers, result = distinct_suns(np.array(suns)), []
    for albedo, contrast, sun, number in zip(albedos, contrasts, suns, sun_numbers, strict=True):
        seen = np.isfinite(albedo)
        elsewhen = np.fmax.reduce(contrasts[sun_numbers != number], initial=np.nan)  # under its best other sun
        edge = steepness(Pyramid(albedo, seen.astype(np.float32)).filled(0)) / TUNING.sharp_edge
        # Under one sun, dark ground cannot be told from the shadow of a tree that the sweep has missed.
        darkness = cv2.medianBlur(np.nan_to_num(np.fmin(elsewhen, 0) - contrast), 5)
        result.append(
            Sunlight((seen & ~_shaded(albedo, elsewhen, sun, surface)) / (1 + edge**2), darkness < TUNING.doubtful_from)
        )
    return result


def _shaded(albedo: Array, elsewhen: Array, sun: Array, surface: Surface) -> Array:
    """Where a shadow may fall, and the cell is darker than the lit ground nearby or than under another sun."""
    cell, rise = surface.grid.cell, surface.height - surface.bare_height
    may_fall = shadow_depth(surface.bare_height + TUNING.taller_by * rise, cell, sun) > 0.15
    may_fall = cv2.dilate(may_fall.view(np.uint8), np.ones((5, 5))) > 0
    is_dark = np.zeros_like(may_fall)
    for contrast in (albedo, albedo - elsewhen):
        is_dark |= contrast < _wide_level(contrast, np.isfinite(contrast) & ~may_fall, 3) - TUNING.darker_by
    shaded = (may_fall & is_dark) | (shadow_depth(surface.height, cell, sun) > TUNING.sure_depth)
    return cv2.dilate(cv2.medianBlur(shaded.view(np.uint8), 3), np.ones((3, 3))) > 0


def _wide_level(layer: Array, counted: Array, scale: int) -> Array:
    return enlarged(cv2.medianBlur(Pyramid(layer, counted.astype(np.float32)).filled(scale), 3), 2**scale)
