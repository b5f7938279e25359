"""Both nodes under a camera faster than the model, with a fault every 20 seconds. Takes the minutes to run."""

import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import numpy as np
import psutil
import rclpy
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, NavSatFix
from std_msgs.msg import Header

from brdf_mapping.survey.store import Survey
from camo_bringup.demo.flight import GROUND_HEIGHT, SITE, STARTS, fly
from camo_bringup.demo.meadow import Meadow
from camo_common.encodings import stamp_ns
from camo_common.pictures import encode_picture, resized
from camo_common.ros.images import to_image

from common import table
from ros_bench import Bench, values

DETECTOR, MAPPER = "camo_detector", "brdf_mapper"
RATE, CYCLE, FAULT_SECONDS = 30, 20, 4
FAULTS = (
    *("short data", "unknown encoding", "zero size", "oversized", "broken JPEG", "NaN fix", "no fix"),
    *("zero camera_info", "silence", "best effort", "another size", "stamps go back", "deactivated"),
)


class Camera:
    """A drone that goes over the demo's waypoints again and again. The detector reads raw frames, the mapper JPEGs."""

    def __init__(self, ros: Bench) -> None:
        self._ros, self._fault = ros, ""
        self.sent: dict[int, float] = {}
        self._flight = [replace(one, picture=resized(one.picture, 1280, 960)) for one in fly(Meadow.grown(), STARTS[0])]
        self._jpegs = [encode_picture(one.picture, ".jpg") for one in self._flight]
        self._raw = ros.node.create_publisher(Image, "image", 5)
        kinds = {"image/compressed": CompressedImage, "fix": NavSatFix, "camera_info": CameraInfo}
        self._others = [ros.node.create_publisher(kind, topic, 5) for topic, kind in kinds.items()]

    def suffer(self, fault: str) -> None:
        if "best effort" in (fault, self._fault) and fault != self._fault:  # the driver restarts
            self._ros.node.destroy_publisher(self._raw)
            self._raw = self._ros.node.create_publisher(Image, "image", qos_profile_sensor_data if fault else 5)
        if "deactivated" in (fault, self._fault) and fault != self._fault:
            assert all(self._ros.transition(node, "deactivate" if fault else "activate") for node in (DETECTOR, MAPPER))
        self._fault = fault

    def send(self, elapsed: float) -> None:
        fault, index = self._fault, int(elapsed / 5) % len(self._flight)
        header = Header(frame_id="eye")
        seconds = STARTS[0].timestamp() + elapsed - 100 * (fault == "stamps go back")
        header.stamp.sec, header.stamp.nanosec = int(seconds), int(seconds % 1 * 1e9)
        picture = self._flight[index].picture
        image = to_image(picture[::2, ::2] if fault == "another size" else picture, header)
        changes = {
            "short data": {"height": 2000},
            "unknown encoding": {"encoding": "hologram"},
            "zero size": {"width": 0},
            "oversized": {"width": 60_000, "height": 60_000},
        }
        for field, value in changes.get(fault, {}).items():
            setattr(image, field, value)
        jpeg = CompressedImage(header=header, format="jpeg")
        jpeg.data.frombytes(self._jpegs[index][: 5000 if fault == "broken JPEG" else None])
        place = {"NaN fix": [np.nan] * 2, "no fix": [1.0, 1.0]}.get(fault) or SITE.to_places(
            self._flight[index].position
        )
        fix = NavSatFix(header=header, latitude=float(place[0]), longitude=float(place[1]), altitude=GROUND_HEIGHT + 12)
        fix.status.status = -(fault == "no fix")
        if fault != "silence":
            self.sent[stamp_ns(image)] = time.monotonic()
            self._raw.publish(image)
            messages = [jpeg, fix, CameraInfo(header=header)][: 3 if fault == "zero camera_info" else 2]
            for publisher, message in zip(self._others, messages, strict=False):
                publisher.publish(message)


def minutes(ros: Bench, nodes: list[psutil.Popen], count: int) -> Iterator[list[object]]:
    camera, latencies, faults = Camera(ros), [], cycle(FAULTS)
    ros.node.create_subscription(
        Image, f"{DETECTOR}/mask", lambda mask: latencies.append(time.monotonic() - camera.sent[stamp_ns(mask)]), 5
    )
    for name in (DETECTOR, MAPPER):
        ros.state(name, "no camera")
    start = time.monotonic()
    for minute in range(1, count + 1):
        suffered = [next(faults) for _ in range(60 // CYCLE)]
        while (elapsed := time.monotonic() - start) < 60 * minute:
            is_faulty = CYCLE / 2 <= elapsed % CYCLE < CYCLE / 2 + FAULT_SECONDS
            camera.suffer(suffered[int(elapsed % 60 / CYCLE)] if is_faulty else "")
            camera.send(elapsed)
            while (left := start + (int(elapsed * RATE) + 1) / RATE - time.monotonic()) > 0:
                rclpy.spin_once(ros.node, timeout_sec=left)
        timing = [f"{1000 * latency:.0f}" for latency in np.percentile(latencies, [50, 95])]
        yield [
            minute,
            ", ".join(suffered),
            len(latencies),
            *timing,
            *(f"{n.memory_info().rss / 1e6:.0f}" for n in nodes),
        ]
        latencies.clear()


def main(folder: Path, count: int) -> None:
    with Bench(folder) as ros, TemporaryFile() as log:
        settings = {DETECTOR: {}, MAPPER: {"survey_dir": folder, "image_transport": "compressed"}}
        nodes = [psutil.Popen(ros.command(name, **own), stderr=log) for name, own in settings.items()]
        for node in nodes:
            ros.callback(lambda node=node: node.poll() is None and node.kill())
        columns = ["Minute", "Faults", "Masks", "Median ms", "95 % ms", "Detector MB", "Mapper MB"]
        table(f"1280 x 960 at {RATE} Hz", columns, minutes(ros, nodes, count))
        print("\nThe detector since its last activation:", values(ros.state(DETECTOR, "")))
        for node in nodes:
            node.terminate()
        statuses = [int(node.wait(30)) for node in nodes]
        log.seek(0)
        places = SITE.to_metres(np.array([frame.shot.place for frame in Survey(folder).frames]))
        print(f"Exit statuses {statuses}, after {len(log.readlines())} lines of log.")
        print(f"{len(places)} frames are stored, all within {np.abs(places).max():.0f} m of the middle.")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 10)
