"""Compresses each pixel's brightness under the lights to a few coefficients."""

import cv2
import numpy as np
from numpy.polynomial.chebyshev import chebvander

from brdf_mapping.fixed_camera.photos import Photos
from brdf_mapping.reflectance.brightness import log_light
from camo_common.arrays import Array

MOST_TERMS = 3
DARKEST = 0.008  # of full scale
SHADOW_BELOW = 1.5  # of log brightness, under what the pixel's albedo and the frame's light would give
RIDGE = 0.05
LEAST_SPREAD = 0.05  # of the sines of a pixel's zenith angles


def compress(photos: Photos, lights: Array) -> tuple[Array, Array]:
    """Chebyshev coefficients over the light's zenith angle, then the log of their misfit; and where they mean anything."""
    count, rows, columns = photos.greys.shape
    values = log_light(photos.greys).reshape(count, -1)
    usable = ((photos.clipped < 0.25) & (photos.greys > DARKEST)).reshape(count, -1)
    # Albedo and exposure drop out.
    values -= np.median(values[:, :: max(1, values.shape[1] // 4000)], axis=1, keepdims=True)
    values -= (values * usable).sum(axis=0) / np.maximum(usable.sum(axis=0), 1).astype(np.float32)
    values -= np.median(values[:, :: max(1, values.shape[1] // 4000)], axis=1, keepdims=True)
    weights = (usable & (values > -SHADOW_BELOW)).astype(np.float32)

    sines = np.hypot(lights[:, 0], lights[:, 1])
    terms = min(MOST_TERMS, max(1, count // 4))
    series = chebvander(2 * (sines - sines.min()) / max(np.ptp(sines), 1e-6) - 1, terms)
    basis = np.column_stack([series, lights[:, :2]]).astype(np.float32)  # the last two take up the surface's tilt
    size = basis.shape[1]
    normal = (weights.T @ (basis[:, :, None] * basis[:, None]).reshape(count, -1)).reshape(-1, size, size)
    fit = np.linalg.solve(normal + RIDGE * np.eye(size, dtype=np.float32), ((weights * values).T @ basis)[..., None])[
        ..., 0
    ]
    samples = weights.sum(axis=0)
    misfit = (weights * (values - basis @ fit.T) ** 2).sum(axis=0) / np.maximum(samples - size, 1)

    mean, square = np.array([sines, sines**2], np.float32) @ weights / np.maximum(samples, 1)
    judged = (samples > terms + 2) & (square - mean**2 > LEAST_SPREAD**2)
    features = np.column_stack([fit[:, 1 : terms + 1], 0.5 * np.log(misfit + 1e-4)]).reshape(rows, columns, -1)
    return np.dstack([cv2.medianBlur(layer, 5) for layer in cv2.split(features)]), judged.reshape(rows, columns)
