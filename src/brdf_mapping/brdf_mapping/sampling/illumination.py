"""A pass's lattice samples and suns in; out, each frame's exposure and vignetting, and the ground's hot spot.

Soil and plants hide their own shadows when the sun is behind the camera, and so are brightest there. Under cloud they
are not, and reflectance can tell nothing.
"""

from dataclasses import dataclass

import numpy as np

from brdf_mapping.grid import Grid
from brdf_mapping.sampling.brightness_fit import BrightnessFit, vignetting_terms
from brdf_mapping.sampling.thumbnails import LatticeSamples
from camo_common.arrays import Array

HOT_SPOT_WIDTH = 1.2  # Hapke's h. The shape matters little, since its strength is measured
WEAKEST_HOT_SPOT = 0.15  # real ground in sunshine has 0.5 to 1
# Standard deviations of log brightness that could pass for a hot spot: a lens's or a grey sky's uneven shading, and
# the change of exposure from one end of a site to the other.
STRAY_SHADING, EXPOSURE_DRIFT = 0.003, 0.2


def hot_spot_shape(cos_phase: Array) -> Array:
    """Hapke's shadow-hiding term, scaled to fall by 1 from the hot spot to a phase angle of 60°."""
    tan_half = np.sqrt(np.maximum(1 - cos_phase, 0) / np.maximum(1 + cos_phase, 1e-3))
    return (1 + HOT_SPOT_WIDTH * 3**0.5) / (1 + tan_half / HOT_SPOT_WIDTH)


@dataclass(frozen=True)
class FrameGain:
    """What the camera and the site's usual ground add to a frame's log brightness."""

    exposure: float
    vignetting: Array
    hot_spot: float

    def at(self, off_axis: Array, cos_phase: Array) -> Array:
        first, second = self.vignetting.tolist()
        return self.exposure + off_axis * (first + second * off_axis) + self.hot_spot * hot_spot_shape(cos_phase)


@dataclass(frozen=True)
class Illumination:
    """Of one pass."""

    gains: list[FrameGain]  # by pose
    hot_spot: float  # the fall of the ground's log brightness from 0° to 60° of phase angle
    hot_spot_error: float  # its standard error
    albedo: Array  # log brightness on the lattice, less the gains; NaN where unseen
    albedo_drift: Array  # by how much that would fall if the hot spot were stronger by 1

    @property
    def removed(self) -> float:
        """The hot spot that the gains take out."""
        return float(np.mean([gain.hot_spot for gain in self.gains]))

    @property
    def frame_hot_spots(self) -> Array:
        return np.array([gain.hot_spot for gain in self.gains]) - self.removed + self.hot_spot

    @property
    def is_sunlit(self) -> bool:
        return self.hot_spot >= max(WEAKEST_HOT_SPOT, 2 * self.hot_spot_error)


def fit_illumination(samples: LatticeSamples, suns: Array, lattice: Grid) -> Illumination:
    """`suns` has a row for each pose of the pass."""
    albedo, drift = np.full((2, *lattice.shape), np.nan, np.float32)
    if not len(samples.frame):
        return Illumination([FrameGain(0, np.zeros(2), 0)] * len(suns), 0, np.inf, albedo, drift)
    shape = hot_spot_shape((samples.towards_camera * suns[samples.frame]).sum(axis=1))
    vignetting = vignetting_terms(samples.off_axis)
    # Clouds come and go, so each frame has a hot spot of its own. About its mean, it leaves the exposure alone.
    mean_shape = np.bincount(samples.frame, shape, len(suns)) / np.bincount(samples.frame, None, len(suns)).clip(1)
    fit = BrightnessFit(samples, np.column_stack([shape, vignetting]), shape - mean_shape[samples.frame]).robust()
    (hot_spot, *lens), of_frames = np.split(fit.factors(samples.brightness), [3])
    steps, exposures = (np.pad(one, (0, len(suns) - len(one))) for one in np.split(of_frames, 2))
    exposures -= steps * mean_shape

    # The gains average nothing, so that the evened pictures are as bright as the frames were.
    usual = float(np.mean(hot_spot * shape + vignetting @ lens))
    albedo.flat[fit.nodes] = fit.albedos(samples.brightness) + usual
    gains = [
        FrameGain(exposure - usual, np.array(lens), float(hot_spot) + step)
        for exposure, step in zip(exposures.tolist(), steps.tolist(), strict=True)
    ]
    plain = BrightnessFit(samples, vignetting).weighted(fit.weights)
    drift.flat[plain.nodes] = plain.albedos(shape)
    return Illumination(gains, *_measure_hot_spot(samples, shape, plain), albedo, drift)


def _measure_hot_spot(samples: LatticeSamples, shape: Array, fit: BrightnessFit) -> tuple[float, float]:
    """Its strength and standard error, from two independent signs. `fit` has no term for it."""
    both, weights = np.column_stack([shape, samples.brightness]), fit.weights

    # The curvature within the frames. Its error is told by how frames differ: their samples are far from independent.
    curvature, rest = fit.residuals(both).T
    information, evidence = (np.bincount(samples.frame, weights * curvature * one) for one in (curvature, rest))
    if (frames := np.count_nonzero(information > 1e-6)) < 3:
        return 0, np.inf
    by_curvature = evidence.sum() / information.sum()
    scatter = np.linalg.norm(evidence - information * by_curvature) / information.sum() * frames / (frames - 2)
    curvature_precision = 1 / (scatter**2 + STRAY_SHADING**2 * weights.sum() / information.sum())

    # The slope across the frames. Left out of the fit, it shows as a drift of the exposures across the site.
    drift, exposures = (one - one.mean() for one in fit.factors(both)[2:].T)
    by_slope, slope_precision = drift @ exposures / (drift @ drift + 1e-9), drift.var() / EXPOSURE_DRIFT**2

    precision = curvature_precision + slope_precision
    return float((curvature_precision * by_curvature + slope_precision * by_slope) / precision), precision**-0.5
