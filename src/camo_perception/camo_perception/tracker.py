"""Counts the frames in which each object of a video has been seen, with the camera's motion taken out."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from camo_common.arrays import Array, Bgr
from camo_common.pictures import fitted
from camo_perception.detector import Detection

MOTION_SIDE = 400  # pixels of the thumbnails that motion is measured on
FEWEST_MATCHES = 8
FORGET_AFTER_FRAMES = 10


@dataclass(frozen=True)
class Sighting:
    object_id: int
    frames_seen: int
    confirmed: bool


class Thumbnail:
    """What the tracker needs of a frame. Corners are found only if an object has to be carried along."""

    def __init__(self, frame: Bgr) -> None:
        stride = max(1, max(frame.shape) // (2 * MOTION_SIDE))
        self.shape = frame.shape[:2]
        self._sparse = frame[::stride, ::stride]

    @cached_property
    def corners(self) -> tuple[Array, Array | None]:
        """Places in the frame's pixels, and descriptors."""
        grey = fitted(cv2.cvtColor(self._sparse, cv2.COLOR_BGR2GRAY), MOTION_SIDE)
        if min(grey.shape) < 32:
            return np.empty((0, 2)), None
        finder = cv2.ORB.create(300, nlevels=2, edgeThreshold=16, fastThreshold=5)
        points, descriptors = finder.detectAndCompute(grey, None)
        return np.array([point.pt for point in points]) * max(self.shape) / max(grey.shape), descriptors


@dataclass
class _Track:
    object_id: int
    centre: Array
    reach: float  # half the diagonal of its box
    frames_seen: int = 0
    frames_missed: int = 0


class Tracker:
    """Give it the frames of one camera, in order."""

    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._previous: Thumbnail | None = None
        self._objects = 0

    def update(self, frame: Thumbnail, detections: list[Detection], confirm_frames: int) -> list[Sighting]:
        """A sighting for each detection."""
        if self._previous is None or self._previous.shape != frame.shape:
            self._tracks = []
        elif self._tracks:
            motion = _camera_motion(self._previous, frame)
            for track in self._tracks:
                track.centre = motion @ [*track.centre, 1]
        self._previous = frame

        matched = self._match(detections)
        for track in self._tracks:
            track.frames_missed += 1
        sightings = []
        for index, detection in enumerate(detections):
            track = matched.get(index) or self._new_track()
            track.centre, track.reach = np.array(detection.center), _reach(detection)
            track.frames_seen, track.frames_missed = track.frames_seen + 1, 0
            sightings.append(Sighting(track.object_id, track.frames_seen, track.frames_seen >= confirm_frames))
        # The longer an object was seen, the longer it may be missed: rare flickers never add up.
        self._tracks = [t for t in self._tracks if t.frames_missed <= min(t.frames_seen, FORGET_AFTER_FRAMES)]
        return sightings

    def _new_track(self) -> _Track:
        self._objects += 1
        self._tracks.append(_Track(self._objects, np.zeros(2), 0))
        return self._tracks[-1]

    def _match(self, detections: list[Detection]) -> dict[int, _Track]:
        """Each detection's track, nearest pairs first, among those that are close enough to touch."""
        candidates = [
            (gap, index, number)
            for index, detection in enumerate(detections)
            for number, track in enumerate(self._tracks)
            if (gap := np.hypot(*(track.centre - detection.center))) <= track.reach + _reach(detection)
        ]
        matched: dict[int, _Track] = {}
        free = set(range(len(self._tracks)))
        for _, index, number in sorted(candidates):
            if index not in matched and number in free:
                matched[index] = self._tracks[number]
                free.remove(number)
        return matched


def _reach(detection: Detection) -> float:
    return float(np.hypot(*detection.box[2:])) / 2


def _camera_motion(before: Thumbnail, after: Thumbnail) -> Array:
    """The 2x3 similarity that takes one frame's pixels to the next's; no motion where none can be told."""
    (old_places, old), (new_places, new) = before.corners, after.corners
    if old is not None and new is not None:
        matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(old, new)
        if len(matches) >= FEWEST_MATCHES:
            motion, inliers = cv2.estimateAffinePartial2D(
                old_places[[match.queryIdx for match in matches]],
                new_places[[match.trainIdx for match in matches]],
                ransacReprojThreshold=0.01 * max(after.shape),
            )
            if motion is not None and inliers.sum() >= FEWEST_MATCHES:
                return motion
    return np.eye(2, 3)
