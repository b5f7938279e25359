import os
import re
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest

from camo_bringup.doctor import computer

from helpers import assert_finds_the_hidden, camo, findings, grey, refusal, run

WITHOUT_ROS_OR_TORCH = """
import sys
from camo_bringup.cli import main
main()
assert not {"distributed", "rclpy", "torch"} & set(sys.modules)
"""


@pytest.mark.parametrize("command", ["detect", "map", "segment", "train", "eval"])
def test_bad_input_is_one_line(command, tmp_path):
    if command == "train":
        pytest.importorskip("torch")
    (tmp_path / "empty").mkdir()
    for name, content in {"notes.txt": b"hello", "void.mcap": b"", "text.bag": b"hello", "text.mp4": b"hello"}.items():
        (tmp_path / name).write_bytes(content)
    names = ["missing", "empty", "notes.txt"] + ["void.mcap", "text.bag", "text.mp4"] * (command in ("detect", "map"))
    for name in names:
        assert name in refusal(command, tmp_path / name, out=tmp_path / "out")


def test_bad_options_are_one_line(tmp_path):
    photo, out = tmp_path / "photo.png", tmp_path / "out"
    cv2.imwrite(str(photo), np.zeros((9, 9), np.uint8))
    assert "from 0 to 1" in refusal("detect", photo, "--threshold", 50, out=out)
    assert "invalid choice" in refusal("detect", photo, "--preset", "best", out=out)
    assert "is no model" in refusal("detect", photo, "--model", tmp_path, out=out)
    assert "is a file" in refusal("detect", photo, out=photo)
    assert "two\\nlines" in refusal("detect", "two\nlines", out=out)
    assert "other files" in refusal("demo", out=tmp_path)
    no_cache = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    no_cache.pop("HF_HUB_CACHE", None)
    assert "--encoder-dir" in refusal("detect", photo, out=out, env=no_cache)


def test_help_loads_no_large_library():
    script = "import sys, camo_bringup.cli as c; c.build_parser(); print(*{'numpy', 'cv2', 'yaml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
    assert "detect" in camo().stdout


def test_the_demo_needs_no_torch_no_ros_and_once_prepared_no_network(tmp_path, offline):
    assert "balanced is ready" in camo("prepare", env=offline).stdout
    subprocess.run([sys.executable, "-c", WITHOUT_ROS_OR_TORCH, "demo", "--out", tmp_path], check=True, env=offline)
    assert_finds_the_hidden(findings(tmp_path))
    assert len(list(tmp_path.glob("masks/*/*/*.png"))) == 45
    assert len(list(tmp_path.glob("overlays/*/*/*.jpg"))) > 20
    assert 0.02 < np.mean(grey(tmp_path / "mask.png") > 0) < 0.2
    # Bokeh's script names hosts, so test_pages.py has a browser show that it asks for none.
    assert "://" not in re.sub("(?s)<script[^>]*>.*?</script>", "", (tmp_path / "report.html").read_text())


def test_the_demo_through_both_nodes(ros, tmp_path):
    camo("demo", "--ros", "--out", tmp_path / "demo")
    assert_finds_the_hidden(findings(tmp_path / "demo" / "node_survey" / "map"))
    assert sum(grey(mask).any() for mask in tmp_path.glob("demo/masks/*.png")) > 10


def test_the_doctor_says_how_to_mend_and_downloads_nothing(tmp_path, offline):
    (tmp_path / "file").touch()
    done = run("doctor", "--survey-dir", tmp_path / "file/survey", env=offline | {"XDG_CACHE_HOME": str(tmp_path)})
    faults = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("FAULT")]
    assert (done.returncode, faults[:2]) == (1, ["Model", "Disk"])
    assert "-> run `camo prepare --preset balanced`" in done.stdout


def test_the_doctor_sees_a_clock_that_was_never_set(monkeypatch):
    assert [remark.level for remark in computer.clock()] != ["FAULT"]
    monkeypatch.setattr(time, "time", lambda: 40.0)
    assert [remark.level for remark in computer.clock()] == ["FAULT"]
