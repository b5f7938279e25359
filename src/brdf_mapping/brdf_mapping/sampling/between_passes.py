"""Each pass's own illumination in; out, what follows from their all seeing the same ground."""

from dataclasses import replace

import cv2
import numpy as np

from brdf_mapping.grid import Field, Grid
from brdf_mapping.sampling.illumination import Illumination

TOLERANCE = 0.12  # of log brightness: a node that differs more between passes is shaded in one
SHAPE_ERROR = 0.3  # of a hot spot's strength, as measured by its curvature: grounds differ in its shape
LEAST_MISFIT = 0.03
FEWEST_NODES = 50


def with_one_albedo(passes: list[Illumination]) -> list[Illumination]:
    """Measures the hot spots again. One that is too weak leaves its pass's albedo sloping away from its own sun.

    That slope differs from sun to sun, and the true albedo's does not.
    """
    chosen = [index for index, one in enumerate(passes) if one.is_sunlit]
    if len(chosen) < 2:
        return passes
    sunlit = [passes[index] for index in chosen]
    albedos, drifts = (
        np.array([getattr(one, name).ravel() for one in sunlit], float) for name in ("albedo", "albedo_drift")
    )
    shared = np.isfinite(albedos) & (np.isfinite(albedos).sum(axis=0) > 1)
    if shared.sum(axis=1).min() < FEWEST_NODES:
        return passes
    nodes = shared.any(axis=0)
    shared, albedos, drifts = shared[:, nodes], np.nan_to_num(albedos[:, nodes]), np.nan_to_num(drifts[:, nodes])
    measured, errors, removed = np.array([(one.hot_spot, one.hot_spot_error, one.removed) for one in sunlit]).T
    albedos += (removed - measured)[:, None] * drifts
    prior = np.r_[1 / (errors**2 + (SHAPE_ERROR * measured) ** 2), np.full(len(sunlit), 1e-6)]

    # The unknowns are each pass's correction, and then its level.
    terms, weights, misfit = np.array([drifts, np.ones_like(drifts)]), shared.astype(float), LEAST_MISFIT
    for _ in range(6):
        weighted, totals = (terms * weights).reshape(2 * len(sunlit), -1), weights.sum(axis=0)
        own = np.einsum("apn,bpn,pq->apbq", terms * weights, terms, np.eye(len(sunlit))).reshape(len(prior), -1)
        centred = albedos - (weights * albedos).sum(axis=0) / totals
        # Hills and clouds shade the passes unlike, and smoothly: so a whole pass counts as one observation.
        precision = len(sunlit) / weights.sum() / misfit**2
        normal = precision * (own - (weighted / totals) @ weighted.T) + np.diag(prior)
        corrections, levels = np.split(
            np.linalg.solve(normal, precision * (terms * weights * centred).sum(axis=2).ravel()), 2
        )
        rest = albedos - corrections[:, None] * drifts - levels[:, None]
        rest -= (weights * rest).sum(axis=0) / totals
        misfit = max(LEAST_MISFIT, 1.5 * float(np.median(np.abs(rest[shared]))))
        weights = shared / (1 + (rest / (2 * misfit)) ** 2)
    better = dict(zip(chosen, np.clip(measured + corrections, measured / 2, 2 * measured).tolist(), strict=True))
    return [replace(one, hot_spot=better.get(index, one.hot_spot)) for index, one in enumerate(passes)]


def pass_offsets(passes: list[Illumination], lattice: Grid, smoothing: float) -> list[Field]:
    """By how much each pass is brighter than the others, over stretches of `smoothing` metres."""
    levels = np.ma.masked_invalid([one.albedo for one in passes])
    offsets = np.zeros(levels.shape, np.float32)
    for round_number in range(4):
        departures = (levels - np.ma.median(levels - offsets, axis=0)).filled(np.nan)
        for offset, departure in zip(offsets, departures, strict=True):
            tolerance = TOLERANCE if round_number else np.inf
            weight = np.nan_to_num(1 / (1 + ((departure - offset) / tolerance) ** 2)).astype(np.float32)
            total, weights = (
                cv2.GaussianBlur(a, (0, 0), smoothing / lattice.cell)
                for a in (np.nan_to_num(departure) * weight, weight)
            )
            offset[:] = total / (weights + 1e-9)
    return [Field(lattice, offset) for offset in offsets]
