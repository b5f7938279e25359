import numpy as np
import pytest
from pyproj import Geod
from scipy import ndimage

from brdf_mapping.grid import Grid
from brdf_mapping.site import Site
from camo_common.attitude import mount_attitude, optical_attitude, yaw_pitch_roll
from camo_common.lens import Lens
from camo_common.regions import find_regions, joined, paint_regions
from camo_common.sun import sun_directions
from camo_perception.tiles import merge_tiles, plan_tiles


@pytest.fixture(params=range(12))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.mark.parametrize("fisheye", [False, True])
def test_pixels_and_rays_are_inverse_at_any_size(rng, fisheye):
    distortion = (rng.uniform(-0.12, 0.1), rng.uniform(0, 0.03), 0.001, -0.001)
    lens = Lens((640, 480), tuple(rng.uniform(450, 700, 2)), (322.0, 236.0), distortion, fisheye)
    pixels = rng.random((50, 2)) * lens.size
    assert lens.pixels(lens.rays(pixels)) == pytest.approx(pixels, abs=0.01)
    assert lens.resized((320, 240)).rays((pixels + 0.5) / 2 - 0.5) == pytest.approx(lens.rays(pixels), abs=1e-6)


def test_attitude_comes_back(rng):
    yaw, pitch = rng.uniform(0, 360), rng.choice([-90, rng.uniform(-90, 0)])
    assert yaw_pitch_roll(optical_attitude(yaw, pitch, 0)) == pytest.approx((yaw, pitch, 0), abs=1e-5)


def test_the_default_mount_looks_down_with_the_top_forward():
    assert mount_attitude(0, -90, 0).apply([[0, 0, 1], [0, -1, 0]]) == pytest.approx(np.array([[0, 0, -1], [1, 0, 0]]))


def test_site_metres_are_true_anywhere(rng):
    latitude, longitude = rng.uniform(-79, 83), rng.choice([179.9999, rng.uniform(-180, 180)])
    site, azimuth = Site((latitude, longitude)), rng.uniform(0, 360)
    there = np.array(Geod(ellps="WGS84").fwd(longitude, latitude, azimuth, 100)[1::-1])
    step = site.to_metres(there) - site.to_metres(np.array(site.centre))
    heading = np.array([np.sin(np.radians(azimuth)), np.cos(np.radians(azimuth)), 0])
    assert step == pytest.approx(100 * site.from_true_north.apply(heading)[:2], abs=0.15)
    assert site.to_places(site.to_metres(there)) == pytest.approx(there, abs=1e-8)


def test_the_sun_at_noon_on_the_equinox():
    noon = np.array(["2026-03-20T12:07"], "datetime64[ns]").astype(np.int64)
    assert sun_directions(noon, 45, 0)[0] == pytest.approx([0, -(0.5**0.5), 0.5**0.5], abs=0.005)


def test_ground_tiles_cover_each_cell_once(rng):
    grid = Grid.around(rng.normal(0, 30, (5, 2)), rng.uniform(0.2, 1))
    covered = np.zeros(grid.shape, int)
    for window in grid.tiles(int(rng.integers(10, 90))):
        covered[window] += 1
        assert grid.part(window).centres()[0] == pytest.approx(grid.centres()[0][:, window[1]], abs=1e-4)
    assert (covered == 1).all()


def test_image_tiles_merge_without_seams(rng):
    picture = rng.integers(0, 256, rng.integers(20, 900, 2), np.uint8)
    windows = plan_tiles(picture.shape, int(rng.integers(100, 400)))
    assert np.array_equal(merge_tiles(picture.shape, windows, (picture[window] for window in windows)), picture)


def test_regions_add_up_to_their_mask(rng):
    mask = rng.random((40, 50)) < rng.uniform(0, 0.5)
    regions = find_regions(mask)
    assert sum(region.area for region in regions) == mask.sum()
    assert np.array_equal(paint_regions(regions, mask.shape), 255 * mask)


def test_regions_cut_at_a_seam_are_joined_again(rng):
    mask, seam = rng.random((30, 40)) < rng.uniform(0.1, 0.5), int(rng.integers(1, 39))
    parts = find_regions(mask[:, :seam]) + [region.moved(seam, 0) for region in find_regions(mask[:, seam:])]
    whole = sorted((region.box, region.area) for region in find_regions(mask))
    assert sorted((region.box, region.area) for region in joined(parts)) == whole
    assert len(whole) == ndimage.label(mask, np.ones((3, 3)))[1]
