"""What the launch files share."""

import os
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_packages_with_prefixes
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    OpaqueFunction,
    SetEnvironmentVariable,
)
from launch.launch_description_sources import AnyLaunchDescriptionSource
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

DETECTOR, MAPPER = "camo_detector", "brdf_mapper"
PACKAGES = {DETECTOR: "camo_perception", MAPPER: "brdf_mapping"}
# By node: the arguments that remap a topic, with their defaults.
TOPICS = {
    DETECTOR: {"image": "/camera/image_raw"},
    MAPPER: {
        "image": "/camera/image_raw",
        "camera_info": "",
        "fix": "/mavros/global_position/global",
        "pose": "/mavros/local_position/pose",
    },
}
# By node: the arguments that, if given, override the parameter file.
PARAMETERS = {DETECTOR: ("image_transport", "preset", "model"), MAPPER: ("image_transport", "survey_dir")}
PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"


def describe(launch_file: str, nodes: list[str], **defaults: str) -> LaunchDescription:
    config = Path(launch_file).absolute().parent.parent / "config"
    arguments = {
        "namespace": ("", "Of the nodes and their outputs; give each camera its own"),
        **{
            topic: (default, f"The topic to read as `{topic}`" + ("" if default else "; by default, beside the image"))
            for node in nodes
            for topic, default in TOPICS[node].items()
        },
        **{name: ("", f"Overrides the parameter {name}") for node in nodes for name in PARAMETERS[node]},
        "params_file": ("", "Your parameters, read after those in config/"),
        "camera_launch": ("", "The camera driver's own launch file, to start too"),
        "use_sim_time": ("false", "Whether to follow /clock"),
        "rviz": ("false", "Whether to open RViz"),
    }
    declared = [
        DeclareLaunchArgument(name, default_value=defaults.get(name, default), description=description)
        for name, (default, description) in arguments.items()
    ]
    profile = SetEnvironmentVariable(PROFILE_VARIABLE, os.environ.get(PROFILE_VARIABLE, str(config / "fastdds.xml")))
    return LaunchDescription([*declared, profile, OpaqueFunction(function=_actions, args=[nodes, config])])


def _actions(context: LaunchContext, nodes: list[str], config: Path) -> list[Action]:
    given = dict(context.launch_configurations)
    actions: list[Action] = [_node(name, given, config) for name in nodes]
    if given["rviz"].lower() == "true":
        # The config's topics are relative, and so follow the namespace.
        view = ["-d", str(config / "camo.rviz")]
        actions.append(Node(package="rviz2", executable="rviz2", namespace=given["namespace"], arguments=view))
    if given["camera_launch"]:
        actions.append(IncludeLaunchDescription(AnyLaunchDescriptionSource(given["camera_launch"])))
    return actions


def _node(name: str, given: dict[str, str], config: Path) -> Node:
    image = given["image"].removesuffix("/compressed")
    folder, slash, _ = image.rpartition("/")
    topics = given | {"image": image, "camera_info": given.get("camera_info") or f"{folder}{slash}camera_info"}
    if image != given["image"]:
        given = given | {"image_transport": "compressed"}
    overrides: dict[str, Any] = {p: ParameterValue(given[p], value_type=str) for p in PARAMETERS[name] if given[p]}
    if given["use_sim_time"].lower() == "true":
        overrides["use_sim_time"] = True
    files = [config / f"{name}.yaml"]
    if given["params_file"]:
        files.append(Path(given["params_file"]).expanduser().resolve(strict=True))  # launch would only warn
    return Node(
        package=PACKAGES[name] if PACKAGES[name] in get_packages_with_prefixes() else None,  # pip puts it on the PATH
        executable=name,
        name=name,
        namespace=given["namespace"],
        parameters=[*files, overrides],
        remappings=[(topic, topics[topic]) for topic in TOPICS[name]],
        respawn=True,
        respawn_delay=2.0,
        output="screen",
    )
