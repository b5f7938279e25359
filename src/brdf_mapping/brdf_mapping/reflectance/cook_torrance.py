"""The reflectance model by which the paper motivates its features (equations 2 to 9, 15 and 16)."""

import numpy as np
from numpy.polynomial import Chebyshev

from camo_common.arrays import Array

VIEW_ZENITH = np.radians(45)


def cook_torrance(light: Array, view: Array, roughness: float) -> Array:
    """Of level ground, for unit vectors whose last axis is east, north and up. It has no Fresnel or diffuse term."""
    half = (light + view) / np.linalg.norm(light + view, axis=-1, keepdims=True)
    cos_squared = half[..., 2] ** 2
    facets = np.exp((cos_squared - 1) / cos_squared / roughness**2) / (np.pi * roughness**2 * cos_squared**2)
    lower = np.minimum(view[..., 2], light[..., 2])
    unmasked = np.minimum(1, 2 * half[..., 2] * lower / (half * view).sum(axis=-1))
    return facets * unmasked / (4 * light[..., 2] * view[..., 2])


def bench_curve(sines: Array, roughness: float) -> Array:
    """Against the sine of the light's zenith angle, with the camera opposite at 45 degrees."""
    light = np.stack([sines, np.zeros_like(sines), np.sqrt(1 - sines**2)], axis=-1)
    return cook_torrance(light, np.array([-np.sin(VIEW_ZENITH), 0, np.cos(VIEW_ZENITH)]), roughness)


def reconstruction(roughness: float, terms: int) -> Chebyshev:
    """That curve from its first Chebyshev terms."""
    return Chebyshev.interpolate(bench_curve, 511, args=(roughness,)).truncate(terms)
