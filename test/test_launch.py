import importlib.util
import os
import signal
import sys

import pytest
import yaml

from helpers import BIN, ROOT

pytest.importorskip("camo_msgs.msg", reason="ROS 2 and camo_msgs are not installed")
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import Image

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
RVIZ_TYPES = {
    "Image": "sensor_msgs/msg/Image",
    "Map": "nav_msgs/msg/OccupancyGrid",
    "MarkerArray": "visualization_msgs/msg/MarkerArray",
}
needs_launch = pytest.mark.skipif(not importlib.util.find_spec("launch_ros"), reason="launch_ros is not installed")


def launch(ros, name, **arguments):
    given = [f"{key}:={value}" for key, value in ({"namespace": ros.namespace} | arguments).items()]
    environment = os.environ | {
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "AMENT_PREFIX_PATH": os.environ.get("AMENT_PREFIX_PATH", sys.prefix),
    }
    process = ros.spawn(sys.executable, "-c", LAUNCH, ROOT / "launch" / name, *given, env=environment, cwd=ros.folder)
    ros.callback(process.wait, 30)
    ros.callback(process.send_signal, signal.SIGINT)  # which, unlike SIGTERM, it passes on to the nodes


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


def test_rviz_shows_what_the_nodes_publish(ros, tmp_path):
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
    assert parameter(ros, "brdf_mapper", "map_frame").string_value == config["Global Options"]["Fixed Frame"]
