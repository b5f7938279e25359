"""One block of the site, from frames to heights, colours and samples. Only its own frames are held at a time."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from brdf_mapping.grid import Grid, Window, overlap, scaled, within
from brdf_mapping.sampling.horizon import REACH, Horizon
from brdf_mapping.sampling.mosaic import orthophoto, vertical_greys
from brdf_mapping.sampling.rectify import FrameViews
from brdf_mapping.sampling.samples import FrameSamples, sample_view
from brdf_mapping.sampling.surface import refined_height, rough_height, without_spikes
from brdf_mapping.sampling.tiling import over_tiles
from brdf_mapping.sampling.view import View
from brdf_mapping.scene import Scene
from camo_common.arrays import Array
from camo_common.parallel import map_lazily
from camo_common.progress import progress


@dataclass(frozen=True)
class Block:
    """A window of the samples' grid, with its frames rectified and its heights measured."""

    scene: Scene
    grid: Grid  # the samples', over the whole site
    factor: int  # the map's cells along the side of one of those
    window: Window
    wide: Window  # with room for what hides the block's cells
    views: dict[int, FrameViews]  # by the number of the pose
    wide_height: Array  # in the map's cells
    executor: Executor

    @property
    def height(self) -> Array:
        return self.wide_height[scaled(within(self.window, self.wide), self.factor)]

    def orthophoto(self) -> Array:
        """BGRA bytes."""
        # A high sun leaves the least in shadow.
        main_pass = int(np.bincount(self.scene.pass_numbers, self.scene.suns[:, 2]).argmax())
        return self._mosaic(partial(orthophoto, main_pass, {one.number: one.offset for one in self.scene.passes}))

    def vertical_greys(self) -> Array:
        """By row, column and pass."""
        return self._mosaic(partial(vertical_greys, [one.number for one in self.scene.passes]))

    def sample_into(self, samples: list[FrameSamples]) -> None:
        """`samples` is by the number of the pose."""
        height = cv2.resize(self.wide_height, self.grid.part(self.wide).shape[::-1], interpolation=cv2.INTER_AREA)
        horizon = Horizon.of(height, self.grid.cell)
        parts = {index: part for index in self.views if (part := overlap(samples[index].window, self.window))}
        work = (
            (self.views[index].coarse, self.grid.part(part), height[own := within(part, self.wide)], horizon.part(own))
            for index, part in parts.items()
        )
        for (index, part), brightness in zip(parts.items(), map_lazily(self.executor, sample_view, work), strict=True):
            samples[index].write(part, brightness)

    def _mosaic(self, work: partial[Array]) -> Array:
        views, grid = [one.fine for one in self.views.values()], self.grid.part(self.window).finer(self.factor)
        return over_tiles(work, views, grid, self.height, self.executor, "Joining frames")


@contextmanager
def measured_block(
    scene: Scene, grid: Grid, factor: int, window: Window, scratch: Path, executor: Executor, *, with_greys: bool
) -> Iterator[Block]:
    wide = grid.widened(window, REACH)[0]
    coarse = grid.part(wide)
    fine = coarse.finer(factor)
    with tempfile.TemporaryDirectory(dir=scratch) as of_fine, tempfile.TemporaryDirectory(dir=scratch) as of_coarse:
        views = {
            index: FrameViews(
                View.of(scene.poses[index], scene.terrain, fine.cell, Path(of_fine)),
                View.of(scene.poses[index], scene.terrain, coarse.cell, Path(of_coarse)),
                scene.gains[index],
                scene.suns[index],
                with_greys,
            )
            for index in coarse.reached_by(scene.outlines).tolist()
        }
        list(progress(map_lazily(executor, FrameViews.rectify, views.values()), "Rectifying frames", len(views)))
        coarse_views, fine_views = [one.coarse for one in views.values()], [one.fine for one in views.values()]
        rough = over_tiles(rough_height, coarse_views, coarse, scene.terrain.on(coarse), executor, "Measuring heights")
        rough = cv2.resize(without_spikes(rough, coarse.cell), fine.shape[::-1])
        height = over_tiles(refined_height, fine_views, fine, rough, executor, "Refining heights")
        yield Block(scene, grid, factor, window, wide, views, height, executor)


def empty_samples(scene: Scene, grid: Grid, folder: Path) -> list[FrameSamples]:
    """By the number of the pose."""
    samples = []
    hot_spots = np.concatenate([one.illumination.frame_hot_spots for one in scene.passes]).tolist()
    for index, (pose, outline) in enumerate(zip(scene.poses, scene.outlines, strict=True)):
        window = grid.window_around(outline) or (slice(0, 1), slice(0, 1))
        samples.append(FrameSamples(pose, scene.suns[index], hot_spots[index], window, folder / str(index)))
        samples[-1].create()
    return samples
