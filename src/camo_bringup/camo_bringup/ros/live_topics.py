"""`camo doctor`'s look at the running system: cameras, GPS, attitude, and the nodes' own diagnostics."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, NavSatFix

from brdf_mapping.survey.recorder import NO_FIX, WAIT_NS
from camo_bringup.doctor.remark import Remark
from camo_bringup.ros.play import own_node
from camo_common.encodings import decode_image, is_depth, stamp_ns
from camo_common.errors import CamoError
from camo_common.lens import Lens
from camo_common.places import is_place
from camo_common.ros.camera_node import LOSING
from camo_common.ros.health import OK
from camo_common.ros.images import camera_topics
from camo_common.ros.listener import Listener

LISTENING_SECONDS = 4
SENSORS = {
    "sensor_msgs/msg/NavSatFix": NavSatFix,
    "geometry_msgs/msg/PoseStamped": PoseStamped,
    "sensor_msgs/msg/CameraInfo": CameraInfo,
}
# By the state that is a fault. The message of the first two holds its own mend.
MENDS = {
    "cannot start": "",
    "bad frame": "",
    "no camera": "start the camera's driver, and give its topic as image:=",
    "stale": "check the camera's cable, and its driver's log",
    "unconfigured": "set autostart, or call `ros2 lifecycle set NODE configure`",
    "inactive": "call `ros2 lifecycle set NODE activate`",
    "model failed": "restart the node; if it fails again, delete ~/.cache/camo and run `camo prepare`",
    "not recording": "make room on the disk",
    "not saving": "make room on the disk",
}


def live_topics() -> Iterator[Remark]:
    with own_node("camo_doctor") as node:
        listeners, latest, statuses = _listen(node)
        cameras = {topic: listeners[topic] for topic in camera_topics(node) if topic in listeners}
        yield from _cameras(cameras, latest)
        if cameras:
            yield from _sensors(latest, [latest[topic] for topic in cameras if topic in latest])
    if not statuses:
        yield Remark("note", "neither node is running", "ros2 launch camo_bringup camo.launch.py")
    for name, status in sorted(statuses.items()):
        mend = next((mend for state, mend in MENDS.items() if f"{state}:" in f"{status.message}:"), None)
        if mend is None or NO_FIX in status.message:  # it works, or waits
            yield Remark("ok" if status.level == OK else "note", f"{name}: {status.message}")
        else:
            yield Remark("FAULT", f"{name}: {status.message}", mend)


def _listen(node: Node) -> tuple[dict[str, Listener], dict[str, Any], dict[str, Any]]:
    """Listeners and latest messages by topic, and the statuses of this project's nodes by name."""
    listeners: dict[str, Listener] = {}
    latest: dict[str, Any] = {}
    statuses: dict[str, Any] = {}

    def on_diagnostics(array: DiagnosticArray) -> None:
        statuses.update({one.name: one for one in array.status if one.name.endswith(("camo_detector", "brdf_mapper"))})

    node.create_subscription(DiagnosticArray, "/diagnostics", on_diagnostics, 50)
    deadline = time.monotonic() + LISTENING_SECONDS
    while time.monotonic() < deadline:
        sensors = {topic: SENSORS[kind] for topic, (kind, *_) in node.get_topic_names_and_types() if kind in SENSORS}
        for topic, kind in (camera_topics(node) | sensors).items():
            # A driver encodes its compressed twin only for a subscriber, and that would slow it down.
            if topic not in listeners and topic.rpartition("/")[0] not in camera_topics(node):
                listeners[topic] = Listener(node, kind, topic, partial(latest.__setitem__, topic), 5)
        for _ in range(10):
            rclpy.spin_once(node, timeout_sec=0.02)
    return listeners, latest, statuses


def _cameras(cameras: dict[str, Listener], latest: dict[str, Any]) -> Iterator[Remark]:
    if not cameras:
        yield Remark("note", "no camera is publishing", "start its driver, with the same ROS_DOMAIN_ID and user")
    for topic, listener in sorted(cameras.items()):
        if topic not in latest:
            yield Remark("note", f"{topic} has a publisher, but no image came", "check its log, and config/fastdds.xml")
        elif not is_depth(latest[topic]):
            try:
                rows, columns, _ = decode_image(latest[topic]).shape
            except CamoError as error:
                yield Remark("FAULT", f"a frame of {topic} cannot be read, since {error}")
                continue
            shown = f"{topic}: {columns}x{rows} at {listener.rate:.0f} Hz"
            yield Remark("note", f"{shown}, {listener.lost} lost", LOSING) if listener.lost else Remark("ok", shown)


def _sensors(latest: dict[str, Any], images: list[Any]) -> Iterator[Remark]:
    fixes, poses, infos = ({t: m for t, m in latest.items() if isinstance(m, kind)} for kind in SENSORS.values())
    if not fixes:
        yield Remark("note", "no GPS (NavSatFix) is publishing, which the mapper needs", "start MAVROS or a GPS driver")
    for topic, fix in sorted(fixes.items()):
        apart = min((abs(stamp_ns(image) - stamp_ns(fix)) for image in images), default=0)
        if fix.status.status < 0 or not is_place(fix.latitude, fix.longitude):
            yield Remark("note", f"{topic} has no fix, so the mapper stores nothing", "wait under an open sky")
        elif apart > WAIT_NS:
            mend = "have both drivers stamp with this computer's clock; for MAVROS, turn its timesync on"
            yield Remark("FAULT", f"the stamps of {topic} and of the camera are {apart / 1e9:,.0f} s apart", mend)
        else:
            yield Remark("ok", f"{topic} has a fix")
    if not poses:
        yield Remark("note", "no attitude (PoseStamped) is publishing", "the mapper then assumes level flight")
    if not any(map(Lens.from_camera_info, infos.values())):
        yield Remark("note", "no camera_info holds a calibration", "calibrate, or set the mapper's field_of_view")
