"""Runs that are interrupted, and runs on a cluster, give what a plain run gives."""

import shutil
import signal
import subprocess
import time

import cv2
import pytest

from helpers import camo, program, refusal


@pytest.fixture(scope="module")
def archive(passes, bags, tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    for number, exposure in enumerate(passes[1][5:9]):
        cv2.imwrite(str(folder / f"a{number}.jpg"), exposure.picture)
    shutil.copytree(bags[0], folder / "bag")
    video = cv2.VideoWriter(str(folder / "walk.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, (640, 480))
    for exposure in passes[2] * 4:
        video.write(exposure.picture)
    video.release()
    return folder


@pytest.fixture(scope="module")
def detected(archive, tmp_path_factory):
    out = tmp_path_factory.mktemp("detected")
    camo("detect", archive, "--preset", "fast", "--out", out)
    return contents(out)


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path_factory.mktemp("dask")}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster.scheduler_address


def contents(folder, pattern="**/*"):
    return {file.relative_to(folder): file.read_bytes() for file in folder.glob(pattern) if file.is_file()}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_detect_goes_on(archive, detected, tmp_path, stop):
    arguments = ["detect", archive, "--preset", "fast", "--out", tmp_path]
    with subprocess.Popen([program("camo"), *arguments]) as first:
        while first.poll() is None and len(list(tmp_path.glob(".*/*/results/masks/walk/*"))) < 20:
            time.sleep(0.01)
        first.send_signal(stop)
    assert not (tmp_path / "detections.json").exists()
    (stage,) = tmp_path.glob(".*/*/results")
    (stage / "scores/a1.png").write_bytes(b"")  # as a power loss may leave it
    untouched = ["masks/a0.png", "masks/bag/camera_image_raw_compressed/000015.png", "masks/walk/000005.png"]
    written = [(stage / name).stat().st_mtime_ns for name in untouched]

    assert "Going on after" in camo(*arguments).stderr
    assert [(tmp_path / name).stat().st_mtime_ns for name in untouched] == written
    assert contents(tmp_path) == detected


def test_detect_on_a_cluster(archive, detected, scheduler, tmp_path):
    camo("detect", archive, "--preset", "fast", "--scheduler", scheduler, "--out", "out", cwd=tmp_path)
    assert contents(tmp_path / "out") == detected


def test_map_on_a_cluster(bags, mapped, scheduler, tmp_path):
    camo("map", *bags, "--scheduler", scheduler, "--out", "out", cwd=tmp_path)
    assert contents(tmp_path / "out", "[!r]*") == contents(mapped, "[!r]*")  # the report's ids differ


def test_a_scheduler_that_is_no_address(archive, tmp_path):
    pytest.importorskip("distributed")
    assert "no Dask scheduler answers" in refusal(
        "detect", archive, "--scheduler", "nonsense", out=tmp_path / "a" / "b"
    )
    assert not (tmp_path / "a").exists()
