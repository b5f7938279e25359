import signal
import subprocess

import numpy as np
import pytest

from brdf_mapping.survey.store import Survey
from camo_bringup.demo.recording import CAMERA, TOPICS, pass_messages, write_bag
from camo_common.encodings import stamp_ns

from helpers import program

msg = pytest.importorskip("camo_msgs.msg", reason="ROS 2 and camo_msgs are not installed")
from lifecycle_msgs.srv import GetState  # noqa: E402
from rcl_interfaces.srv import DescribeParameters, ListParameters  # noqa: E402
from sensor_msgs.msg import Image, NavSatFix  # noqa: E402

from brdf_mapping.ros.mapper_node import LATCHED  # noqa: E402

DETECTOR, MAPPER = "camo_detector", "brdf_mapper"
MOVES = {
    "unconfigured": {"configure": "inactive"},
    "inactive": {"cleanup": "unconfigured", "activate": "active"},
    "active": {"deactivate": "inactive"},
}


@pytest.mark.parametrize("name", [DETECTOR, MAPPER])
def test_any_legal_order_of_transitions(ros, tmp_path, name):
    rng, state = np.random.default_rng(0), "unconfigured"
    node = ros.start(name, autostart=False, preset="fast", survey_dir=tmp_path)
    _, send = ros.camera(np.zeros((48, 64, 3), np.uint8))
    for _ in range(16):
        move = rng.choice(list(MOVES[state]))
        send()
        assert ros.transition(name, move)
        state = MOVES[state][move]
        assert ros.call(GetState, f"{name}/get_state").current_state.label == state

    names = ros.call(ListParameters, f"{name}/list_parameters").result.names
    own = set(names) - {"use_sim_time", "start_type_description_service"}
    for one in ros.call(DescribeParameters, f"{name}/describe_parameters", names=sorted(own)).descriptors:
        assert one.description
        assert one.type not in (2, 3) or one.integer_range or one.floating_point_range, one.name
    assert ros.transition(name, f"{state}_shutdown")
    node.send_signal(signal.SIGINT)
    assert node.wait(20) == 0


def test_a_looping_bag_on_simulated_time_and_with_no_network(ros, passes, tmp_path, offline):
    bag = write_bag(tmp_path / "bag", pass_messages(passes[0][:5], 0))
    masks, statuses = ros.collect(Image, f"{DETECTOR}/mask"), ros.collect(msg.SurveyStatus, f"{MAPPER}/status", LATCHED)
    common = {"image_transport": "compressed", "use_sim_time": True, "survey_dir": tmp_path / "survey"}
    nodes = [ros.start(name, env=offline, **common) for name in (DETECTOR, MAPPER)]
    remaps = {CAMERA: "image/compressed", **{topic: own for own, topic in TOPICS.items()}}
    pairs = [f"{topic}:={ros.namespace}/{own}" for topic, own in remaps.items()]
    options = ["--loop", "--clock", "--rate", 8, "--subscribers", 2]
    player = ros.spawn(program("camo"), "play", bag, *options, "--remap", *pairs)
    ros.until(lambda: np.count_nonzero(np.diff([stamp_ns(mask) for mask in masks]) < 0) >= 3)
    ros.until(lambda: statuses and statuses[-1].mapped_frames == 5)
    player.terminate()
    assert (statuses[-1].passes, statuses[-1].frames) == (1, 5)
    assert passes[0][0].time_ns <= stamp_ns(statuses[-1]) <= passes[0][4].time_ns
    for node in nodes:
        node.terminate()
    assert [node.wait(20) for node in nodes] == [0, 0]


def test_a_signal_loses_no_waiting_frame_and_a_survey_has_one_mapper(ros, passes, tmp_path):
    messages = [one for one in pass_messages(passes[0][:2], 0) if one[0] != TOPICS["pose"]]  # frames wait for it
    bag = write_bag(tmp_path / "bag", messages)
    first = ros.start(MAPPER, image_transport="compressed", survey_dir=tmp_path / "survey")
    ros.state(MAPPER, "no camera")
    second = ros.start(MAPPER, survey_dir=tmp_path / "survey")
    assert "give each its own survey_dir" in ros.state(MAPPER, "cannot start").message
    second.terminate()
    ros.play(bag, rate=20)
    first.terminate()
    assert first.wait(20) == 0
    assert len(Survey(tmp_path / "survey").frames) == 2


def test_the_doctor_names_live_faults(ros, tmp_path):
    ros.start(DETECTOR, model="/no/such/model")
    _, send = ros.camera(np.zeros((48, 64, 3), np.uint8))
    broken, gps = ros.node.create_publisher(Image, "broken", 1), ros.node.create_publisher(NavSatFix, "gps", 1)
    fix = NavSatFix(latitude=46.0, longitude=9.0)
    fix.header.stamp.sec, fix.status.status = 500, 0
    ros.state(DETECTOR, "cannot start")
    doctor = ros.spawn(program("camo"), "doctor", "--survey-dir", tmp_path, stdout=subprocess.PIPE, text=True)
    ros.until(lambda: doctor.poll() is not None, meanwhile=lambda: (send(), broken.publish(Image()), gps.publish(fix)))
    lines = [line for line in doctor.stdout if ros.namespace[1:] in line]
    for level, words in [("ok", "64x48"), ("FAULT", "cannot be read"), ("FAULT", "500 s apart"), ("FAULT", "no model")]:
        assert any(line.startswith(level) and words in line for line in lines), lines
    assert doctor.returncode == 1
