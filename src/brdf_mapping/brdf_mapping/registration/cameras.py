"""The unknowns of the adjustment, and how they project a ground point."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from brdf_mapping.registration.tracks import Tracks
from camo_common.arrays import Array


@dataclass(frozen=True)
class Cameras:
    rotation: Array  # by frame, from the optical frame to the site's
    position: Array
    gps_error: Array  # by pass: east, north and up in metres, and the height's drift in metres a second
    correction: Array  # by lens: to its focal length as a share, and two radial terms

    @property
    def starts(self) -> Array:
        """Where the frames', the passes' and the lenses' unknowns start in a step, and where they end."""
        return np.cumsum([0, 6 * len(self.position), self.gps_error.size, self.correction.size])

    def moved(self, step: Array) -> "Cameras":
        frames, passes, lenses = np.split(step, self.starts[1:-1])
        turn, shift = np.hsplit(frames.reshape(-1, 6), 2)
        return Cameras(
            Rotation.from_rotvec(turn).as_matrix() @ self.rotation,
            self.position + shift,
            self.gps_error + passes.reshape(-1, 4),
            self.correction + lenses.reshape(-1, 3),
        )


def magnification(squared_radius: Array, correction: Array) -> Array:
    """The factor from a true ray to the ray that the uncorrected lens reports."""
    return 1 + correction[..., 0] + squared_radius * (correction[..., 1] + squared_radius * correction[..., 2])


def true_rays(reported: Array, correction: Array) -> Array:
    rays = reported
    for _ in range(12):
        rays = reported / np.clip(magnification((rays**2).sum(axis=-1), correction), 0.3, 3)[..., None]
    return rays


class Projection:
    """Each sighting's point as its frame would report it."""

    def __init__(self, cameras: Cameras, points: Array, tracks: Tracks, lens_index: Array) -> None:
        self._rotation = cameras.rotation[tracks.frame]
        self._offset = points[tracks.point] - cameras.position[tracks.frame]
        self._correction = cameras.correction[lens_index[tracks.frame]]
        local = np.einsum("nij,ni->nj", self._rotation, self._offset)
        self._depth = np.maximum(local[:, 2], 0.05 * np.linalg.norm(local, axis=1))  # never behind the camera
        self._ray = local[:, :2] / self._depth[:, None]
        self._squared = (self._ray**2).sum(axis=1)
        self._factor = magnification(self._squared, self._correction)
        self.error = self._ray * self._factor[:, None] - tracks.ray

    def derivatives(self) -> tuple[Array, Array]:
        """Of `error`: by the frame's turn and shift and the lens's correction (2x9), and by the point (2x3)."""
        ray, squared = self._ray, self._squared
        slope = 2 * (self._correction[:, 1] + 2 * squared * self._correction[:, 2])
        by_ray = self._factor[:, None, None] * np.eye(2) + slope[:, None, None] * ray[:, :, None] * ray[:, None]
        by_local = np.concatenate([by_ray, -by_ray @ ray[:, :, None]], axis=2) / self._depth[:, None, None]
        by_point = by_local @ self._rotation.transpose(0, 2, 1)
        by_correction = ray[:, :, None] * (squared[:, None] ** np.arange(3))[:, None]
        return np.concatenate([np.cross(by_point, self._offset[:, None]), -by_point, by_correction], axis=2), by_point


def triangulate(cameras: Cameras, tracks: Tracks, lens_index: Array) -> tuple[Array, Array]:
    """The point nearest to each track's rays, and how widely those rays fan out, in radians."""
    rays = true_rays(tracks.ray, cameras.correction[lens_index[tracks.frame]])
    direction = np.einsum("nij,nj->ni", cameras.rotation[tracks.frame], np.column_stack([rays, np.ones(len(rays))]))
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    across = np.eye(3) - direction[:, :, None] * direction[:, None]
    normal = tracks.mean_by_point(across)
    target = tracks.mean_by_point(across @ cameras.position[tracks.frame, :, None])
    points = np.linalg.solve(normal + 1e-12 * np.eye(3), target)[..., 0]
    return points, np.sqrt(np.abs(np.linalg.eigvalsh(normal)[:, 0]))
