import importlib.util
import os
import re
import signal
import sys
from pathlib import Path

import pytest
import yaml

from camo_bringup.demo.recording import pass_messages, write_bag

from helpers import PATH, ROOT

pytest.importorskip("camo_msgs.msg", reason="ROS 2 and camo_msgs are not installed")
from camo_msgs.msg import SurveyStatus
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import Image

from brdf_mapping.ros.mapper_node import LATCHED

# What `ros2 launch FILE NAME:=VALUE` does.
LAUNCH = """
import sys
from launch import LaunchDescription, LaunchService
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import AnyLaunchDescriptionSource
given = [argument.split(":=") for argument in sys.argv[2:]]
service = LaunchService(noninteractive=True)
included = IncludeLaunchDescription(AnyLaunchDescriptionSource(sys.argv[1]), launch_arguments=given)
service.include_launch_description(LaunchDescription([included]))
sys.exit(service.run())
"""
# A driver with an argument of the same name as one of ours. It notes what it was started with.
DRIVER = """
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess
from launch.substitutions import LaunchConfiguration
def generate_launch_description():
    note = ["sh", "-c", 'echo "$0" "$1" "$FASTRTPS_DEFAULT_PROFILES_FILE" > driver.txt']
    note += [LaunchConfiguration("params_file"), LaunchConfiguration("device")]
    return LaunchDescription([DeclareLaunchArgument("params_file", default_value="own.yaml"), ExecuteProcess(cmd=note)])
"""
MANUAL = (ROOT / "docs" / "ros.md").read_text()
RVIZ_TYPES = {
    "Image": "sensor_msgs/msg/Image",
    "Map": "nav_msgs/msg/OccupancyGrid",
    "MarkerArray": "visualization_msgs/msg/MarkerArray",
}
needs_launch = pytest.mark.skipif(not importlib.util.find_spec("launch_ros"), reason="launch_ros is not installed")


def launch(ros, name, **arguments):
    given = [f"{key}:={value}" for key, value in ({"namespace": ros.namespace} | arguments).items()]
    environment = os.environ | {
        "PATH": PATH,
        "AMENT_PREFIX_PATH": os.environ.get("AMENT_PREFIX_PATH", sys.prefix),
    }
    process = ros.spawn(sys.executable, "-c", LAUNCH, ROOT / "launch" / name, *given, env=environment, cwd=ros.folder)
    ros.callback(process.wait, 30)
    ros.callback(process.send_signal, signal.SIGINT)  # which, unlike SIGTERM, it passes on to the nodes
    return process


def published_below(ros, prefix):
    return {(topic, kind) for topic, (kind,) in ros.node.get_topic_names_and_types() if topic.startswith(prefix)}


def parameter(ros, node, name):
    return ros.call(GetParameters, f"{node}/get_parameters", names=[name]).values[0]


@needs_launch
def test_both_nodes_take_topics_arguments_and_a_parameter_file(ros, passes, tmp_path):
    (tmp_path / "mine.yaml").write_text("/**/camo_detector:\n  ros__parameters:\n    confirm_frames: 9\n")
    masks = ros.collect(Image, "camo_detector/mask")
    publisher, send = ros.camera(passes[0][7].picture)
    given = {"preset": "fast", "params_file": tmp_path / "mine.yaml", "survey_dir": tmp_path / "survey"}
    launch(ros, "camo.launch.py", image=publisher.topic_name, **given)
    ros.until(lambda: masks, meanwhile=send)
    assert "GPS" in ros.state("brdf_mapper", "bad frame", meanwhile=send).message
    assert parameter(ros, "camo_detector", "preset").string_value == "fast"
    assert parameter(ros, "camo_detector", "confirm_frames").integer_value == 9
    assert ros.node.count_subscribers(f"{ros.namespace}/camera_info") == 1
    assert (tmp_path / "survey" / "survey.json").exists()


@needs_launch
@pytest.mark.parametrize(("file", "node"), [("detector", "camo_detector"), ("mapper", "brdf_mapper")])
def test_one_node_on_a_compressed_topic(ros, tmp_path, file, node):
    launch(ros, f"{file}.launch.py", image="/eye/image_raw/compressed", survey_dir=tmp_path)
    assert ros.state(node, "no camera").hardware_id == "/eye/image_raw/compressed"


@needs_launch
def test_two_cameras_their_driver_and_a_node_that_dies(ros, passes, tmp_path):
    (tmp_path / "driver.launch.py").write_text(DRIVER)
    pictures = {"left": passes[0][7].picture, "right": passes[0][7].picture[:240, :320]}
    masks = {side: ros.collect(Image, f"{side}/camo_detector/mask") for side in pictures}
    cameras = [ros.camera(picture, topic=f"/{side}/{ros.namespace[1:]}") for side, picture in pictures.items()]
    images = ",".join(publisher.topic_name for publisher, _ in cameras)
    given = {"camera_launch": tmp_path / "driver.launch.py", "survey_dir": tmp_path / "survey", "preset": "fast"}
    process = launch(ros, "camo.launch.py", image=images, device="video2", **given)

    def await_masks():
        ros.until(lambda: all(masks.values()), meanwhile=lambda: [send() for _, send in cameras])
        assert {side: heard[-1].width for side, heard in masks.items()} == {"left": 640, "right": 320}

    await_masks()
    ros.until(lambda: sorted(path.name for path in tmp_path.glob("survey*")) == ["survey_left", "survey_right"])
    assert (tmp_path / "driver.txt").read_text().split() == ["own.yaml", "video2", str(ROOT / "config" / "fastdds.xml")]
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    detectors = [int(pid) for pid in children if b"camo_detector" in Path(f"/proc/{pid}/cmdline").read_bytes()]
    assert len(detectors) == 2
    for pid in detectors:
        os.kill(pid, signal.SIGKILL)
    ros.until(lambda: not any(Path(f"/proc/{pid}").exists() for pid in detectors))
    masks = {side: ros.collect(Image, f"{side}/camo_detector/mask") for side in pictures}
    await_masks()


@needs_launch
def test_replay_finds_the_bags_topics_and_waits_for_the_nodes(ros, passes, tmp_path):
    bag = write_bag(tmp_path / "bag", ((f"{ros.namespace}{t}", one) for t, one in pass_messages(passes[0][:5], 0)))
    masks, statuses = ros.collect(Image, "camo_detector/mask"), ros.collect(SurveyStatus, "brdf_mapper/status", LATCHED)
    launch(ros, "replay.launch.py", bag=bag, rate=4, rviz="false", survey_dir=tmp_path / "survey", use_sim_time="true")
    ros.until(lambda: statuses and statuses[-1].mapped_frames == 5)
    ros.until(lambda: masks and masks[-1].header.stamp.sec == passes[0][4].time_ns // 10**9)


def test_rviz_and_the_manual_show_what_the_nodes_publish(ros, tmp_path):
    ros.start("camo_detector")
    ros.start("brdf_mapper", survey_dir=tmp_path)
    config = yaml.safe_load((ROOT / "config" / "camo.rviz").read_text())["Visualization Manager"]
    assert len(config["Displays"]) == 5
    for display in config["Displays"]:
        wanted = display["Topic"]
        topic = f"{ros.namespace}/{wanted['Value']}"
        (publisher,) = ros.until(lambda topic=topic: ros.node.get_publishers_info_by_topic(topic))
        assert publisher.topic_type == RVIZ_TYPES[display["Class"].removeprefix("rviz_default_plugins/")]
        assert publisher.qos_profile.reliability.name == wanted["Reliability Policy"].upper()
        assert publisher.qos_profile.durability.name == wanted["Durability Policy"].upper().replace(" ", "_")
    for node in ("camo_detector", "brdf_mapper"):
        rows = re.findall(r"\| `~/(\w+)` \| `(\w+)/(\w+)`", MANUAL.split(f"## {node}")[1].split("\n## ")[0])
        own = f"{ros.namespace}/{node}/"
        documented = {(own + n, f"{p}/msg/{kind}") for n, p, kind in rows if importlib.util.find_spec(p)}
        documented.add((own + "transition_event", "lifecycle_msgs/msg/TransitionEvent"))
        ros.until(lambda own=own, rows=documented: rows == published_below(ros, own))
    assert parameter(ros, "brdf_mapper", "map_frame").string_value == config["Global Options"]["Fixed Frame"]
    if importlib.util.find_spec("tf2_msgs"):
        from tf2_msgs.msg import TFMessage

        links = ros.collect(TFMessage, "/tf_static", LATCHED)
        ros.until(lambda: config["Global Options"]["Fixed Frame"] in [m.transforms[0].header.frame_id for m in links])


@needs_launch
def test_the_manual_lists_every_launch_argument():
    from camo_bringup.ros.launching import DETECTOR, MAPPER, declare

    table = MANUAL.split("| Argument |")[1].split("\n\n")[0]
    listed = {name for row in table.splitlines()[2:] for name in re.findall(r"`(\w+)`", row.split("|")[1])}
    assert listed == {argument.name for argument in declare([DETECTOR, MAPPER])}
