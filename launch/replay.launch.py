"""Replays a bag, or a folder of bags, into both nodes, and opens RViz."""

from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction

from brdf_mapping.survey.from_bag import camera_topic, sensor_topics
from brdf_mapping.survey.gather import find_passes
from camo_bringup.ros.launching import DETECTOR, MAPPER, actions, declare, is_true
from camo_common.bags import Bag
from camo_common.topics import is_own_output


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="A ROS 1 or ROS 2 bag, or a folder of them"),
            DeclareLaunchArgument("rate", default_value="1", description="Times the recorded speed"),
            DeclareLaunchArgument("loop", default_value="false", description="Whether to start again at the end"),
            *declare([DETECTOR, MAPPER], rviz="true", image="", fix="", pose=""),
            OpaqueFunction(function=replay),
        ]
    )


def replay(context: LaunchContext) -> list[Action]:
    given = dict(context.launch_configurations)
    source = Path(given["bag"]).expanduser().absolute()
    bags = find_passes([source])
    with Bag(bags[0]) as bag:
        cameras = sorted(bag.camera_topics(), key=is_own_output)
        image = camera_topic(bag, given["image"] or cameras[0])
        recorded_outputs = [f"--remap={topic}:=/recorded{topic}" for topic in bag.types if is_own_output(topic)]
        found = sensor_topics(bag, image) | {"survey_dir": f"~/camo/replays/{source.stem}"}  # never the robot's own
    given |= {name: given[name] or value for name, value in found.items()} | {"image": image}
    given["pose"] = given["pose"] or "pose"
    nodes = [DETECTOR, MAPPER] if given["fix"] else [DETECTOR]
    switches = [flag for flag, name in (("--loop", "loop"), ("--clock", "use_sim_time")) if is_true(given[name])]
    play = ["camo", "play", *map(str, bags), "--rate", given["rate"], "--subscribers", str(len(nodes)), *switches]
    return [
        *actions(__file__, nodes, given),
        ExecuteProcess(cmd=play + recorded_outputs, name="camo_play", output="screen"),
    ]
