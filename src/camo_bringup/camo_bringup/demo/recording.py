"""The scene as the files that users bring: a bag for each pass, and a fixed camera's photos."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

from camo_bringup.demo.flight import GROUND_HEIGHT, LENS, SITE, Exposure, photograph
from camo_bringup.demo.meadow import TARPS, Meadow
from camo_common.arrays import Array
from camo_common.attitude import optical_attitude
from camo_common.encodings import stamp_ns
from camo_common.pictures import encode_picture, write_picture
from camo_common.sun import direction

# By the name that the nodes give each.
TOPICS = {
    "image": "/camera/image_raw",
    "camera_info": "/camera/camera_info",
    "fix": "/mavros/global_position/global",
    "pose": "/mavros/local_position/pose",
}
CAMERA = f"{TOPICS['image']}/compressed"
TYPES = get_typestore(Stores.ROS2_HUMBLE)


def message(kind: str, *fields: Any) -> Any:
    """`kind` is like std_msgs/Header."""
    return TYPES.types[kind.replace("/", "/msg/")](*fields)


def header(time_ns: int, frame: str) -> Any:
    return message("std_msgs/Header", message("builtin_interfaces/Time", *divmod(time_ns, 10**9)), frame)


def write_bag(path: Path, messages: Iterable[tuple[str, Any]], storage: StoragePlugin = StoragePlugin.MCAP) -> Path:
    """Takes topics with their messages, in order. Each is recorded at its stamp."""
    connections = {}
    with Writer(path, version=8, storage_plugin=storage) as bag:  # Humble cannot read version 9
        for topic, one in messages:
            if topic not in connections:
                connections[topic] = bag.add_connection(topic, one.__msgtype__, typestore=TYPES)
            time_ns = stamp_ns(one) if hasattr(one, "header") else 0
            bag.write(connections[topic], time_ns, TYPES.serialize_cdr(one, one.__msgtype__))
    return path


def pass_messages(exposures: Iterable[Exposure], seed: int) -> Iterator[tuple[str, Any]]:
    """With a GPS and a compass that are biased anew for each seed."""
    rng = np.random.default_rng(seed)
    gps_bias, compass_bias = rng.normal(0, 0.4, 3), Rotation.from_euler("z", rng.normal(0, 2), degrees=True)
    for exposure in exposures:
        position = exposure.position + gps_bias + rng.normal(0, 0.05, 3)
        of_body, of_camera = header(exposure.time_ns, "base_link"), header(exposure.time_ns, "camera_optical_frame")
        yield TOPICS["fix"], _fix(of_body, position)
        yield TOPICS["pose"], _pose(header(exposure.time_ns, "map"), position, compass_bias * exposure.body)
        yield TOPICS["camera_info"], _camera_info(of_camera)
        jpeg = np.frombuffer(encode_picture(exposure.picture, ".jpg"), np.uint8)
        yield CAMERA, message("sensor_msgs/CompressedImage", of_camera, "jpeg", jpeg)


def write_stack(folder: Path, meadow: Meadow) -> Array:
    """A mast's photos of the first tarp under twelve lights, with their table. Gives the material in each pixel."""
    position = np.array([*TARPS[0][:2], 4.5])
    lines = []
    for number, zenith in enumerate(np.linspace(8, 68, 12)):
        light = direction(np.array(zenith), np.array(137.5 * number))
        picture, material = photograph(meadow, meadow.albedo, light, position, optical_attitude(0, -90, 0))
        write_picture(folder / f"{number:02}.jpg", picture)
        lines.append(f"{number:02}.jpg {light[0]:.5f} {light[1]:.5f} {light[2]:.5f}\n")
    (folder / "lights.lp").write_text(f"{len(lines)}\n{''.join(lines)}")
    return material


def _fix(stamp: Any, position: Array) -> Any:
    status = message("sensor_msgs/NavSatStatus", 0, 1)
    place = (*SITE.to_places(position), GROUND_HEIGHT + position[2])
    return message("sensor_msgs/NavSatFix", stamp, status, *place, np.zeros(9), 0)


def _pose(stamp: Any, position: Array, attitude: Rotation) -> Any:
    parts = message("geometry_msgs/Point", *position), message("geometry_msgs/Quaternion", *attitude.as_quat())
    return message("geometry_msgs/PoseStamped", stamp, message("geometry_msgs/Pose", *parts))


def _camera_info(stamp: Any) -> Any:
    matrices = (m.ravel() for m in (np.zeros(5), LENS.matrix, np.eye(3), np.column_stack([LENS.matrix, np.zeros(3)])))
    whole = message("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    return message("sensor_msgs/CameraInfo", stamp, *LENS.size[::-1], "plumb_bob", *matrices, 0, 0, whole)
