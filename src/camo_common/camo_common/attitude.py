"""A camera's attitude as gimbals give it, in degrees: yaw clockwise from north, pitch -90 straight down."""

import warnings

import numpy as np
from scipy.spatial.transform import Rotation

_NED_TO_ENU = Rotation.from_matrix([[0, 1, 0], [1, 0, 0], [0, 0, -1]])
_OPTICAL_TO_FRD = Rotation.from_matrix([[0, 0, 1], [1, 0, 0], [0, 1, 0]])


def optical_attitude(yaw: float, pitch: float, roll: float) -> Rotation:
    """From the optical frame to east, north and up."""
    return _NED_TO_ENU * Rotation.from_euler("ZYX", [yaw, pitch, roll], degrees=True) * _OPTICAL_TO_FRD


def mount_attitude(yaw: float, pitch: float, roll: float) -> Rotation:
    """From the optical frame to a body's forward, left and up, with yaw counted from its nose."""
    return optical_attitude(yaw + 90, pitch, roll)


def yaw_pitch_roll(attitude: Rotation) -> tuple[float, float, float]:
    """Roll comes first here, so that near the nadir yaw stays the heading of the picture's top."""
    level_to_body = _NED_TO_ENU.inv() * attitude * _OPTICAL_TO_FRD.inv()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # gimbal lock, with the camera on its side
        yaw, roll, pitch = level_to_body.as_euler("ZXY", degrees=True)
    return float(np.mod(yaw, 360)), float(pitch), float(roll)
