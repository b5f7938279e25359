"""A cell's views of one pass, compressed to the sums that a regression on the hot spot and a mirror lobe needs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from brdf_mapping.grid import Window
from camo_common.arrays import Array

STRONGEST_GROUND = 1.2  # of the pass's hot spot: more is likelier a cloud's edge


class Observation(NamedTuple):
    """One view of some spots. Brightness is a log."""

    hot: Array  # the ground's hot spot, as this view should show it
    lobe: Array  # the mirror lobe of the cell's own slope
    contrast: Array  # the spot's brightness less its surroundings'
    wide_contrast: Array  # less wider surroundings'
    around: Array  # the surroundings' brightness, less the frame's gain


class Moments(NamedTuple):
    """Weighted sums over the views, of products about the pass's own means. Those of several passes add up."""

    views: Array  # the sum of the weights
    freedom: Array  # less what the means took
    hot_hot: Array
    hot_lobe: Array
    lobe_lobe: Array
    hot_contrast: Array
    lobe_contrast: Array
    contrast_contrast: Array
    hot_wide_contrast: Array
    hot_ground: Array  # of the surroundings' own brightness, as far as it is sure to follow the hot spot
    albedo_contrast: Array  # the spot's usual contrast, times `views`
    shade: Array  # the share of the samples on and around the spot that a wide shadow covers, likewise


class RunningSums:
    """Takes one view at a time, so that memory does not grow with their number."""

    # Places in an `Observation`, in the order of `Moments`.
    _PRODUCTS = ((0, 0), (0, 1), (1, 1), (0, 2), (1, 2), (2, 2), (0, 3), (0, 4))

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._weights = np.zeros((3, *shape), np.float32)  # plain, squared, and times the sunshine
        self._values = np.zeros((len(Observation._fields), *shape), np.float32)
        self._products = np.zeros((len(self._PRODUCTS), *shape), np.float32)

    def add(self, window: Window, weights: Array, seen: Observation, sunshine: float) -> None:
        """`sunshine` is the share of the pass's hot spot that the frame's gain took out of `around`."""
        weighted = [weights * value for value in seen]
        products = (weighted[one] * seen[other] for one, other in self._PRODUCTS)
        terms = (weights, weights * weights, weights * sunshine, *weighted, *products)
        for total, term in zip((*self._weights, *self._values, *self._products), terms, strict=True):
            total[window] += term

    def moments(self, albedo_contrast: Array, shade: Array, sure_share: Array) -> Moments:
        """`sure_share` is how much of the measured hot spot can be believed."""
        views, squares, sunshine = self._weights
        inverse = 1 / (views + 1e-6)
        hot_hot, *others, hot_around = (
            product - self._values[first] * self._values[second] * inverse
            for product, (first, second) in zip(self._products, self._PRODUCTS, strict=True)
        )
        hot_hot, freedom = np.maximum(hot_hot, 0), np.maximum(views - squares * inverse, 0)
        ground = hot_around / (hot_hot + 1e-6) + sunshine * inverse
        hot_ground = hot_hot * np.clip(ground - _excess(ground[freedom >= 2]), 0, STRONGEST_GROUND) * sure_share
        return Moments._make([views, freedom, hot_hot, *others, hot_ground, views * albedo_contrast, views * shade])


def _excess(ground: Array) -> float:
    """Views tell how places differ in their hot spot, but hardly its level, least of all under a cloud that stays.

    So the level is taken low enough for the sunniest quarter of the ground to be credible.
    """
    return max(0.0, float(np.percentile(ground, 75)) - STRONGEST_GROUND) if ground.size else 0.0


@dataclass(frozen=True)
class Fit:
    """The regression of the contrast."""

    lack: Array  # of the hot spot: 0 is the surroundings' own, and 1 is none at all. Gloss takes it beyond 1
    gloss: Array
    residual: Array  # the sum of squares. A glint is explained first, or a glossy tarp would count as noisy
    freedom: Array

    @classmethod
    def of(cls, sums: Moments) -> "Fit":
        inverse = 1 / (sums.hot_hot + 1e-5)
        lack = -sums.hot_contrast * inverse
        glint = np.maximum(sums.lobe_contrast + sums.hot_lobe * lack, 0) * (lack > 0)
        gloss = glint / (np.maximum(sums.lobe_lobe - sums.hot_lobe**2 * inverse, 0) + 1e-3)
        residual = np.maximum(sums.contrast_contrast + sums.hot_contrast * lack - gloss * glint, 0)
        return cls(lack, gloss, residual, np.maximum(sums.freedom - 1, 0))
