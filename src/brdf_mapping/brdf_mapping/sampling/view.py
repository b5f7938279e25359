"""A registered frame without its lens distortion, at about one pixel a cell, in files that tiles read parts of."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from brdf_mapping.grid import Field
from brdf_mapping.registration.pose import Pose
from camo_common.arrays import Array

PIXELS_PER_CELL = 1.3
LATTICE = 33


@dataclass(frozen=True)
class View:
    pose: Pose
    outline: Array  # east and north of its ground's border
    focal: float
    reach: tuple[int, int]  # pixels from the middle one to the edge: across and down
    stem: Path

    @classmethod
    def of(cls, pose: Pose, terrain: Field, cell: float, folder: Path) -> "View":
        widest = np.abs(pose.border).max(axis=0)
        focal = min(PIXELS_PER_CELL * pose.viewing_distance(terrain) / cell, 1000 / widest.max())
        across, down = np.ceil(widest * focal).astype(int).tolist()
        stem = folder / f"{pose.frame.pass_number}_{pose.frame.number}"
        return cls(pose, pose.outline(terrain), float(focal), (across, down), stem)

    def rays(self) -> tuple[Array, Array]:
        """A row of x and a column of y, for each pixel."""
        x, y = (np.arange(-reach, reach + 1, dtype=np.float32) / self.focal for reach in self.reach)
        return x[None], y[:, None]

    def project(self, east: Array, north: Array, height: Array) -> tuple[Array, Array]:
        """The pixels' columns and rows."""
        camera = self.pose.position.tolist()
        east, north, up = east - camera[0], north - camera[1], height - camera[2]
        x, y, depth = (a * east + b * north + c * up for a, b, c in self.pose.rotation.T.tolist())
        scale = self.focal / np.maximum(depth, 1e-3)
        return (x * scale + self.reach[0]).astype(np.float32), (y * scale + self.reach[1]).astype(np.float32)

    def layer(self, name: str) -> Array:
        """`colour`, `even_colour`, `detail`, or `brightness`: a log that is NaN where clipped or outside the frame."""
        shape = (2 * self.reach[1] + 1, 2 * self.reach[0] + 1)
        if name.endswith("colour"):
            return np.asarray(np.memmap(f"{self.stem}_{name}", np.uint8, "r", shape=(*shape, 4)))
        return np.asarray(np.memmap(f"{self.stem}_{name}", np.float32, "r", shape=shape))

    def store(self, name: str, layer: Array) -> None:
        layer.astype(np.uint8 if name.endswith("colour") else np.float32, copy=False).tofile(f"{self.stem}_{name}")

    def pixels_in(self, size: tuple[int, int]) -> tuple[Array, Array]:
        """Where each of the view's pixels lies in the frame. Distortion is smooth, so a lattice of them will do."""
        x, y = (np.linspace(-reach, reach, LATTICE) / self.focal for reach in self.reach)
        lattice = self.pose.pixels_of_rays(np.dstack(np.meshgrid(x, y)).reshape(-1, 2), size)
        across, down = (_stretching(2 * reach + 1) for reach in self.reach)
        columns, rows = (down @ part.reshape(LATTICE, LATTICE).astype(np.float32) @ across.T for part in lattice.T)
        return columns, rows


def _stretching(length: int) -> Array:
    """The matrix that interpolates a lattice's line to `length` values, from end to end."""
    distances = np.linspace(0, LATTICE - 1, length, dtype=np.float32)[:, None] - np.arange(LATTICE, dtype=np.float32)
    return np.maximum(0, 1 - np.abs(distances))


def sample(layer: Array, columns: Array, rows: Array) -> Array:
    return cv2.remap(layer, columns, rows, cv2.INTER_LINEAR, borderValue=(np.nan,))
