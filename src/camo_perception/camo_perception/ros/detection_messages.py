"""A frame's detections as messages."""

from typing import Any

from camo_msgs import msg
from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import Header

from camo_perception.detector import Detection
from camo_perception.tracker import Sighting

try:
    from vision_msgs import msg as vision
except ImportError:  # it is no part of ros-base
    vision = None

CLASS = "camouflaged_object"
Seen = list[tuple[Detection, Sighting]]


def _own_array(seen: Seen, header: Header) -> msg.DetectionArray:
    array = msg.DetectionArray(header=header)
    for detection, sighting in seen:
        left, top, width, height = detection.box
        array.detections.append(
            msg.Detection(
                box=RegionOfInterest(x_offset=left, y_offset=top, width=width, height=height),
                center_x=detection.center[0],
                center_y=detection.center[1],
                area=detection.area,
                confidence=detection.confidence,
                **vars(sighting),
            )
        )
    return array


def _vision_array(seen: Seen, header: Header) -> Any:
    array = vision.Detection2DArray(header=header)
    for detection, sighting in seen:
        left, top, width, height = map(float, detection.box)
        middle = vision.Pose2D(position=vision.Point2D(x=left + width / 2, y=top + height / 2))
        hypothesis = vision.ObjectHypothesis(class_id=CLASS, score=detection.confidence)
        array.detections.append(
            vision.Detection2D(
                header=header,
                id=str(sighting.object_id),
                bbox=vision.BoundingBox2D(center=middle, size_x=width, size_y=height),
                results=[vision.ObjectHypothesisWithPose(hypothesis=hypothesis)],
            )
        )
    return array


# By topic: the message's type, and what makes it.
ARRAYS = {"detections": (msg.DetectionArray, _own_array)}
if vision:
    ARRAYS["detections_2d"] = vision.Detection2DArray, _vision_array
