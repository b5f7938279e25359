"""camo_detector: segments each camera frame."""

from contextlib import ExitStack
from dataclasses import fields
from typing import Any

from camo_msgs import msg
from sensor_msgs.msg import Image, RegionOfInterest

from camo_common.arrays import Bgr
from camo_common.encodings import decode_image
from camo_common.errors import CamoError
from camo_common.overlay import draw_overlay
from camo_common.ros.camera_node import CameraNode, run_node
from camo_common.ros.health import ERROR, OK, WARN, Health
from camo_common.ros.images import to_image
from camo_common.ros.listener import Listener
from camo_perception.detector import Detection, Detector
from camo_perception.ros.newest_frame import NewestFrame
from camo_perception.settings import DetectorNodeSettings, ModelSettings
from camo_perception.tracker import Sighting, Thumbnail, Tracker

NAME = "camo_detector"
QUEUE = 5
LOG_EVERY_SECONDS = 10


class DetectorNode(CameraNode[DetectorNodeSettings]):
    def __init__(self) -> None:
        super().__init__(NAME, DetectorNodeSettings, {declared.name for declared in fields(ModelSettings)})

    def configure(self, undo: ExitStack) -> None:
        self._detector = Detector(self.settings)
        undo.callback(delattr, self, "_detector")
        self._images = {name: self.output(Image, f"~/{name}", QUEUE) for name in ("mask", "probability", "overlay")}
        self._detections = self.output(msg.DetectionArray, "~/detections", QUEUE)

    def activate(self, undo: ExitStack) -> None:
        self._tracker = Tracker()
        self._bad_frames = 0
        self._latest = OK, "nothing seen", ""
        self._worker = NewestFrame(self._handle)
        undo.callback(self._worker.close)
        self.watch_camera(self._worker.offer, QUEUE)

    def health(self, camera: Listener) -> Health:
        rate, latency = self._worker.rate_and_latency()
        values = {
            "rate_hz": round(rate, 1),
            "latency_ms": round(1000 * latency),
            "frames_received": camera.received,
            "frames_dropped": self._worker.dropped,
            "frames_lost": camera.lost,
            "frames_bad": self._bad_frames,
            "model": self.settings.model or self.settings.preset,
            "backend": self._detector.backend.description,
        }
        level, state, detail = self.camera_trouble(camera) or self._latest
        return Health(level, state, detail, values)

    def _handle(self, image: Any) -> None:
        try:
            picture = decode_image(image)
        except CamoError as error:
            self._bad_frames += 1
            self._latest = WARN, "bad frame", str(error)
            self.get_logger().warning(f"Skipping a frame, since {error}", throttle_duration_sec=LOG_EVERY_SECONDS)
            return
        try:
            self._segment(picture, image.header)
        except Exception as error:  # a runtime may raise anything, and the next frame may work
            self._latest = ERROR, "model failed", " ".join(str(error).split())

    def _segment(self, picture: Bgr, header: Any) -> None:
        self._detector.settings = settings = self.settings
        found = self._detector(picture)
        outputs = {
            "mask": lambda: found.mask,
            "probability": lambda: found.score,
            "overlay": lambda: draw_overlay(picture, found.mask),
        }
        for name, make in outputs.items():
            if self._images[name].get_subscription_count():
                self._images[name].publish(to_image(make(), header))
        sightings = self._tracker.update(Thumbnail(picture), found.detections, settings.confirm_frames)
        detections = list(map(_to_message, found.detections, sightings))
        self._detections.publish(msg.DetectionArray(header=header, detections=detections))
        self._latest = (OK, "detecting", f"{len(detections)} in view") if detections else (OK, "nothing seen", "")


def _to_message(detection: Detection, sighting: Sighting) -> msg.Detection:
    left, top, width, height = detection.box
    return msg.Detection(
        box=RegionOfInterest(x_offset=left, y_offset=top, width=width, height=height),
        center_x=detection.center[0],
        center_y=detection.center[1],
        area=detection.area,
        confidence=detection.confidence,
        **vars(sighting),
    )


def main() -> None:
    run_node(NAME, DetectorNode)


if __name__ == "__main__":
    main()
