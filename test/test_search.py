"""The search's parts, on layers made by hand."""

import numpy as np
import pytest

from brdf_mapping.cell_values import Coverage
from brdf_mapping.grid import Grid, whole
from brdf_mapping.reflectance.layers import Searched
from brdf_mapping.reflectance.moments import Fit, Moments, Observation, RunningSums
from brdf_mapping.reflectance.patch import Patch, merged
from brdf_mapping.reflectance.scoring import Scores
from brdf_mapping.reflectance.surface import Surface
from brdf_mapping.sampling.horizon import shadow_depth
from brdf_mapping.sampling.surface import without_spikes
from camo_common.regions import Region
from camo_common.sun import direction


def box(left, top, width, height):
    return Region(left, top, np.ones((height, width), bool))


@pytest.mark.parametrize("seed", range(5))
def test_running_sums_give_the_weighted_regression(seed):
    rng = np.random.default_rng(seed)
    hot, lobe, contrast, weights = rng.random((4, 9, 2, 2), np.float32)
    sums = RunningSums((2, 2))
    for view in range(9):
        sums.add(whole((2, 2)), weights[view], Observation(hot[view], lobe[view], *[contrast[view]] * 3), 1)
    slope = np.polyfit(hot[:, 1, 0], contrast[:, 1, 0], 1, w=weights[:, 1, 0] ** 0.5)[0]
    assert Fit.of(sums.moments(*np.ones((3, 2, 2)))).lack[1, 0] == pytest.approx(-slope, abs=1e-3)


@pytest.mark.parametrize("azimuth", [0, 70, 180, 260])
def test_a_shadow_falls_away_from_the_sun(azimuth):
    height = np.zeros((101, 101), np.float32)
    height[47:54, 47:54] = 5
    sun = direction(np.array(45.0), np.array(azimuth))
    depth = shadow_depth(height, 0.25, sun)
    away = np.array([sun[1], -sun[0]]) / np.hypot(*sun[:2]) / 0.25  # rows and columns a metre
    depths = [depth[tuple((50 + metres * away).round().astype(int))] for metres in (-3, 3, 8)]
    assert depths == pytest.approx([0, 2.9, 0], abs=0.6)


def test_a_spike_goes_and_a_tree_and_a_tent_stay():
    height = np.zeros((80, 80), np.float32)
    height[10:30, 10:30], height[50:58, 50:58] = 9, 1.5
    spiked = height.copy()
    spiked[60:66, 10:16] = 9
    assert np.array_equal(without_spikes(spiked, 0.25), height)


def test_an_object_across_a_road_hides_neither_itself_nor_half_the_road():
    road, sheet = Patch(box(0, 20, 200, 10), 9, 5, goes_on=True), Patch(box(90, 15, 20, 20), 6, 5)
    loose = Patch(box(88, 13, 24, 24), 4, 5, lack=0.4)
    found = sorted(merged([road, sheet, loose]), key=lambda one: one.region.left)
    assert [one.goes_on for one in found] == [True, False, True]
    assert (found[1].region.box, found[1].score) == (sheet.region.box, 6)


def test_the_top_of_a_canopy_is_not_clear_ground():
    def flawless(side):
        ones = np.ones((side, side), np.float32)
        return Scores(Moments(*[ones] * len(Moments._fields)), 0 * ones, 0 * ones, 0 * ones, 0.05 * ones, 0 * ones)

    grid, level = Grid(0, 0, 0.25, (32, 32)), np.zeros((32, 32), np.float32)
    height = level.copy()
    height[:, 16:] = 10
    surface = Surface(whole(grid.shape), grid, height, level, np.full((32, 32, 4), 255, np.uint8))
    layers = Searched([flawless(32), flawless(16)], level, level + 1, level > 0, level + 9).layers(surface, 2)
    assert np.array_equal(layers.coverage == Coverage.JUDGED, height == 0)
    assert np.array_equal(np.isfinite(layers.detectable), height == 0)
