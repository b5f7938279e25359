"""Registered frames in; out, each one's log brightness at the nodes of a coarse lattice on the ground.

These few hundred samples a frame are all that the clock's check and the illumination's fit need.
"""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import cv2
import numpy as np

from brdf_mapping.grid import Field, Grid
from brdf_mapping.registration.pose import Pose
from brdf_mapping.sampling.brightness import log_brightness, to_grey
from camo_common.arrays import Array
from camo_common.parallel import map_lazily
from camo_common.progress import progress

THUMBNAIL_SIDE = 96
NODES_PER_HEIGHT = 14  # along a stretch of ground as long as the camera is high


@dataclass(frozen=True)
class LatticeSamples:
    """Of one pass, with a row for each node that a frame sees."""

    frame: Array  # among the pass's poses
    node: Array  # its flat index in the lattice
    brightness: Array
    towards_camera: Array  # unit vectors: east, north and up
    off_axis: Array  # the squared tangent of the angle from the optical axis

    def only(self, kept: Array) -> "LatticeSamples":
        return LatticeSamples(*(column[kept] for column in vars(self).values()))


def lattice_under(poses: list[Pose], terrain: Field, camera_height: float) -> Grid:
    return Grid.around(np.vstack([pose.outline(terrain) for pose in poses]), camera_height / NODES_PER_HEIGHT)


def sample_lattice(poses: list[Pose], lattice: Grid, terrain: Field, executor: Executor) -> Iterator[LatticeSamples]:
    """Pass by pass."""
    sampled = progress(map_lazily(executor, partial(_sample, lattice, terrain), poses), "Measuring light", len(poses))
    for _, group in groupby(zip(poses, sampled, strict=True), lambda pair: pair[0].frame.pass_number):
        frames = [columns for _, columns in group]
        frame = np.repeat(np.arange(len(frames)), [len(columns[0]) for columns in frames])
        yield LatticeSamples(frame, *map(np.concatenate, zip(*frames, strict=True)))


def _sample(lattice: Grid, terrain: Field, pose: Pose) -> tuple[Array, ...]:
    window = lattice.window_around(pose.outline(terrain)) or (slice(0, 1), slice(0, 1))
    part = lattice.part(window)
    points = np.dstack([*np.broadcast_arrays(*part.centres()), terrain.on(part)]).reshape(-1, 3)
    thumbnail = cv2.GaussianBlur(log_brightness(*to_grey(pose.frame.picture(THUMBNAIL_SIDE))), (5, 5), 0)
    seen, brightness = pose.look_up(thumbnail, points)
    seen, brightness = seen[np.isfinite(brightness)], brightness[np.isfinite(brightness)]
    towards = pose.position - points[seen]
    towards /= np.linalg.norm(towards, axis=1, keepdims=True)
    nodes = np.ravel_multi_index(tuple(np.mgrid[window].reshape(2, -1)[:, seen]), lattice.shape)
    return nodes, brightness, towards, 1 / (towards @ pose.rotation[:, 2]) ** 2 - 1
