import shutil
from datetime import datetime, timedelta, timezone

import cv2
import numpy as np
import pytest
from numpy.polynomial.chebyshev import chebvander
from scipy.spatial.transform import Rotation

from brdf_mapping.reflectance.cook_torrance import bench_curve, reconstruction
from brdf_mapping.reflectance.paper import expansion_matrix
from camo_bringup.demo.flight import SITE, Exposure, photograph
from camo_bringup.demo.meadow import TARPS, Meadow
from camo_bringup.demo.recording import write_stack
from camo_common.attitude import optical_attitude

from helpers import camo, grey, iou, refusal, write_drone_photo


@pytest.fixture(scope="module")
def original(meadow, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stack")
    return folder, write_stack(folder, meadow)


@pytest.fixture
def stack(original, tmp_path):
    return shutil.copytree(original[0], tmp_path / "images")


def overlap(stack, original, *options):
    camo("segment", stack, "--out", stack.parent / "out", *options)
    return iou(grey(stack.parent / "out" / "mask.png"), original[1])


def test_it_finds_what_the_papers_method_does_not(stack, original):
    (stack / "lights.lp").rename(stack.parent / "lights.lp")
    assert overlap(stack, original) > 0.9
    assert overlap(stack, original, "--method", "paper") < 0.3


def test_nothing_hidden(tmp_path):
    write_stack(tmp_path / "stack", Meadow.grown(seed=2, empty=True))
    assert camo("segment", tmp_path / "stack", "--out", tmp_path / "out").stdout.startswith("Nothing found")
    assert not grey(tmp_path / "out" / "mask.png").any()


def test_twelve_bit_grey_photos_that_shake(stack, original):
    rng = np.random.default_rng(0)
    for photo in list(stack.glob("*.jpg")):
        picture = cv2.imread(str(photo), cv2.IMREAD_GRAYSCALE).astype(np.uint16) * 16
        shake = np.column_stack([np.eye(2), rng.uniform(-4, 4, 2)])
        cv2.imwrite(str(photo.with_suffix(".tif")), cv2.warpAffine(picture, shake, (640, 480), borderMode=1))
        photo.unlink()
    assert overlap(stack, original) > 0.85


def test_a_table_as_a_spreadsheet_saves_it(stack, original):
    rows = [f"{n:02}.jpg;{90 - zenith:.2f};{137.5 * n % 360}" for n, zenith in enumerate(np.linspace(8, 68, 12))]
    text = "\r\n".join(
        ["File name;Elevation (°);Azimuth [deg]", *(r.replace(".", ",").replace(",jpg", ".jpg") for r in rows), ";;"]
    )
    (stack / "lights.lp").unlink()
    (stack / "lights.csv").write_text(text, encoding="utf-8-sig")
    assert overlap(stack, original) > 0.9


def test_the_sun_from_times_and_place(meadow, original, tmp_path):
    position = np.array([*TARPS[0][:2], 4.5])
    for hour in range(6, 17):
        time = datetime(2026, 6, 18, hour, 30, tzinfo=timezone.utc)
        sun = SITE.suns(np.array([round(time.timestamp()) * 10**9]))[0]
        view = photograph(meadow, meadow.albedo, sun, position, optical_attitude(0, -90, 0))
        exposure = Exposure(0, position, Rotation.identity(), *view)
        write_drone_photo(tmp_path / "mast" / f"{hour}.jpg", exposure, time + timedelta(hours=2))
    assert overlap(tmp_path / "mast", original) > 0.8


def test_stacks_that_cannot_be_read(stack):
    out = stack.parent / "out"
    cv2.imwrite(str(stack / "03.jpg"), np.zeros((9, 9), np.uint8))
    assert "03.jpg is 9x9" in refusal("segment", stack, out=out)
    (stack / "03.jpg").unlink()
    assert "03.jpg is not in" in refusal("segment", stack, out=out)
    (stack / "lights.lp").unlink()
    assert "give --lights" in refusal("segment", stack, out=out)


def test_the_papers_expansion_is_exact_over_the_whole_interval():
    x = np.random.default_rng(0).permutation(np.cos(np.linspace(0.02, np.pi - 0.02, 2000)))
    coefficients = np.array([0.5, -0.3, 0.2, 0.1])
    assert chebvander(x, 3) @ coefficients @ expansion_matrix(x, 4) == pytest.approx(coefficients, abs=0.02)


def test_cook_torrance_peaks_near_the_mirror_angle_and_is_reconstructed():
    sines = np.sin(np.radians(np.arange(77)))
    assert np.argmax(bench_curve(sines, 0.1)) in (45, 46)
    curve = bench_curve(sines, 0.4)
    errors = [np.abs(reconstruction(0.4, terms)(sines) - curve).mean() / curve.mean() for terms in (3, 7, 13)]
    assert errors[0] > 0.1
    assert max(errors[1:]) < 0.05
