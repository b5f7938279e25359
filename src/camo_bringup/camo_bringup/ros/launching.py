"""What the launch files share."""

import os
import re
from pathlib import Path
from posixpath import dirname
from typing import Any

from ament_index_python.packages import get_packages_with_prefixes
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    SetEnvironmentVariable,
)
from launch.launch_description_sources import AnyLaunchDescriptionSource
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from brdf_mapping.settings import MapperNodeSettings
from camo_common.topics import topic_folder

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
PARAMETERS = {
    DETECTOR: ("image_transport", "preset", "model", "trap_dir"),
    MAPPER: ("image_transport", "survey_dir", "map_frame", "appearance"),
}
PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
Arguments = dict[str, str]


def describe(launch_file: str, nodes: list[str]) -> LaunchDescription:
    def start(context: LaunchContext) -> list[Action]:
        return actions(launch_file, nodes, dict(context.launch_configurations))

    return LaunchDescription([*declare(nodes), OpaqueFunction(function=start)])


def declare(nodes: list[str], **defaults: str) -> list[DeclareLaunchArgument]:
    topics = {topic: default for node in nodes for topic, default in TOPICS[node].items()}
    arguments = {
        "namespace": ("", "Of the nodes and their outputs"),
        **{topic: (default, f"The topic to read as `{topic}`") for topic, default in topics.items()},
        **{name: ("", f"Overrides the parameter {name}") for node in nodes for name in PARAMETERS[node]},
        "params_file": ("", "Your parameters, read after those in config/"),
        "camera_launch": ("", "The camera driver's own launch file, to start too"),
        "use_sim_time": ("false", "Whether to follow /clock"),
        "rviz": ("false", "Whether to open RViz"),
    }
    return [
        DeclareLaunchArgument(name, default_value=defaults.get(name, default), description=description)
        for name, (default, description) in arguments.items()
    ]


def is_true(argument: str) -> bool:
    return argument.lower() in ("true", "1")


def actions(launch_file: str, nodes: list[str], given: Arguments) -> list[Action]:
    config = Path(launch_file).absolute().parent.parent / "config"
    profile = SetEnvironmentVariable(PROFILE_VARIABLE, os.environ.get(PROFILE_VARIABLE, str(config / "fastdds.xml")))
    started: list[Action] = [profile]
    for camera in _by_camera(given):
        started += [_node(name, camera, config) for name in nodes]
        if is_true(given["rviz"]):
            started.append(_rviz(camera, config))
    own = {argument.name for argument in declare(nodes)}
    for_drivers = {name: value for name, value in given.items() if name not in own or name == "use_sim_time"}
    for file in _listed(given["camera_launch"]):
        driver = IncludeLaunchDescription(AnyLaunchDescriptionSource(str(Path(file).expanduser())))
        # Drivers have a `namespace` or a `params_file` of their own, which must not take our values.
        started.append(GroupAction([profile, driver], forwarding=False, launch_configurations=for_drivers))
    return started


def _listed(argument: str) -> list[str]:
    return [part.strip() for part in argument.split(",") if part.strip()]


def _by_camera(given: Arguments) -> list[Arguments]:
    """Each of several cameras gets its own namespace, survey and map frame, named after its topic."""
    images = _listed(given["image"])
    if len(images) < 2:
        return [given]
    names = [topic_folder(dirname(image.removesuffix("/compressed"))) for image in images]
    if not all(names) or len(set(names)) < len(names):
        names = list(map(topic_folder, images))
    parameters = Path(given["params_file"]).expanduser().read_text() if given["params_file"] else ""
    if given.get("survey_dir") == "" and re.search(r"^\s*survey_dir\s*:", parameters, re.MULTILINE):
        raise RuntimeError("several cameras cannot share the survey_dir of params_file: give survey_dir:= instead")
    infos = _listed(given.get("camera_info", "")) or [""] * len(images)
    if len(infos) != len(images):
        raise RuntimeError(f"camera_info lists {len(infos)} topics for {len(images)} cameras: give one each, or none")
    return [
        given
        | {
            "image": image,
            "camera_info": info,
            "namespace": f"{given['namespace'].rstrip('/')}/{name}" if given["namespace"] else name,
            "survey_dir": f"{(given.get('survey_dir') or MapperNodeSettings.survey_dir).rstrip('/')}_{name}",
            "map_frame": f"{given.get('map_frame') or MapperNodeSettings.map_frame}_{name}",
        }
        for image, info, name in zip(images, infos, names, strict=True)
    ]


def _rviz(given: Arguments, config: Path) -> Node:
    """The config's topics are relative, and so follow the namespace."""
    frame = ["-f", given["map_frame"]] if given.get("map_frame") else []
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=given["namespace"],
        arguments=["-d", str(config / "camo.rviz"), *frame],
        parameters=[{"use_sim_time": is_true(given["use_sim_time"])}],
    )


def _node(name: str, given: Arguments, config: Path) -> Node:
    image = given["image"].removesuffix("/compressed")
    folder, slash, _ = image.rpartition("/")
    topics = given | {"image": image, "camera_info": given.get("camera_info") or f"{folder}{slash}camera_info"}
    if image != given["image"]:
        given = given | {"image_transport": "compressed"}
    overrides: dict[str, Any] = {
        key: is_true(given[key]) if key == "appearance" else ParameterValue(given[key], value_type=str)
        for key in PARAMETERS[name]
        if given[key]
    }
    if is_true(given["use_sim_time"]):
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
