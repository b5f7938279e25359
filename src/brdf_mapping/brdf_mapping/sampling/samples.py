"""What each frame saw of each ground cell: its log brightness less the frame's gain, in one file a frame."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from brdf_mapping.grid import Grid, Window, within
from brdf_mapping.registration.pose import Pose
from brdf_mapping.sampling.horizon import Horizon
from brdf_mapping.sampling.view import View, sample
from camo_common.arrays import Array

LOWEST_VIEW = 0.35  # the cosine of the zenith angle


@dataclass(frozen=True)
class FrameSamples:
    """NaN where a cell is outside the picture, hidden or clipped."""

    pose: Pose
    sun: Array
    hot_spot: float  # the ground's usual one, in this frame
    window: Window  # of the samples' grid
    file: Path

    def create(self) -> None:
        np.full(self._shape, np.nan, np.float32).tofile(self.file)

    def write(self, window: Window, brightness: Array) -> None:
        np.memmap(self.file, np.float32, "r+", shape=self._shape)[within(window, self.window)] = brightness

    def read(self, window: Window) -> Array:
        """Of a part of its own window."""
        return np.array(np.memmap(self.file, np.float32, "r", shape=self._shape)[within(window, self.window)])

    @property
    def _shape(self) -> tuple[int, ...]:
        return tuple(span.stop - span.start for span in self.window)


def sample_view(work: tuple[View, Grid, Array, Horizon]) -> Array:
    """Takes a view, and cells with their heights and horizons."""
    view, grid, height, horizon = work
    brightness = sample(view.layer("brightness"), *view.project(*grid.centres(), height))
    towards = view.pose.seen_from(*grid.centres(), height)
    brightness[horizon.hides(*towards) | (towards[2] < LOWEST_VIEW)] = np.nan
    return brightness
