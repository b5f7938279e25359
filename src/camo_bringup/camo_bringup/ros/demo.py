"""`camo demo --ros`: plays the scene into both nodes, and saves what they publish."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import rclpy
from camo_msgs.msg import FindingArray, SurveyStatus
from rclpy.node import Node
from sensor_msgs.msg import Image

from brdf_mapping.map_job import MAP_FOLDER
from brdf_mapping.ros.mapper_node import LATCHED
from camo_bringup.demo.recording import CAMERA, TOPICS
from camo_bringup.demo.run import render_scene
from camo_bringup.ros.play import Player, own_node
from camo_common.bags import Bag
from camo_common.encodings import decode_image
from camo_common.errors import CamoError
from camo_common.files import staged
from camo_common.pictures import write_picture

NODES = {"camo_detector": "camo_perception.ros.detector_node", "brdf_mapper": "brdf_mapping.ros.mapper_node"}
SAVED = {"mask": "masks/{:06}.png", "probability": "scores/{:06}.png", "overlay": "overlays/{:06}.jpg"}
RATE = 4
PATIENCE_SECONDS = 300


def run_demo_on_nodes(out: Path) -> None:
    # The scene's made-up GPS and camera must never reach a real robot's nodes.
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    remaps = [f"{topic}:=/demo{topic}" for topic in (*TOPICS.values(), CAMERA)]
    paths = render_scene(out)
    with staged(out) as stage, ExitStack() as stack:
        bags = [stack.enter_context(Bag(path)) for path in paths]
        node = stack.enter_context(own_node("camo_demo", remaps))
        heard = _listen(node, stage)
        processes = [stack.enter_context(_running(name, out / "node_survey")) for name in NODES]
        player = Player(node, bags)
        _spin_until(node, processes, lambda: node.count_subscribers(f"/demo{CAMERA}") >= len(NODES))
        player.await_subscribers()
        player.play(RATE, wait=lambda seconds: _spin_for(node, seconds))
        _spin_until(node, processes, lambda: _is_mapped(heard))
    print(f"camo_detector: {heard['mask']} masks of {sum(bag.counts[CAMERA] for bag in bags)} frames.")
    print(f"brdf_mapper:   {len(heard['findings'].findings)} findings in {heard['status'].passes} passes.")
    print(f"Open {out / 'node_survey' / MAP_FOLDER / 'report.html'}, and look through {out / 'overlays'}")


def _listen(node: Node, folder: Path) -> dict[str, Any]:
    """Saves and counts the detector's images, and keeps the mapper's latest messages."""
    heard: dict[str, Any] = dict.fromkeys(SAVED, 0)

    def save(name: str, image: Image) -> None:
        heard[name] += 1
        picture = decode_image(image)
        write_picture(folder / SAVED[name].format(heard[name]), picture if name == "overlay" else picture[..., 0])

    for name in SAVED:
        node.create_subscription(Image, f"/demo/camo_detector/{name}", partial(save, name), 50)
    for name, kind in (("status", SurveyStatus), ("findings", FindingArray)):
        node.create_subscription(kind, f"/demo/brdf_mapper/{name}", partial(heard.__setitem__, name), LATCHED)
    return heard


def _is_mapped(heard: dict[str, Any]) -> bool:
    if not (status := heard.get("status")) or status.mapping:
        return False
    if status.problem:
        raise CamoError(f"brdf_mapper made no map: {status.problem}")
    return "findings" in heard and status.mapped_frames == status.frames


@contextmanager
def _running(name: str, survey: Path) -> Iterator["subprocess.Popen[bytes]"]:
    remaps = ["__ns:=/demo", *(f"{own}:=/demo{topic}" for own, topic in TOPICS.items())]
    parameters = [
        "image_transport:=compressed",
        f"survey_dir:={json.dumps(str(survey.absolute()), ensure_ascii=False)}",
    ]
    arguments = [f for flag, values in (("-r", remaps), ("-p", parameters)) for value in values for f in (flag, value)]
    command = [sys.executable, "-m", NODES[name], "--ros-args", "--log-level", "error", *arguments]
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.terminate()


def _spin_for(node: Node, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        rclpy.spin_once(node, timeout_sec=left)


def _spin_until(node: Node, processes: list["subprocess.Popen[bytes]"], done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not done():
        if ended := [name for name, process in zip(NODES, processes, strict=True) if process.poll() is not None]:
            raise CamoError(f"{ended[0]} has ended before its time")
        if time.monotonic() > deadline:
            raise CamoError(f"the nodes did not answer in {PATIENCE_SECONDS} s: check that loopback traffic is allowed")
        rclpy.spin_once(node, timeout_sec=0.1)
