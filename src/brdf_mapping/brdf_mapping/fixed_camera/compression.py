"""Compresses each pixel's brightness under the lights to a few coefficients."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.polynomial.chebyshev import chebvander

from brdf_mapping.fixed_camera.photos import Photos
from brdf_mapping.fixed_camera.shading import smooth_shading
from brdf_mapping.sampling.brightness import log_light
from camo_common.arrays import Array

MOST_TERMS = 3
DARKEST = 0.008  # of full scale
SHADOW_BELOW = 1.5  # of log brightness, under what the pixel's albedo and the frame's light would give
RIDGE = 0.05
LEAST_SPREAD = 0.05  # of the sines of a pixel's zenith angles


@dataclass(frozen=True)
class Features:
    """By row and column: Chebyshev coefficients over the light's zenith angle, then the log of their misfit."""

    plain: Array
    flattened: Array  # of the photos less their smooth shading
    judged: Array


def compress(photos: Photos, lights: Array) -> Features:
    count, rows, columns = shape = photos.greys.shape
    usable = ((photos.clipped < 0.25) & (photos.greys > DARKEST)).reshape(count, -1)
    values = _less_exposure(log_light(photos.greys).reshape(count, -1))
    values -= (values * usable).sum(axis=0) / np.maximum(usable.sum(axis=0), 1).astype(np.float32)  # less albedo
    values = _less_exposure(values)
    flattened = _less_exposure(values - smooth_shading(values.reshape(shape), usable.reshape(shape)).reshape(count, -1))
    weights = (usable & (values > -SHADOW_BELOW)).astype(np.float32)
    samples = weights.sum(axis=0)

    sines = np.hypot(lights[:, 0], lights[:, 1])
    terms = min(MOST_TERMS, max(1, count // 4))
    series = chebvander(2 * (sines - sines.min()) / max(np.ptp(sines), 1e-6) - 1, terms)
    basis = np.column_stack([series, lights[:, :2]]).astype(np.float32)  # the last two take up the surface's tilt
    size = basis.shape[1]
    normal = (weights.T @ (basis[:, :, None] * basis[:, None]).reshape(count, -1)).reshape(-1, size, size)
    moments = np.dstack([(weights * one).T @ basis for one in (values, flattened)])
    fits = np.linalg.solve(normal + RIDGE * np.eye(size, dtype=np.float32), moments)

    def features(brightness: Array, fit: Array) -> Array:
        misfit = (weights * (brightness - basis @ fit.T) ** 2).sum(axis=0) / np.maximum(samples - size, 1)
        layers = [*fit.T[1 : terms + 1], 0.5 * np.log(misfit + 1e-4)]
        return np.dstack([cv2.medianBlur(layer.reshape(rows, columns).astype(np.float32), 5) for layer in layers])

    mean, square = np.array([sines, sines**2], np.float32) @ weights / np.maximum(samples, 1)
    judged = (samples > terms + 2) & (square - mean**2 > LEAST_SPREAD**2)
    return Features(features(values, fits[..., 0]), features(flattened, fits[..., 1]), judged.reshape(rows, columns))


def _less_exposure(values: Array) -> Array:
    return values - np.median(values[:, :: max(1, values.shape[1] // 4000)], axis=1, keepdims=True)
