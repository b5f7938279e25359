import csv
import shutil
from dataclasses import replace
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest
import rasterio
from scipy.spatial.transform import Rotation

from brdf_mapping.grid import Field
from brdf_mapping.place_stack import stack_at
from brdf_mapping.settings import RecordSettings
from brdf_mapping.survey.sensors import Sensors
from brdf_mapping.survey.store import Survey
from camo_bringup.demo.flight import SITE, STARTS, fly
from camo_bringup.demo.meadow import GRID, TARPS, Meadow
from camo_bringup.demo.recording import TOPICS, header, message, pass_messages, write_bag
from camo_common.attitude import mount_attitude

from helpers import assert_finds_the_hidden, camo, findings, iou, refusal, write_drone_photo


def cameras(folder):
    with (folder / "cameras.csv").open() as file:
        return list(csv.DictReader(file))


def positions(rows):
    places = SITE.to_metres(np.array([[row["latitude"], row["longitude"]] for row in rows], float))
    return np.column_stack([places, [float(row["height"]) for row in rows]])


def bags_of(folder, passes, keep=lambda topic: True):
    return [
        write_bag(folder / f"bag_{n}", (one for one in pass_messages(exposures, n) if keep(one[0])))
        for n, exposures in enumerate(passes, 1)
    ]


def photos_of(folder, passes, hours_ahead, **options):
    for number, exposure in enumerate(exposure for one in passes for exposure in one):
        clock = datetime.fromtimestamp(exposure.time_ns / 1e9, timezone.utc) + timedelta(hours=hours_ahead)
        write_drone_photo(folder / f"DJI_{number:04}.JPG", exposure, clock, **options)
    return folder


def static_link(frame, attitude):
    rotation = message("geometry_msgs/Quaternion", *attitude.as_quat())
    mount = message("geometry_msgs/Transform", message("geometry_msgs/Vector3", 0, 0, 0), rotation)
    link = message("geometry_msgs/TransformStamped", header(0, "base_link"), frame, mount)
    return message("tf2_msgs/TFMessage", [link])


def test_the_mask_covers_what_is_hidden(mapped, meadow, passes):
    assert_finds_the_hidden(findings(mapped))
    true = np.array([exposure.position for one in passes for exposure in one])
    gps_bias = (positions(cameras(mapped)) - true).mean(axis=0)
    with rasterio.open(mapped / "mask.tif") as file:
        mask, (rows, columns) = file.read(1), np.indices(file.shape)
        east, north = (np.transpose(file.xy(rows.ravel(), columns.ravel())) - SITE.origin - gps_bias[:2]).T.reshape(
            2, *mask.shape
        )
        assert (file.crs, file.nodata) == (SITE.crs, 255)
    assert iou(mask == 1, Field(GRID, meadow.material.astype(np.float32)).at(east, north) > 0.5) > 0.7
    assert mask[0, 0] == 255  # seen once or never, and so not clear
    for name in ("score", "coefficients", "clusters", "orthophoto"):
        with rasterio.open(mapped / f"{name}.tif") as layer:
            assert (layer.transform, layer.shape) == (file.transform, mask.shape)


def test_cameras_are_placed_far_better_than_by_gps(mapped, passes):
    rows = cameras(mapped)
    assert [(int(row["pass"]), int(row["frame"])) for row in rows] == [(p, f) for p in (1, 2, 3) for f in range(1, 16)]
    true, found = (a - a.mean(axis=0) for a in (np.array([e.position for p in passes for e in p]), positions(rows)))
    turned = Rotation.align_vectors(true, found)[0].apply(found) * np.linalg.norm(true) / np.linalg.norm(found)
    assert np.median(np.linalg.norm(turned - true, axis=1)) < 0.05


def test_the_stack_of_a_place(mapped):
    samples = stack_at(mapped, *SITE.to_places(np.array(TARPS[0][:2])))
    assert {sample.pass_number for sample in samples} == {1, 2, 3}
    assert len(samples) > 15
    assert all(sample.camera[2] > 0.6 for sample in samples)
    assert samples[0].sun[0] > 0.5 > -0.5 > samples[-1].sun[0]  # east in the morning, west in the afternoon


def test_a_new_pass_reuses_the_others_features(bags, mapped, tmp_path):
    done = camo("map", *bags[:2], "--out", tmp_path)
    assert "2 passes under 2 suns" in done.stdout
    features = {file.name: file.stat().st_mtime_ns for file in (tmp_path / "survey" / "cache").glob("*.features")}
    assert len(features) == 30
    camo("map", tmp_path, bags[2], "--out", tmp_path)
    assert features.items() < {f.name: f.stat().st_mtime_ns for f in (tmp_path / "survey" / "cache").iterdir()}.items()
    assert findings(tmp_path) == findings(mapped)


def test_the_papers_method_splits_the_ground_itself(mapped, tmp_path):
    camo("map", mapped, "--method", "paper", "--coefficients", 5, "--out", tmp_path)
    with rasterio.open(tmp_path / "coefficients.tif") as file:
        assert file.count == 5
    assert len(findings(tmp_path)) > 20


def test_an_empty_meadow_has_nothing(tmp_path):
    empty = Meadow.grown(seed=2, empty=True)
    done = camo("map", *bags_of(tmp_path, [fly(empty, start) for start in STARTS]), "--out", tmp_path / "map")
    assert done.stdout.startswith("Nothing found")
    assert findings(tmp_path / "map") == []


@pytest.mark.parametrize("hours_ahead", [2, 0], ids=["local time", "UTC"])
def test_one_folder_of_photos_with_no_time_zone(passes, tmp_path, hours_ahead):
    folder = photos_of(tmp_path / "DCIM", passes, hours_ahead)
    (folder / "._DJI_0000.JPG").write_bytes(b"\0\5\26\7")
    (folder / "DJI_0007 <b>.JPG").write_bytes(b"")
    camo("map", folder, "--out", tmp_path / "map")
    starts = {row["pass"]: row["utc"][:16] for row in reversed(cameras(tmp_path / "map"))}
    assert starts == {str(n): start.strftime("%Y-%m-%dT%H:%M") for n, start in enumerate(STARTS, 1)}
    assert_finds_the_hidden(findings(tmp_path / "map"))
    assert "DJI_0007 &lt;b&gt;.JPG" in (tmp_path / "map" / "report.html").read_text()


@pytest.mark.parametrize("given_by", ["tf_static", "option"])
def test_an_oblique_camera(meadow, tmp_path, given_by):
    links = [("/tf_static", static_link("camera_optical_frame", mount_attitude(0, -45, 0)))] * (given_by == "tf_static")
    for number, start in enumerate(STARTS):
        write_bag(tmp_path / "bags" / str(number), [*links, *pass_messages(fly(meadow, start, -45), number)])
    camo("map", tmp_path / "bags", "--out", tmp_path / "map", *(["--mount-pitch", -45] * (given_by == "option")))
    rows = cameras(tmp_path / "map")
    assert len(rows) >= 43
    assert np.median([float(row["pitch"]) for row in rows]) == pytest.approx(-45, abs=2)
    assert_finds_the_hidden(findings(tmp_path / "map"))


def test_no_calibration_is_said_and_overcome(passes, tmp_path):
    done = camo(
        "map", *bags_of(tmp_path, passes, lambda topic: topic != TOPICS["camera_info"]), "--out", tmp_path / "m"
    )
    assert "no camera calibration" in done.stderr
    assert_finds_the_hidden(findings(tmp_path / "m"))


def test_strays_are_left_out_and_counted(passes, tmp_path):
    elsewhere = list(fly(Meadow.grown(seed=3), STARTS[1]))
    first = [replace(one, picture=elsewhere[0].picture) if n == 7 else one for n, one in enumerate(passes[0])]
    apart = [replace(one, position=one.position + np.array([300, 0, 0])) for one in elsewhere[5:10]]
    done = camo("map", *bags_of(tmp_path, [first, apart]), "--out", tmp_path / "map")
    assert "Pass 2 shares no ground" in done.stderr
    assert "1 of 20 frames do not fit" in done.stderr
    assert "1 pass under 1 sun" in done.stdout
    assert [(row["pass"], int(row["frame"])) for row in cameras(tmp_path / "map")] == [
        ("1", number) for number in range(1, 16) if number != 8
    ]


def test_a_wrong_clock_is_named_and_can_be_mended(passes, tmp_path):
    def shifted(name, ns, exposures):
        return write_bag(tmp_path / name, pass_messages([replace(e, time_ns=e.time_ns + ns) for e in exposures], 0))

    unset = shifted("unset", 10**9 - passes[0][0].time_ns, passes[0])
    night = shifted("night", -7 * 3600 * 10**9, passes[0][:5])  # too few frames to tell the true hour
    assert "clock was not set: give its true start as --pass-start" in refusal("map", unset, out=tmp_path / "map")
    assert "sun below the horizon" in refusal("map", night, out=tmp_path / "map")
    camo("map", unset, "--pass-start", "1=2026-06-18T09:30+02:00", "--out", tmp_path / "map")
    assert cameras(tmp_path / "map")[0]["utc"].startswith("2026-06-18T07:30:00")
    assert Survey(tmp_path / "map/survey").frames[0].shot.time_ns == passes[0][0].time_ns


def test_a_stored_survey_takes_a_time_zone_and_an_earlier_map_is_no_pass(passes, tmp_path):
    folder = photos_of(tmp_path / "DCIM", [passes[1][:6]], 2)
    camo("map", folder, "--out", folder / "first")
    for name, given in (("photos", folder), ("survey", folder / "first")):
        camo("map", given, "--time-zone", "-01:00", "--out", tmp_path / name)
        assert [frame.shot.time_ns for frame in Survey(tmp_path / name / "survey").frames] == [
            exposure.time_ns + 3 * 3600 * 10**9 for exposure in passes[1][:6]
        ]


@pytest.mark.parametrize(("frame", "pitch"), [("eye_optical_frame", 0), ("eye_optical_link", 0), ("eye_link", 90)])
def test_the_mount_of_each_kind_of_camera_frame(frame, pitch):
    down = Rotation.from_euler("y", pitch, degrees=True) if pitch else mount_attitude(0, -90, 0)
    sensors = Sensors(RecordSettings(mount_pitch=0))
    sensors.add_transforms(static_link(frame, down))
    assert (sensors.attitude(0, frame)[0].inv() * mount_attitude(0, -90, 0)).magnitude() < 1e-8


def test_passes_that_cannot_be_mapped(bags, passes, tmp_path):
    out = tmp_path / "map"
    (no_gps,) = bags_of(tmp_path, [passes[0][:3]], lambda topic: topic != TOPICS["fix"])
    assert "has no GPS" in refusal("map", no_gps, out=out)
    assert "geotag" in refusal("map", photos_of(tmp_path / "photos", [passes[0][:3]], 0, gps=False), out=out)
    far = [replace(one, position=one.position + np.array([5000, 0, 0])) for one in passes[1][:3]]
    assert "each site on its own" in refusal(
        "map", bags[0], write_bag(tmp_path / "far", pass_messages(far, 0)), out=out
    )
    blank = [replace(one, picture=np.zeros_like(one.picture)) for one in passes[0][:5]]
    assert "overlap" in refusal("map", write_bag(tmp_path / "blank", pass_messages(blank, 0)), out=out)


def test_an_earlier_maps_survey_is_never_lost(bags, mapped, tmp_path):
    shutil.copytree(mapped, tmp_path / "map")
    camo("map", bags[0], "--out", tmp_path / "map")
    assert len(list((tmp_path / "map" / "survey-1").glob("pass_*/*.jpg"))) == 45
    Survey.open_or_create(tmp_path / "map/survey/other_sites/far")
    assert "in the way" in refusal("map", tmp_path / "map", out=tmp_path / "map")
