"""The moments of some passes in; out, at each scale, each spot's lack of a hot spot and how sure that is.

The score is the lack over its spread, which is what ordinary ground would show at that place by chance.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from brdf_mapping.reflectance.moments import Fit, Moments
from brdf_mapping.reflectance.pyramid import SCALES, Pyramid, blurred, halved, over_spot
from brdf_mapping.reflectance.surface import Surface
from brdf_mapping.sampling.brightness import GAMMA
from camo_common.arrays import Array


@dataclass(frozen=True)
class Tuning:
    """Spreads are standard deviations of the lack, unless they say otherwise."""

    least_freedom: float = 1.3  # it takes about three views to tell a trend from noise
    few_views: float = 1.0  # widens the spread as Student's t does, by this over the freedom squared
    of_one_sun: float = 0.35  # the share of the tails from shadows and parallax, which another sun does not repeat
    unconfirmed: float = 2.0  # how much a lack is marked down as far as other suns should show it and do not
    least_spread: float = 0.04  # however many suns agree
    sensor_noise: float = 0.004  # of a spot's log brightness
    borrowed_freedom: float = 2.0  # with which the neighbours' residuals steady a spot's own
    nature: float = 0.04  # plain ground differs that much from spot to spot
    by_brightness: float = 0.15  # for each unit of log contrast: other ground has another hot spot
    by_colour: float = 0.3  # likewise
    most_by_looks: float = 0.13  # of the two together, so that a bright tarp is still found
    by_shade: tuple[float, ...] = (0, 0, 1.0, 1.5, 1.5)  # by scale, amid cloud shadows, which are never small
    by_roughness: float = 0.25  # of a view's contrast, for each metre of it: heights are unsure there
    parallax: float = 0.3  # the share of the finest residuals' variance that passes for a trend
    ring: tuple[int, int] = (7, 19)  # cells a side, between which the neighbours' scatter is measured
    # By scale. Beyond it a lack counts for less and less: no sheet has it, but the edge of a drifting cloud does.
    largest_lack: tuple[float, ...] = (2.5, 2.5, 2.0, 1.7, 1.7)
    tails: tuple[float, ...] = (1.55, 1.05, 1.05, 1.05, 1.05)  # by scale: real ground has heavier tails than a Gaussian


TUNING = Tuning()


@dataclass(frozen=True)
class Scores:
    """Of one scale."""

    moments: Moments
    lack: Array
    wide_lack: Array  # against wider surroundings, so that it is even across a large object
    gloss: Array
    spread: Array  # infinite where too few views are of use
    score: Array

    @property
    def ground(self) -> Array:
        """The share of the pass's hot spot that the surroundings surely have."""
        return self.moments.hot_ground / (self.moments.hot_hot + 1e-6)


class Scorer:
    """Scores any set of the passes over one surface."""

    def __init__(self, passes: list[list[Moments]], suns: list[int], surface: Surface) -> None:
        """`passes` is by pass and scale, and `suns` numbers the sun of each."""
        self._passes, self._suns = passes, suns
        self._roughness = [
            over_spot(halved(cv2.dilate(over_spot(surface.roughness), None), scale)) for scale in range(SCALES)
        ]
        self._colour = _colour_contrasts(surface.colour)
        self._trust = [_trust([one[scale] for one in passes]) for scale in range(SCALES)]

    def scores(self, weights: dict[int, float], discount: float) -> list[Scores]:
        """By scale, of the passes at those places in the list, with those weights. Scores are times `discount`."""
        scores = []
        for scale in range(SCALES):
            sums, by_sun = self._summed(weights, scale)
            fit = Fit.of(sums)
            if not scale:
                finest = fit  # its residuals tell of parallax at every scale
            # An object would show under each sun as far as that sun's views can tell.
            expected = _concentration([one.hot_hot for one in by_sun])
            spread = self._spread(scale, sums, fit, finest) * (1 - TUNING.of_one_sun * (1 - expected))
            spread = np.hypot(spread, np.float32(TUNING.least_spread))
            shown = _concentration([np.maximum(-one.hot_contrast, 0) for one in by_sun])
            largest = TUNING.largest_lack[scale]
            score = discount * np.minimum(fit.lack, largest**2 / np.maximum(fit.lack, largest)) / spread
            score /= 1 + TUNING.unconfirmed * np.maximum(shown - expected, 0)
            wide_lack = -sums.hot_wide_contrast / (sums.hot_hot + 1e-5) * np.isfinite(spread)
            scores.append(Scores(sums, fit.lack, wide_lack, fit.gloss, spread, score))
        return scores

    def _summed(self, weights: dict[int, float], scale: int) -> tuple[Moments, list[Moments]]:
        """Over all those passes, and over those of each sun."""
        if len(weights) == 1:
            return (only := self._passes[next(iter(weights))][scale]), [only]
        shape = (len(Moments._fields), *self._colour[scale].shape)
        by_sun: dict[int, Array] = defaultdict(lambda: np.zeros(shape, np.float32))
        for index, weight in weights.items():
            trust = weight * self._trust[scale][index]
            for total, layer in zip(by_sun[self._suns[index]], self._passes[index][scale], strict=True):
                cv2.accumulateProduct(layer, trust, total)
        return Moments(*reduce(np.add, by_sun.values())), [Moments(*one) for one in by_sun.values()]

    def _spread(self, scale: int, sums: Moments, fit: Fit, finest: Fit) -> Array:
        known = (sums.freedom >= TUNING.least_freedom).astype(np.float32)
        # Wrong heights shift the texture between views: that shows in the finest residuals, and can mimic a trend.
        residual, freedom = (over_spot(halved(layer, scale)) for layer in (finest.residual, finest.freedom))
        noise = _variance(fit) + TUNING.parallax / 2**scale * residual / (freedom + 0.05)
        noise += (TUNING.by_roughness * self._roughness[scale]) ** 2

        brightness = sums.albedo_contrast / (sums.views + 1e-6)
        looks = (TUNING.by_brightness * brightness) ** 2 + (TUNING.by_colour * self._colour[scale]) ** 2
        looks = np.minimum(looks, 4 * TUNING.most_by_looks**2)
        unusual = looks - 2 * cv2.blur(looks, (15, 15))  # what is usual here shows in the neighbours' scatter
        nature = TUNING.nature**2 + np.clip(unusual, 0, TUNING.most_by_looks**2)

        nature += TUNING.by_shade[scale] ** 2 * sums.shade / (sums.views + 1e-6)

        spread = np.sqrt(noise / (sums.hot_hot + 1e-5) + nature)
        spread *= TUNING.tails[scale] * _excess_scatter(known * fit.lack / spread, known)
        spread *= 1 + TUNING.few_views / np.maximum(sums.freedom, 1) ** 2
        spread[known == 0] = np.inf
        return spread


def _variance(fit: Fit) -> Array:
    """Of one view's contrast."""
    around = blurred(fit.residual, 2) / (blurred(fit.freedom, 2) + 1e-3) + TUNING.sensor_noise**2
    own_freedom = np.maximum(fit.freedom - 0.5, 0)  # the lobe takes some
    return (fit.residual + TUNING.borrowed_freedom * around) / (own_freedom + TUNING.borrowed_freedom)


def _concentration(parts: list[Array]) -> Array:
    """1 where one part makes up the whole, and 1 / n where n share in it equally."""
    return (reduce(np.add, map(np.square, parts)) + 1e-12) / (reduce(np.add, parts) ** 2 + 1e-12)


def _trust(passes: list[Moments]) -> list[Array]:
    """Up to 1. Under one sun a spot may be half in shadow, or at a cloud's edge: that pass then counts for less."""
    if len(passes) == 1:
        return [np.ones_like(one.views) for one in passes]
    variances = [_variance(Fit.of(one)) for one in passes]
    precision = sum(one.freedom / variance for one, variance in zip(passes, variances, strict=True))
    usual = sum(one.freedom for one in passes) / (precision + 1e-6)
    return [np.minimum(2 * usual / variance, 1) for variance in variances]


def _excess_scatter(standard: Array, known: Array) -> Array:
    """By what factor the neighbours scatter more than their spreads say, as on crop rows and kerbs.

    An object only raises the lack. So what lies below 0 measures the noise even right beside it.
    """
    below = (2 * blurred(np.minimum(standard, 0) ** 2, 2.5) + 0.1) / (blurred(known, 2.5) + 0.1)
    total, count = (
        np.subtract(*(cv2.boxFilter(layer, -1, (side, side), normalize=False) for side in TUNING.ring[::-1]))
        for layer in (np.minimum(np.abs(standard), 3), known)
    )
    in_ring = 1.25 * (total + 60) / (count + 40)  # where few are known, it leans to the wide side
    return np.sqrt((1 + below + in_ring**2) / 2)


def _colour_contrasts(colour: Array) -> list[Array]:
    """By scale: the distance in log chromaticity between each spot and its surroundings."""
    red, green, blue = GAMMA * np.log(np.moveaxis(colour[..., :3], 2, 0) + np.float32(8))
    seen = (colour[..., 3] == 255).astype(np.float32)
    axes = [Pyramid(axis, seen) for axis in ((red - blue) / 2**0.5, (red + blue - 2 * green) / 6**0.5)]
    return [np.hypot(*(one.spots(scale)[0] - one.surroundings(scale) for one in axes)) for scale in range(SCALES)]
