"""A camera's intrinsics."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import cv2
import numpy as np

from camo_common.arrays import Array

_undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # OpenCV 5 made the two one


@dataclass(frozen=True)
class Lens:
    """A ray is (x / z, y / z) in the optical frame: x right, y down, z forward."""

    size: tuple[int, int]  # width and height
    focal: tuple[float, float]
    centre: tuple[float, float]
    distortion: tuple[float, ...] = ()  # in OpenCV's order
    fisheye: bool = False
    source: Literal["calibration", "exif", "guess"] = "guess"

    @classmethod
    def ideal(cls, size: tuple[int, int], focal: float, source: Literal["exif", "guess"]) -> "Lens":
        return cls(size, (focal, focal), ((size[0] - 1) / 2, (size[1] - 1) / 2), source=source)

    @classmethod
    def guessed(cls, size: tuple[int, int], field_of_view: float) -> "Lens":
        """From the degrees that the longer side spans."""
        return cls.ideal(size, max(size) / 2 / math.tan(math.radians(field_of_view) / 2), "guess")

    @classmethod
    def from_camera_info(cls, info: Any) -> "Lens | None":
        """None for the all-zero message of an uncalibrated camera."""
        k, d = ([float(v) for v in getattr(info, n if hasattr(info, n) else n.upper())] for n in "kd")  # ROS 1: K, D
        if not (np.isfinite([*k, *d]).all() and min(k[0], k[4], info.width, info.height) > 0):
            return None
        roi = info.roi
        size = (roi.width, roi.height) if roi.width and roi.height else (info.width, info.height)
        fisheye = info.distortion_model in ("equidistant", "fisheye")
        distortion = tuple([*d, *[0.0] * 8][: 4 if fisheye else 8])
        return cls(size, (k[0], k[4]), (k[2] - roi.x_offset, k[5] - roi.y_offset), distortion, fisheye, "calibration")

    def resized(self, size: tuple[int, int]) -> "Lens":
        """For the same view binned or scaled to another size."""
        if size == self.size:
            return self
        x, y = size[0] / self.size[0], size[1] / self.size[1]
        focal = (self.focal[0] * x, self.focal[1] * y)
        centre = ((self.centre[0] + 0.5) * x - 0.5, (self.centre[1] + 0.5) * y - 0.5)
        return Lens(size, focal, centre, self.distortion, self.fisheye, self.source)

    @property
    def matrix(self) -> Array:
        return np.array([[self.focal[0], 0, self.centre[0]], [0, self.focal[1], self.centre[1]], [0, 0, 1]])

    def rays(self, pixels: Array) -> Array:
        points = np.asarray(pixels, float).reshape(-1, 1, 2)
        if not len(points):
            return np.empty((0, 2))
        if self.fisheye:
            return cv2.fisheye.undistortPoints(points, self.matrix, np.array(self.distortion))[:, 0]
        until = (cv2.TERM_CRITERIA_COUNT, 30, 0.0)  # the default of five rounds leaves wide lenses pixels off
        rays = _undistort(points, self.matrix, np.array(self.distortion), R=np.eye(3), P=np.eye(3), criteria=until)
        return rays.reshape(-1, 2)

    def pixels(self, rays: Array) -> Array:
        if self.fisheye:
            return cv2.fisheye.distortPoints(rays.reshape(-1, 1, 2), self.matrix, np.array(self.distortion))[:, 0]
        points = np.column_stack([rays, np.ones(len(rays))])
        return cv2.projectPoints(points, np.zeros(3), np.zeros(3), self.matrix, np.array(self.distortion))[0][:, 0]

    def border(self) -> Array:
        """The rays of the corners and of the middles of the sides."""
        shares = np.array([[0, 0], [0.5, 0], [1, 0], [1, 0.5], [1, 1], [0.5, 1], [0, 1], [0, 0.5]])
        return self.rays(shares * self.size - 0.5)
