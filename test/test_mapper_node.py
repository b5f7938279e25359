from dataclasses import replace

import numpy as np
import pytest
import rasterio

from brdf_mapping.survey.store import Survey
from camo_bringup.demo.recording import pass_messages, write_bag

from helpers import assert_finds_the_hidden, camo

msg = pytest.importorskip("camo_msgs.msg", reason="ROS 2 and camo_msgs are not installed")
from std_srvs.srv import Trigger  # noqa: E402

from brdf_mapping.ros.map_messages import TOPICS  # noqa: E402
from brdf_mapping.ros.mapper_node import LATCHED  # noqa: E402

NODE = "brdf_mapper"


def start(ros, survey, **parameters):
    node = ros.start(NODE, survey_dir=survey, image_transport="compressed", **parameters)
    ros.state(NODE, "no camera")
    return node


def test_passes_across_a_kill_give_the_map_of_the_command(ros, bags, tmp_path):
    survey = tmp_path / "survey"
    statuses = ros.collect(msg.SurveyStatus, f"{NODE}/status", LATCHED)
    node = start(ros, survey, stale_after=1000)
    ros.play(bags[0], rate=15)
    ros.until(lambda: statuses and statuses[-1].frames == 15)
    node.kill()

    node = start(ros, survey, stale_after=1000)
    ros.play(*bags[1:], rate=15)
    ros.until(lambda: statuses[-1].frames == 45)
    assert ros.call(Trigger, f"{NODE}/end_pass").success
    assert not ros.call(Trigger, f"{NODE}/end_pass").success
    ros.until(lambda: statuses[-1].mapped_frames == 45)
    assert (statuses[-1].passes, statuses[-1].mapped_passes, statuses[-1].recording) == (3, 3, False)
    node.terminate()
    assert node.wait(20) == 0

    start(ros, survey)  # the stored map reaches subscribers that come late
    heard = {name: ros.collect(kind, f"{NODE}/{name}", LATCHED) for name, kind in TOPICS.items()}
    ros.until(lambda: all(heard.values()))
    found, grid, mask = heard["findings"][-1].findings, heard["grid"][-1], heard["mask"][-1]
    assert_finds_the_hidden([{"latitude": one.latitude, "longitude": one.longitude} for one in found])
    assert len(heard["markers"][-1].markers) == 1 + 2 * len(found)
    cells, corner = np.reshape(grid.data, (grid.info.height, grid.info.width)), grid.info.origin.position
    for one in found:
        row, column = (np.array([one.position.y - corner.y, one.position.x - corner.x]) / grid.info.resolution).astype(
            int
        )
        assert cells[row, column] == 100

    camo("map", survey, "--out", tmp_path / "map")
    with rasterio.open(tmp_path / "map" / "mask.tif") as file:
        assert np.array_equal(np.reshape(mask.data, (mask.height, mask.width)), 255 * (file.read(1) == 1))


def test_services_bound_a_pass_and_another_site_is_kept_apart(ros, passes, tmp_path):
    def bag(name, exposures):
        return write_bag(tmp_path / name, pass_messages(exposures, 0))

    statuses = ros.collect(msg.SurveyStatus, f"{NODE}/status", LATCHED)
    node = start(ros, tmp_path / "survey", stale_after=1000)
    ros.play(bag("first", passes[0][:2]), rate=15)
    assert ros.call(Trigger, f"{NODE}/end_pass").success
    ros.play(bag("way_home", passes[0][2:4]), rate=15)
    assert ros.call(Trigger, f"{NODE}/start_pass").success
    ros.play(bag("second", passes[0][4:7]), rate=15)
    ros.until(lambda: statuses and statuses[-1].frames == 5)
    far = [replace(one, position=one.position + np.array([5000, 0, 0])) for one in passes[1][:4]]
    ros.play(bag("far", far), rate=15)
    ros.until(lambda: statuses[-1].frames == 4)

    assert [frame.pass_number for frame in Survey(tmp_path / "survey").frames] == [1, 1, 2, 2, 2]
    (other,) = (tmp_path / "survey" / "other_sites").iterdir()
    assert len(Survey(other).frames) == 4
    node.kill()
    start(ros, tmp_path / "survey")
    ros.until(lambda: statuses[-1].mapped_frames == 4)  # the site that it was at


def test_a_disk_that_takes_no_more_is_reported_and_harms_nothing(ros, bags, tmp_path):
    resource = pytest.importorskip("resource")
    survey = tmp_path / "survey"
    statuses = ros.collect(msg.SurveyStatus, f"{NODE}/status", LATCHED)
    node = start(ros, survey, stale_after=1000)
    ros.play(bags[0], rate=15)
    ros.until(lambda: statuses and statuses[-1].frames == 15)
    stored = {file: file.read_bytes() for file in survey.glob("pass_*/*")}

    resource.prlimit(node.pid, resource.RLIMIT_FSIZE, (20_000, resource.RLIM_INFINITY))  # writes now fail part way
    ros.play(bags[1], rate=15)
    assert "cannot be stored" in ros.state(NODE, "not recording").message
    assert {file: file.read_bytes() for file in survey.glob("pass_*/*")} == stored

    resource.prlimit(node.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    ros.play(bags[2], rate=15)
    ros.until(lambda: statuses[-1].frames == 30)
