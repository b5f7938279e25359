"""Adds bags' frames to a survey."""

import logging
from pathlib import Path
from posixpath import commonpath

from brdf_mapping.settings import InputSettings
from brdf_mapping.survey.recorder import CANNOT_STORE, WAIT_NS, Recorder
from brdf_mapping.survey.store import Survey
from camo_common.bags import Bag
from camo_common.errors import CamoError
from camo_common.progress import progress
from camo_common.topics import is_own_output

# Autopilots publish several topics of each type. These hold the vehicle's own fused estimate.
PREFERRED_FIX = ("global_position/global", "/fix")
PREFERRED_POSE = ("local_position/pose", "/pose")
log = logging.getLogger(__name__)


class BagFeed:
    """Each bag starts a pass, unless it goes on where the one before it ended, as the parts of a split bag do."""

    def __init__(self, survey: Survey, settings: InputSettings) -> None:
        self._survey, self._settings = survey, settings
        self._recorder: Recorder | None = None
        self._end_ns, self._name = 0, ""
        self._no_gps: CamoError | None = None

    def add(self, path: Path) -> None:
        with Bag(path) as bag:
            camera = camera_topic(bag, self._settings.image_topic)
            _, start_ns, _ = next(bag.messages([camera]))
            if not self._recorder or not 0 < start_ns - self._end_ns < WAIT_NS:
                self.finish()
                self._recorder = Recorder(lambda place: self._survey, self._settings)
                self._name, self._no_gps = (
                    f"{camera} in {path}",
                    bag.lacks("GPS (sensor_msgs/NavSatFix), which a map needs"),
                )
            self._play(bag, camera, self._recorder)

    def finish(self) -> None:
        """Says what the last recording lost. One that lost everything is an error."""
        recorder, self._recorder = self._recorder, None
        if not recorder:
            return
        if self._no_gps:
            raise self._no_gps
        for cause, frames in recorder.skipped.most_common():
            if cause.startswith(CANNOT_STORE) or recorder.skipped.total() == recorder.images_seen:
                raise CamoError(f"a frame of {self._name} cannot be mapped: {cause}")
            log.warning("%d frames of %s are left out, since for each %s", frames, self._name, cause)

    def _play(self, bag: Bag, camera: str, recorder: Recorder) -> None:
        sensors, topics = recorder.sensors, sensor_topics(bag, camera)
        if topics["fix"]:
            self._no_gps = None
        for _, _, message in bag.messages([topic for topic in bag.types if topic.endswith("/tf_static")]):
            sensors.add_transforms(message)
        handlers = {
            topics["fix"]: sensors.add_fix,
            topics["pose"]: sensors.add_pose,
            topics["camera_info"]: sensors.add_camera_info,
            camera: recorder.add_image,
        }
        total = sum(bag.counts.get(topic, 0) for topic in handlers)
        for topic, time_ns, message in progress(bag.messages(handlers), f"Reading {bag.path.name}", total):
            handlers[topic](message)
            recorder.catch_up()
            self._end_ns = time_ns if topic == camera else self._end_ns
        recorder.catch_up(wait=False)


def camera_topic(bag: Bag, wanted: str) -> str:
    cameras = [topic for topic in bag.camera_topics() if not is_own_output(topic)] or bag.camera_topics()
    if wanted:
        cameras = [topic for topic in cameras if f"/{wanted.strip('/')}" in (topic, topic.removesuffix("/compressed"))]
        if not cameras:
            raise bag.lacks(f"camera images on {wanted}")
    # A raw topic and its compressed twin are one camera.
    if len({topic.removesuffix("/compressed") for topic in cameras}) > 1:
        raise CamoError(f"{bag.path} has several cameras: give --image-topic one of {', '.join(cameras)}")
    return max(cameras, key=bag.counts.__getitem__)


def sensor_topics(bag: Bag, camera: str) -> dict[str, str]:
    """By the name that the node gives each; empty where the bag has none."""
    poses = [t for t in bag.topics_of("geometry_msgs/msg/PoseStamped") if "setpoint" not in t and "goal" not in t]
    infos = bag.topics_of("sensor_msgs/msg/CameraInfo")
    return {
        "fix": _preferred(bag.topics_of("sensor_msgs/msg/NavSatFix"), PREFERRED_FIX),
        "pose": _preferred(poses, PREFERRED_POSE),
        "camera_info": max(infos, key=lambda topic: len(commonpath([f"/{topic}", f"/{camera}"])), default=""),
    }


def _preferred(topics: list[str], endings: tuple[str, ...]) -> str:
    return next(iter([topic for ending in endings for topic in topics if topic.endswith(ending)] + topics), "")
