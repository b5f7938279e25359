"""One pass's samples in; out, at each scale, how each spot's contrast with its surroundings changes from view to view.

A spot is compared with its surroundings in the same frame, so exposure, tone curve, haze and cloud shadows cancel.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from brdf_mapping.grid import Window, overlap, within
from brdf_mapping.reflectance.moments import Moments, Observation, RunningSums
from brdf_mapping.reflectance.pyramid import SCALES, Pyramid, aligned, at_scale, enlarged, halved, over_spot, steepness
from brdf_mapping.reflectance.shade import Sunlight, find_sunlight
from brdf_mapping.reflectance.surface import Surface
from brdf_mapping.sampling.illumination import hot_spot_shape
from brdf_mapping.sampling.samples import FrameSamples
from camo_common.arrays import Array


@dataclass(frozen=True)
class Tuning:
    """Brightness is a natural log."""

    cloud_shadow: tuple[float, float] = (0.25, 0.5)  # darker than the brightest views: from full weight to none
    deep_shadow: float = 0.8  # likewise; not even a glinting tarp changes by so much
    cloud_edge: float = 0.03  # the surroundings' change a cell that halves a view's weight
    dull_frame: tuple[float, float] = (0.15, 0.65)  # its share of the pass's hot spot: from no weight to full
    cover: tuple[float, float] = (0.25, 0.6)  # the usable share of a spot, likewise
    lobe_sharpness: int = 20  # the power of the cosine of the half angle
    wider_by: int = 2  # scales, for outlines: a spot's own surroundings are partly the object


TUNING = Tuning()
MIDDLE_OF_SHAPE = float(hot_spot_shape(np.array(0.75)))  # sums about it keep their precision in float32


@dataclass(frozen=True)
class SearchedPass:
    number: int
    sun: Array
    hot_spot: float  # the ground's, which is the unit of its lack
    least_hot_spot: float  # what is sure of it; 0 if the pass may clear no ground
    frames: list[FrameSamples]
    weights: list[float]  # by frame: views from one place share a weight of 1


def measure_contrasts(passes: list[SearchedPass], surface: Surface) -> tuple[list[list[Moments]], Array]:
    """By pass and scale; and the count of the frames that see each cell, in sun or shade."""
    albedos, offered = zip(*(_albedo(one, surface) for one in passes), strict=True)
    sunlight = find_sunlight(list(albedos), [one.sun for one in passes], surface)
    return [_moments(*work, surface) for work in zip(passes, albedos, sunlight, strict=True)], np.sum(offered, axis=0)


def _moments(one: SearchedPass, albedo: Array, sunlight: Sunlight, surface: Surface) -> list[Moments]:
    sums = [RunningSums(halved(albedo, scale).shape) for scale in range(SCALES)]
    shaded, looks = np.zeros((2, *halved(albedo, 3).shape), np.float32)
    for frame, weight, window, brightness in _views(one, surface):
        change = brightness - albedo[window]
        pyramid = Pyramid(change, sunlight.usable[window] * np.isfinite(change))
        surroundings = [pyramid.surroundings(scale) for scale in range(SCALES)]
        sunshine = frame.hot_spot / one.hot_spot
        weight *= float(np.interp(sunshine, TUNING.dull_frame, (0.02, 1)))
        dimming = -cv2.medianBlur(pyramid.filled(3), 3)
        in_sunshine = weight * (1 - _ramp(dimming, *TUNING.cloud_shadow))
        shaded[at_scale(window, 3)] += pyramid.weights[3] * (dimming > TUNING.deep_shadow)
        looks[at_scale(window, 3)] += pyramid.weights[3]
        hot, lobe = _regressors(frame, one.hot_spot, surface, window)
        for scale, around in enumerate(surroundings):
            spot, cover = pyramid.spots(scale)
            weights = _ramp(cover, *TUNING.cover) * cv2.resize(in_sunshine, spot.shape[::-1])
            weights /= 1 + (steepness(around) / TUNING.cloud_edge) ** 2
            wider = min(scale + TUNING.wider_by, SCALES - 1)
            seen = Observation(
                hot, lobe, spot - around, spot - enlarged(surroundings[wider], 2 ** (wider - scale)), around
            )
            sums[scale].add(at_scale(window, scale), weights, seen, sunshine)
            hot, lobe = halved(hot), halved(lobe)
    lit, sure = Pyramid(albedo, sunlight.usable), sunlight.sunlit * np.float32(one.least_hot_spot / one.hot_spot)
    shade = enlarged(cv2.blur(shaded, (7, 7)) / (cv2.blur(looks, (7, 7)) + 1e-6), 8)
    return [
        sums[scale].moments(
            lit.spots(scale)[0] - lit.surroundings(scale), halved(shade, scale), over_spot(halved(sure, scale))
        )
        for scale in range(SCALES)
    ]


def _ramp(values: Array, low: float, high: float) -> Array:
    return np.clip((values - low) / (high - low), 0, 1)


def _views(one: SearchedPass, surface: Surface) -> Iterator[tuple[FrameSamples, float, Window, Array]]:
    """Each frame with its weight, and its samples in an aligned window of the surface. One is held at a time."""
    for frame, weight in zip(one.frames, one.weights, strict=True):
        if seen := overlap(frame.window, surface.window):
            window = within(aligned(seen), surface.window)
            brightness = np.full(surface.grid.part(window).shape, np.nan, np.float32)
            brightness[within(seen, aligned(seen))] = frame.read(seen)
            yield frame, weight, window, brightness


def _albedo(one: SearchedPass, surface: Surface) -> tuple[Array, Array]:
    """Each cell's mean brightness in its sunlit views, and the count of all its views."""
    albedo = np.empty(0)
    for _ in range(2):  # the first mean tells which views are the bright ones
        total, weights, offered = np.zeros((3, *surface.grid.shape), np.float32)
        for *_, window, brightness in _views(one, surface):
            seen = np.isfinite(brightness).astype(np.float32)
            # Weights fade towards a frame's border, which would else leave a step wherever a cloud dims that frame.
            inside = cv2.blur(halved(seen, 3), (5, 5), borderType=cv2.BORDER_CONSTANT)
            weight = np.clip(2 * inside - 1, 0, 1) ** 2 + 0.003
            if albedo.size:
                weight *= np.exp(3 * Pyramid(brightness - albedo[window], seen).filled(3).clip(-1.5, 0.5))
            weight = enlarged(weight, 8) * seen
            total[window] += cv2.patchNaNs(brightness, 0) * weight
            weights[window] += weight
            offered[window] += seen
        albedo = total / np.where(weights > 0, weights, np.float32(np.nan))
    return albedo, offered


def _regressors(frame: FrameSamples, hot_spot: float, surface: Surface, window: Window) -> tuple[Array, Array]:
    towards = frame.pose.seen_from(*surface.grid.part(window).centres(), surface.height[window])
    east, north, up = frame.sun.tolist()
    cos_phase = east * towards[0] + north * towards[1] + up * towards[2]
    along_normal = sum(n[window] * (s + t) for n, s, t in zip(surface.normals, (east, north, up), towards, strict=True))
    cos_half_squared = np.maximum(along_normal, 0) ** 2 / (2.001 + 2 * cos_phase)
    hot = hot_spot * (hot_spot_shape(cos_phase) - MIDDLE_OF_SHAPE)
    return hot, cv2.pow(cos_half_squared, TUNING.lobe_sharpness // 2)
