"""Adds a bag's frames to a survey."""

import logging
from pathlib import Path
from posixpath import commonpath

from brdf_mapping.settings import InputSettings
from brdf_mapping.survey.recorder import CANNOT_STORE, Recorder
from brdf_mapping.survey.store import Survey
from camo_common.bags import Bag
from camo_common.errors import CamoError
from camo_common.progress import progress

# Autopilots publish several topics of each type. These hold the vehicle's own fused estimate.
PREFERRED_FIX = ("global_position/global", "/fix")
PREFERRED_POSE = ("local_position/pose", "/pose")
log = logging.getLogger(__name__)


def add_bag(path: Path, survey: Survey, settings: InputSettings) -> None:
    recorder = Recorder(lambda place: survey, settings)
    sensors = recorder.sensors
    with Bag(path) as bag:
        camera = _camera_topic(bag, settings.image_topic)
        fix = _preferred(bag.topics_of("sensor_msgs/msg/NavSatFix"), PREFERRED_FIX)
        if not fix:
            raise bag.lacks("GPS (sensor_msgs/NavSatFix), which a map needs")
        poses = [t for t in bag.topics_of("geometry_msgs/msg/PoseStamped") if "setpoint" not in t and "goal" not in t]
        infos = bag.topics_of("sensor_msgs/msg/CameraInfo")
        for _, _, message in bag.messages([topic for topic in bag.types if topic.endswith("/tf_static")]):
            sensors.add_transforms(message)
        handlers = {
            fix: sensors.add_fix,
            _preferred(poses, PREFERRED_POSE): sensors.add_pose,
            max(
                infos, key=lambda topic: len(commonpath([f"/{topic}", f"/{camera}"])), default=""
            ): sensors.add_camera_info,
            camera: recorder.add_image,
        }
        total = sum(bag.counts.get(topic, 0) for topic in handlers)
        for topic, _, message in progress(bag.messages(handlers), f"Reading {path.name}", total):
            handlers[topic](message)
            recorder.catch_up()
    recorder.end_pass()
    for cause, frames in recorder.skipped.most_common():
        if cause.startswith(CANNOT_STORE) or recorder.skipped.total() == recorder.images_seen:
            raise CamoError(f"a frame of {camera} in {path} cannot be mapped: {cause}")
        log.warning("%d frames of %s in %s are left out, since for each %s", frames, camera, path, cause)


def _camera_topic(bag: Bag, wanted: str) -> str:
    cameras = bag.camera_topics()
    if wanted:
        cameras = [topic for topic in cameras if f"/{wanted.strip('/')}" in (topic, topic.removesuffix("/compressed"))]
        if not cameras:
            raise bag.lacks(f"camera images on {wanted}")
    # A raw topic and its compressed twin are one camera.
    if len({topic.removesuffix("/compressed") for topic in cameras}) > 1:
        raise CamoError(f"{bag.path} has several cameras: give --image-topic one of {', '.join(cameras)}")
    return max(cameras, key=bag.counts.__getitem__)


def _preferred(topics: list[str], endings: tuple[str, ...]) -> str:
    return next(iter([topic for ending in endings for topic in topics if topic.endswith(ending)] + topics), "")
