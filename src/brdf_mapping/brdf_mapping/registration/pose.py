"""A registered frame."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from brdf_mapping.grid import Field
from brdf_mapping.registration.cameras import magnification, true_rays
from brdf_mapping.registration.features import on_level_ground
from brdf_mapping.survey.frame import Frame
from camo_common.arrays import Array

WIDEST_RAY = 1.6  # a fisheye's rim is not used


@dataclass(frozen=True)
class Pose:
    frame: Frame
    rotation: Array  # from the optical frame to the site's
    position: Array
    correction: Array  # to its lens
    points: int  # that it shares with other frames
    error: float  # their root mean square distance from where it saw them, in its own pixels

    @cached_property
    def border(self) -> Array:
        return true_rays(self.frame.shot.lens.border().clip(-WIDEST_RAY, WIDEST_RAY), self.correction)

    def pixels_of_rays(self, rays: Array, size: tuple[int, int]) -> Array:
        """In the picture at that size."""
        reported = rays * magnification((rays**2).sum(axis=1), self.correction)[:, None]
        return self.frame.shot.lens.resized(size).pixels(reported)

    def look_up(self, picture: Array, points: Array) -> tuple[Array, Array]:
        """The numbers of the points that the frame sees, and its picture's values there."""
        local = (points - self.position) @ self.rotation
        # Distortion folds far points back into the picture, so those are told by their rays.
        near = np.flatnonzero((np.abs(local[:, :2]) < np.abs(self.border).max(axis=0) * local[:, 2:]).all(axis=1))
        size = (picture.shape[1], picture.shape[0])
        if not len(near):
            return near, picture[near, near]
        pixels = self.pixels_of_rays(local[near, :2] / local[near, 2:], size).round().astype(int)
        inside = ((pixels >= 0) & (pixels < size)).all(axis=1)
        return near[inside], picture[pixels[inside, 1], pixels[inside, 0]]

    def sees(self, point: Array) -> bool:
        return bool(len(self.look_up(np.zeros((32, 32)), point[None])[0]))

    def seen_from(self, east: Array, north: Array, height: Array) -> tuple[Array, Array, Array]:
        """Unit vectors from those places towards the camera: their east, north and up."""
        east, north, up = (c - p for c, p in zip(self.position.tolist(), (east, north, height), strict=True))
        nearness = 1 / np.sqrt(east * east + north * north + up * up)
        return east * nearness, north * nearness, up * nearness

    def outline(self, terrain: Field) -> Array:
        """East and north of its ground's border."""
        return self._on_terrain(self.border, terrain)[:, :2]

    def viewing_distance(self, terrain: Field) -> float:
        return float(np.linalg.norm(self._on_terrain(np.zeros((1, 2)), terrain) - self.position))

    def _on_terrain(self, rays: Array, terrain: Field) -> Array:
        across = on_level_ground(rays, self.rotation)[0]
        places = np.full(len(rays), complex(*self.position[:2]))
        for _ in range(3):
            heights = terrain.at(places.real, places.imag)[0]
            places = complex(*self.position[:2]) + across * np.abs(self.position[2] - heights)
        return np.column_stack([places.real, places.imag, heights])
