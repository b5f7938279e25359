"""camo_detector: segments each camera frame."""

import time
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path
from typing import Any

import cv2
from sensor_msgs.msg import Image

from camo_common.arrays import Bgr
from camo_common.encodings import decode_image, stamp_ns
from camo_common.errors import CamoError
from camo_common.overlay import draw_overlay
from camo_common.ros.camera_node import CameraNode, run_node
from camo_common.ros.health import ERROR, OK, WARN, Health
from camo_common.ros.images import to_image
from camo_common.ros.listener import Listener
from camo_common.topics import topic_folder
from camo_perception.camera_trap import CameraTrap
from camo_perception.detector import Detector
from camo_perception.ros.detection_messages import ARRAYS
from camo_perception.ros.newest_frame import NewestFrame
from camo_perception.settings import DetectorNodeSettings, ModelSettings
from camo_perception.tracker import Thumbnail, Tracker

NAME = "camo_detector"
QUEUE = 5
LOG_EVERY_SECONDS = 10
IMAGES = {
    "mask": lambda picture, found: found.mask,
    "probability": lambda picture, found: found.score,
    "overlay": lambda picture, found: draw_overlay(picture, found.mask),
}


class DetectorNode(CameraNode[DetectorNodeSettings]):
    def __init__(self) -> None:
        super().__init__(NAME, DetectorNodeSettings, {"trap_dir", *(one.name for one in fields(ModelSettings))})

    def configure(self, undo: ExitStack) -> None:
        self._detector = Detector(self.settings, build="meanwhile")
        undo.callback(delattr, self, "_detector")
        undo.callback(self._detector.backend.close)
        cv2.setNumThreads(self.settings.threads or -1)
        self._trap = None
        if self.settings.trap_dir:
            camera = topic_folder(self.resolve_topic_name("image"))
            self._trap = CameraTrap(Path(self.settings.trap_dir).expanduser(), camera)
        kinds = dict.fromkeys(IMAGES, Image) | {name: kind for name, (kind, _) in ARRAYS.items()}
        self._outputs = {name: self.output(kind, f"~/{name}", QUEUE) for name, kind in kinds.items()}

    def activate(self, undo: ExitStack) -> None:
        self._tracker = Tracker()
        self._bad_frames = 0
        self._next_check = 0.0
        self._latest = OK, "nothing seen", ""
        self._worker = NewestFrame(self._handle)
        undo.callback(self._worker.close)
        self.watch_camera(self._worker.offer, QUEUE)

    def health(self, camera: Listener) -> Health:
        rate, latency = self._worker.rate_and_latency()
        backend = self._detector.backend
        values = {
            "rate_hz": round(rate, 1),
            "latency_ms": round(1000 * latency),
            "frames_dropped": self._worker.dropped,
            "frames_bad": self._bad_frames,
            "model": self.settings.model or self.settings.preset,
            "backend": backend.description,
            "gpu_problem": backend.problem,
        }
        if self._trap:
            values |= {"trap_saved": self._trap.saved, "trap_deleted": self._trap.deleted}
        level, state, detail = self.camera_trouble(camera) or self._latest
        if backend.is_building and level in (OK, WARN):
            meanwhile = Health(level, state, detail).message
            level, state, detail = WARN, "building", f"the TensorRT engine takes minutes; on the CPU, {meanwhile}"
        elif backend.problem and level == OK:
            level, detail = WARN, f"on the CPU, since {backend.problem}"
        elif level == OK and not self._is_wanted():
            detail = "nobody subscribes, so one frame a second is checked"
        return Health(level, state, detail, values)

    def _is_wanted(self) -> bool:
        return bool(self._trap) or any(output.get_subscription_count() for output in self._outputs.values())

    def _handle(self, image: Any) -> bool:
        """Whether the model ran."""
        is_wanted = self._is_wanted()
        if not (is_wanted or self.diagnostics.get_subscription_count()):
            return False
        try:
            picture = decode_image(image)
        except CamoError as error:
            self._bad_frames += 1
            self._latest, self._next_check = (WARN, "bad frame", str(error)), 0.0
            self.get_logger().warning(f"Skipping a frame, since {error}", throttle_duration_sec=LOG_EVERY_SECONDS)
            return False
        if not is_wanted and time.monotonic() < self._next_check:
            return False
        self._next_check = time.monotonic() + 1
        try:
            self._latest = self._segment(picture, image)
        except Exception as error:  # a runtime may raise anything, and the next frame may work
            self._latest = ERROR, "model failed", " ".join(str(error).split())
        return True

    def _segment(self, picture: Bgr, image: Any) -> tuple[bytes, str, str]:
        self._detector.settings = settings = self.settings
        found = self._detector(picture)
        for name, draw in IMAGES.items():
            if self._outputs[name].get_subscription_count():
                self._outputs[name].publish(to_image(draw(picture, found), image.header))
        arrays = [name for name in ARRAYS if self._outputs[name].get_subscription_count()]
        if arrays or self._trap:
            sightings = self._tracker.update(Thumbnail(picture), found.detections, settings.confirm_frames)
            for name in arrays:
                self._outputs[name].publish(
                    ARRAYS[name][1](list(zip(found.detections, sightings, strict=True)), image.header)
                )
            if self._trap and (problem := self._trap.watch(picture, stamp_ns(image), found, sightings, settings)):
                return ERROR, "not saving", problem
        return (OK, "detecting", f"{len(found.detections)} in view") if found.detections else (OK, "nothing seen", "")


def main() -> None:
    run_node(NAME, DetectorNode)


if __name__ == "__main__":
    main()
