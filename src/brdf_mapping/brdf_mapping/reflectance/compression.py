"""Compresses a tile's stacks to a few coefficients a cell, each with how well the samples pin it down.

A cell's log brightness is its albedo in that pass, plus a Chebyshev series in the cosine of the angle
between sun and camera, plus a mirror lobe. Across passes, its albedo follows the height of the sun.
"""

from dataclasses import dataclass
from itertools import groupby

import cv2
import numpy as np

from brdf_mapping.cell_values import Coverage
from brdf_mapping.sampling.stack import Layer
from camo_common.arrays import Array

NAMES = ("phase T1", "phase T2", "mirror lobe", "sun height T1")
VIEW_TERMS = 3
LOBE_SHARPNESS = 16
SHADOW_BELOW = 0.35  # of log brightness, under the cell's other passes
POOLING_CELLS = 1.2
# Standard deviations of log brightness.
SENSOR_NOISE = 0.015
SLOPE_NOISE = 0.2  # at 45 degrees: a steep cell is seen mixed with its neighbours, and lit otherwise
PASS_NOISE = 0.12  # what wind, dew and half shadow change between passes
FEWEST_SUNS = 3  # with two, a shadow in one looks like reflectance
RIDGE = 0.5
# Soil and plants differ from a matt surface by some tenths in the first coefficient. A cell whose
# standard error is above one tenth could hide that, and so is not judged.
LEAST_PRECISION = 10


@dataclass(frozen=True)
class Compressed:
    """Arrays are by row and column first."""

    coefficients: Array
    covariance: Array  # of the coefficients, from the samples' scatter and their angles
    coverage: Array
    samples: Array


@dataclass(frozen=True)
class _Pass:
    offered: Array  # views that hold the cell, whether or not it is of use in them
    count: Array
    level: Array  # the mean brightness; NaN with no sample
    mean_terms: Array
    moments: Array  # of the terms and, last, of the brightness, about their means
    parallax: Array  # the sum of squares by which the views' detail differs
    sun_height: float


def compress(layers: list[Layer], offsets: dict[int, Array], slope: Array) -> Compressed:
    """`offsets` has, by pass number, how much brighter that pass is than the others."""
    groups = groupby(layers, lambda layer: layer.view.pose.frame.pass_number)
    passes = [_summarise(list(group), offsets[number]) for number, group in groups]
    levels = np.array([one.level for one in passes])
    lit = levels > _upper_middle(levels) - SHADOW_BELOW
    counts = np.array([one.count for one in passes]) * lit
    freedom = np.maximum(counts - 1, 0).sum(axis=0)
    moments = np.einsum("pij...,p...->ij...", [one.moments for one in passes], lit)
    parallax = np.einsum("p...,p...", [one.parallax for one in passes], lit)

    # Neighbours lend each other their samples, each as far as its views agree.
    variance = _pooled(parallax) / (_pooled(freedom) + 1e-3) + SENSOR_NOISE**2 + (SLOPE_NOISE * slope**2) ** 2
    pooled = np.moveaxis(_pooled(moments / variance), (0, 1), (2, 3))
    of_views = np.linalg.inv(pooled[..., :-1, :-1] + RIDGE * np.eye(VIEW_TERMS, dtype=np.float32))
    by_view = (of_views @ pooled[..., :-1, -1:])[..., 0]
    misfit = np.maximum(pooled[..., -1, -1] - (pooled[..., -1, :-1] * by_view).sum(axis=2), 0)
    excess = 1 + misfit / _pooled(np.maximum(freedom - 2, 0.5))

    # The part of each pass's level that its mix of views does not explain, against the sun's height.
    rest = np.nan_to_num([one.level - np.einsum("i...,...i", one.mean_terms, by_view) for one in passes])
    heights = np.array([one.sun_height for one in passes], np.float32)[:, None, None]
    spread = (heights - (heights * lit).sum(axis=0) / np.maximum(lit.sum(axis=0), 1)) * lit
    weight = (lit.sum(axis=0) >= FEWEST_SUNS) / (variance + PASS_NOISE**2)
    of_sun = 1 / (_pooled(weight * (spread**2).sum(axis=0)) + RIDGE)
    by_sun = of_sun * _pooled(weight * (spread * rest).sum(axis=0))

    covariance = np.zeros((*freedom.shape, len(NAMES), len(NAMES)), np.float32)
    covariance[..., :-1, :-1], covariance[..., -1, -1] = of_views, of_sun
    covariance *= excess[..., None, None]
    reasons = {
        Coverage.JUDGED: (freedom >= 2) & (pooled[..., 0, 0] / excess >= LEAST_PRECISION**2),
        Coverage.FEW_VIEWS: sum(np.maximum(one.offered - 1, 0) for one in passes) < 3,
        Coverage.SHADED: freedom < 2,
        # Even flawless samples at these angles would not do.
        Coverage.VIEWS_ALIKE: _pooled(moments[0, 0]) < (2 * SENSOR_NOISE * LEAST_PRECISION) ** 2,
    }
    coverage = np.select(list(reasons.values()), list(reasons), Coverage.VIEWS_AT_ODDS).astype(np.uint8)
    return Compressed(np.dstack([by_view, by_sun]), covariance, coverage, counts.sum(axis=0))


def view_terms(sun: Array, towards_camera: Array) -> list[Array]:
    cos_phase = np.tensordot(sun.astype(np.float32), towards_camera, 1)
    cos_half_squared = (float(sun[2]) + towards_camera[2]) ** 2 / (2 + 2 * cos_phase)
    x = 2 * cos_phase - 1  # the angles up to 90 degrees span the polynomials' interval
    return [x, 2 * x * x - 1, cv2.pow(cos_half_squared, LOBE_SHARPNESS // 2)]


def _summarise(layers: list[Layer], offset: Array) -> _Pass:
    # By frame, quantity, row and column; zero where the frame has no sample.
    usable = np.array([np.isfinite(layer.brightness + layer.detail) & layer.sunlit for layer in layers])
    values = np.array(
        [[*view_terms(layer.view.sun, layer.towards_camera), layer.brightness, layer.detail] for layer in layers]
    )
    np.copyto(values, 0, where=~usable[:, None])
    count = usable.sum(axis=0, dtype=np.float32)
    means = values.sum(axis=0) / np.maximum(count, 1)
    values -= means
    values *= usable[:, None]
    moments = np.einsum("fi...,fj...->ij...", values[:, :-1], values[:, :-1])
    parallax = np.einsum("f...,f...", values[:, -1], values[:, -1])
    level = np.where(count > 0, means[-2] - offset, np.nan)
    offered = np.isfinite([layer.detail for layer in layers]).sum(axis=0)
    sun_height = float(np.mean([layer.view.sun[2] for layer in layers]))
    return _Pass(offered, count, level, means[:VIEW_TERMS], moments, parallax, sun_height)


def _upper_middle(levels: Array) -> Array:
    """The median of each cell's passes, the brighter of two: shadows only darken."""
    ranked = np.sort(levels, axis=0)  # NaN goes last
    return np.take_along_axis(ranked, np.minimum(np.isfinite(levels).sum(axis=0) // 2, len(levels) - 1)[None], 0)[0]


def _pooled(layers: Array) -> Array:
    flat = layers.reshape(-1, *layers.shape[-2:]).astype(np.float32)
    return np.array([cv2.GaussianBlur(layer, (0, 0), POOLING_CELLS) for layer in flat]).reshape(layers.shape)
