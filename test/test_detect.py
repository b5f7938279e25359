import json
import time

import cv2
import numpy as np
import pytest
from PIL import Image

from camo_bringup.demo.flight import STARTS, fly
from camo_bringup.demo.meadow import DECOY, Meadow
from camo_bringup.demo.recording import write_bag
from camo_common.errors import CamoError
from camo_perception.detector import Detection, Detector
from camo_perception.model_folder import PRESETS, ModelFolder
from camo_perception.prepare import prepare
from camo_perception.runtime.openvino_cpu import OpenVinoCpu
from camo_perception.settings import DetectorSettings
from camo_perception.tracker import Thumbnail, Tracker

from helpers import bgr_image, camo, grey, iou, raw_image, refusal, run


@pytest.fixture(scope="module")
def view(passes):
    return passes[0][7]


def results(out):
    return json.loads((out / "detections.json").read_text())


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_finds_the_decoy_and_is_quiet_on_nothing(preset, view, tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, view.picture.shape, np.uint8)
    empty = {
        "black": np.zeros_like(noise),
        "white": np.full_like(noise, 255),
        "noise": noise,
        "blur": cv2.GaussianBlur(view.picture, (0, 0), 25),
        "grass": next(fly(Meadow.grown(seed=2, empty=True), STARTS[0])).picture,
    }
    for name, picture in (empty | {"decoy": view.picture}).items():
        cv2.imwrite(str(tmp_path / f"{name}.png"), picture)
    camo("detect", tmp_path, "--preset", preset, "--out", tmp_path / "out")
    assert iou(grey(tmp_path / "out/masks/decoy.png"), view.material == DECOY) > 0.5
    assert [name for name in empty if grey(tmp_path / f"out/masks/{name}.png").any()] == []


def test_photos_as_people_save_them_give_one_mask(view, detector, tmp_path):
    folder = tmp_path / "photos"
    (folder / "day 2").mkdir(parents=True)
    rgb = Image.fromarray(view.picture[..., ::-1])
    turned = Image.Exif()
    turned[0x0112] = 6
    rgb.save(folder / "plain.png")
    rgb.save(folder / "day 2" / "plain.PNG")
    rgb.convert("RGBA").save(folder / "größe 雪.png")
    rgb.rotate(90, expand=True).save(folder / "turned.png", exif=turned)
    cv2.imwrite(str(folder / "deep.tif"), view.picture.astype(np.uint16) * 257)
    (folder / "._plain.png").write_bytes(b"\0\5\26\7")
    (folder / "Thumbs.db").write_bytes(b"x")
    for thumbnail in ("plain_thumb.jpg", "thumb_deep.jpg", "@eaDir/plain.png/SYNOPHOTO_THUMB_M.jpg"):
        (folder / thumbnail).parent.mkdir(parents=True, exist_ok=True)
        rgb.resize((64, 48)).save(folder / thumbnail)
    for _ in range(2):  # the second run must not take the first one's output for photos
        camo("detect", folder, "--out", folder / "out")

    expected = detector(view.picture)
    names = ["deep", "größe 雪", "plain", "plain-2", "turned"]
    assert sorted(frame["name"] for frame in results(folder / "out")["frames"]) == names
    for name in names:
        assert np.array_equal(np.asarray(Image.open(folder / f"out/masks/{name}.png")), expected.mask)
        assert np.array_equal(np.asarray(Image.open(folder / f"out/scores/{name}.png")), expected.score)


def test_a_video_reports_its_object_once(passes, tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "walk.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, (640, 480))
    for exposure in passes[0][5:10]:
        video.write(exposure.picture)
    video.release()
    camo("detect", tmp_path / "walk.avi", "--out", tmp_path / "out")
    assert sorted(mask.name for mask in (tmp_path / "out/masks/walk").iterdir()) == [f"{n:06}.png" for n in range(1, 6)]
    (found,) = results(tmp_path / "out")["objects"]
    assert found["frames_seen"] >= 4


def test_a_bag_with_two_cameras_depth_and_a_bad_frame(view, tmp_path):
    good, bad = bgr_image(view.picture), raw_image(bytes(9), 4, 4, "bgr8")
    depth = raw_image(bytes(32), 4, 4, "16UC1")
    bag = write_bag(tmp_path / "run", [("/left/image", good), ("/depth", depth), ("/right", bad), ("/right", good)])
    assert "frame 1 of /right" in camo("detect", bag, "--out", tmp_path / "out").stderr
    masks = sorted(str(mask.relative_to(tmp_path / "out/masks")) for mask in tmp_path.glob("out/masks/**/*.png"))
    assert masks == ["run/left_image/000001.png", "run/right/000002.png"]


def test_one_bad_photo_does_not_cost_the_others(view, tmp_path):
    (tmp_path / "in").mkdir()
    cv2.imwrite(str(tmp_path / "in/good.jpg"), view.picture)
    (tmp_path / "in/cut.jpg").write_bytes((tmp_path / "in/good.jpg").read_bytes()[:9000])
    assert "cut.jpg: it is damaged or cut short" in refusal(
        "detect", *(tmp_path / "in").iterdir(), out=tmp_path / "out"
    )
    assert run("detect", tmp_path / "in", "--out", tmp_path / "out").returncode == 1
    assert [mask.name for mask in (tmp_path / "out/masks").iterdir()] == ["good.png"]


def test_tiles_find_a_small_object_and_keep_a_large_one_whole(view, detector):
    truth = (view.material == DECOY).astype(np.uint8)
    empty = Meadow.grown(seed=2, empty=True)
    grass = [exposure.picture for start in STARTS[:2] for exposure in fly(empty, start)][:25]
    grass[12] = view.picture
    wide = np.vstack([np.hstack(grass[start : start + 5]) for start in range(0, 25, 5)])
    assert iou(detector(wide).mask, np.pad(truth, ((960, 960), (1280, 1280)))) > 0.4

    left, top, width, height = cv2.boundingRect(truth)
    close = np.s_[top - 50 : top + height + 50, left - 30 : left + width + 30]
    small, large = (detector(cv2.resize(view.picture[close], None, fx=zoom, fy=zoom)) for zoom in (2, 8))
    assert iou(cv2.resize(small.mask, large.mask.shape[::-1]), large.mask) > 0.85


def test_a_lower_threshold_never_loses_an_object(view):
    detector, areas = Detector(), []
    for threshold in (0.7, 0.5, 0.2, 0.02):
        detector.settings = DetectorSettings(threshold=threshold)
        areas.append(np.count_nonzero(detector(view.picture).mask))
    assert 0 < areas[0] < areas[1] < areas[2] < areas[3]


def test_the_python_call_refuses_what_is_no_frame(detector):
    with pytest.raises(CamoError, match="uint8"):
        detector(np.zeros((9, 9, 3)))


def test_the_tracker_follows_a_pan_and_ignores_a_flicker(view):
    def at(x, y):
        return Detection((x - 5, y - 5, 10, 10), (x, y), 100, 0.9)

    tracker, seen = Tracker(), []
    for step in range(4):
        frame = Thumbnail(view.picture[:, 60 * step : 60 * step + 400])
        seen.append(tracker.update(frame, [at(300 - 60 * step, 100), at(200, 400)], confirm_frames=3))
    assert [(ground.object_id, ground.frames_seen, ground.confirmed) for ground, _ in seen] == [
        (1, 1, False),
        (1, 2, False),
        (1, 3, True),
        (1, 4, True),
    ]
    assert [flicker.frames_seen for _, flicker in seen] == [1] * 4  # one pixel, but another place each time


def test_openvinos_first_call_runs_alone(monkeypatch):
    backend, events = OpenVinoCpu(prepare(ModelFolder.open("fast")), threads=2, streams=2), []
    monkeypatch.setattr(
        backend, "_infer_in_this_thread", lambda _: (events.append(1), time.sleep(0.1), events.append(-1))
    )
    list(backend.run(range(8)))
    assert events[:2] == [1, -1]
    assert np.cumsum(events).max() == 2
