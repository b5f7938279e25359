"""Floors on public data. benchmarks/ gives the figures themselves."""

import json

import pytest

from helpers import camo, findings, refusal


@pytest.mark.parametrize("name", ["spot_raw", "spot_compressed"])
def test_real_bags_give_masks(data, tmp_path, name):
    camo("detect", data / "bags" / f"{name}.bag", "--out", tmp_path)
    frames = json.loads((tmp_path / "detections.json").read_text())["frames"]
    assert len(frames) == len(list(tmp_path.glob(f"masks/{name}/*/000001.png"))) > 1


def test_a_bag_with_no_camera_lists_its_topics(data, tmp_path):
    assert "has no camera images; its topics are: /" in refusal("detect", data / "bags/no_camera", out=tmp_path / "o")


def test_balanced_on_camo(data, tmp_path):
    camo("eval", data / "cod/test/CAMO", "--out", tmp_path)
    assert json.loads((tmp_path / "metrics.json").read_text())["s"] >= 0.85


def test_a_survey_with_nothing_hidden(data, tmp_path):
    camo("map", data / "surveys/nothing_hidden", "--out", tmp_path)
    assert findings(tmp_path) == []


def test_appearance_takes_no_shrub_for_an_object(data, tmp_path):
    done = camo("map", *sorted(data.glob("surveys/three_passes/pass_*")), "--appearance", "--out", tmp_path)
    assert "may be shrubs" in done.stderr
    assert [one["evidence"] != "appearance" for one in findings(tmp_path)] == [True] * 12
