"""GPS, attitude, calibration, mount and detections at an image's stamp, from messages of rclpy or rosbags."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from brdf_mapping.settings import RecordSettings
from brdf_mapping.survey.frame import Place
from brdf_mapping.survey.marks import Mark
from brdf_mapping.survey.timeline import Timeline
from camo_common.arrays import Array
from camo_common.attitude import mount_attitude
from camo_common.encodings import stamp_ns
from camo_common.lens import Lens
from camo_common.places import is_place

BODY_FRAME = "base_link"
KEPT_DETECTIONS = 200
_OPTICAL_TO_LINK = mount_attitude(0, 0, 0)


class Sensors:
    def __init__(self, settings: RecordSettings) -> None:
        self.settings = settings
        self._fixes, self._poses = Timeline(), Timeline()
        self._calibration: Lens | None = None
        self.awaits_marks = False  # of a frame detector
        self._detections: dict[int, Any] = {}  # by stamp, in order of arrival
        self._parents: dict[str, tuple[str, Rotation]] = {}

    def add_fix(self, fix: Any) -> None:
        if fix.status.status >= 0 and is_place(fix.latitude, fix.longitude):
            self._fixes.add(stamp_ns(fix), np.array([fix.latitude, fix.longitude, fix.altitude]))

    def add_pose(self, pose: Any) -> None:
        if (quaternion := _quaternion(pose.pose.orientation)) is not None:
            self._poses.add(stamp_ns(pose), quaternion)

    def add_camera_info(self, info: Any) -> None:
        self._calibration = Lens.from_camera_info(info) or self._calibration

    def add_transforms(self, message: Any) -> None:
        for link in message.transforms:
            if (quaternion := _quaternion(link.transform.rotation)) is not None:
                parent = link.header.frame_id.lstrip("/")
                self._parents[link.child_frame_id.lstrip("/")] = parent, Rotation.from_quat(quaternion)

    def add_detections(self, array: Any) -> None:
        self._detections.pop(stamp_ns(array), None)
        self._detections[stamp_ns(array)] = array.detections
        if len(self._detections) > KEPT_DETECTIONS:
            del self._detections[next(iter(self._detections))]

    def lacks_marks(self, stamp: int) -> bool:
        return self.awaits_marks and stamp not in self._detections

    def marks(self, stamp: int, size: tuple[int, int]) -> list[Mark] | None:
        """None if the detector did not look at that frame."""
        if (detections := self._detections.get(stamp)) is None:
            return None
        boxes = ((one.box.x_offset, one.box.y_offset, one.box.width, one.box.height) for one in detections)
        return [Mark.of_box(box, size, float(one.confidence)) for box, one in zip(boxes, detections, strict=True)]

    def have_reached(self, stamp: int) -> bool:
        """Whether waiting would tell nothing more about that moment."""
        if self.awaits_marks and next(reversed(self._detections), -1) < stamp:
            return False
        return self._fixes.has_reached(stamp) and self._poses.has_reached(stamp) and self._calibration is not None

    def position(self, stamp: int) -> tuple[Place, float | None] | None:
        if not (around := self._fixes.around(stamp)):
            return None
        before, after, share = around
        step = after - before
        step[1] = (step[1] + 180) % 360 - 180  # over the date line
        latitude, longitude, height = (before + share * step).tolist()
        return (latitude, (longitude + 180) % 360 - 180), height if np.isfinite(height) else None

    def attitude(self, stamp: int, camera_frame: str) -> tuple[Rotation, bool]:
        """From the optical frame to east, north and up; and whether the body's part was measured."""
        mount = self._mount(camera_frame.lstrip("/"))
        if not (around := self._poses.around(stamp)):
            return mount, False
        before, after = Rotation.from_quat(around[0]), Rotation.from_quat(around[1])
        return before * Rotation.from_rotvec(around[2] * (before.inv() * after).as_rotvec()) * mount, True

    def lens(self, size: tuple[int, int]) -> Lens:
        known = self._calibration
        if known and abs(known.size[0] * size[1] / (known.size[1] * size[0]) - 1) < 0.02:
            return known.resized(size)
        return Lens.guessed(size, self.settings.field_of_view)

    def _mount(self, camera_frame: str) -> Rotation:
        frame, mount = camera_frame, Rotation.identity()
        for _ in self._parents:  # bounded, should the links form a ring
            if frame not in self._parents:
                break
            frame, rotation = self._parents[frame]
            mount = rotation * mount
            if frame.rpartition("/")[2] == BODY_FRAME:
                # Drivers often stamp images with the camera's link, whose x axis is the optical z.
                is_link = camera_frame.endswith("_link") and "optical" not in camera_frame
                return mount * _OPTICAL_TO_LINK if is_link else mount
        return mount_attitude(self.settings.mount_yaw, self.settings.mount_pitch, self.settings.mount_roll)


def _quaternion(message: Any) -> Array | None:
    quaternion = np.array([message.x, message.y, message.z, message.w])
    return quaternion if abs(np.linalg.norm(quaternion) - 1) < 0.1 else None
