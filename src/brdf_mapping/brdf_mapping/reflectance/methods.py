"""The two ways to judge a survey. Each measures tiles, learns from every block, and then scores cells."""

from functools import partial

import cv2
import numpy as np

from brdf_mapping.cell_values import Coverage
from brdf_mapping.reflectance import compression
from brdf_mapping.reflectance.ground_model import FEWEST_CELLS, GroundModel, GroundSample
from brdf_mapping.reflectance.outlines import outline_findings
from brdf_mapping.reflectance.paper import expansion_matrix, split_in_two
from brdf_mapping.sampling.horizon import REACH
from brdf_mapping.sampling.mosaic import vertical_greys
from brdf_mapping.sampling.stack import stack_tile
from brdf_mapping.sampling.tiling import Layers, Tile
from brdf_mapping.scene import Scene
from brdf_mapping.settings import MapSettings
from camo_common.arrays import Array
from camo_common.errors import CamoError
from camo_common.regions import Region, find_regions

SURROUNDINGS_M = 8  # a patch much wider than this is a kind of ground
FEWEST_CELLS_FOUND = 12
CLUSTERED_CELLS = 1_000_000


def fewest_cells(settings: MapSettings, cell: float) -> float:
    return max(FEWEST_CELLS_FOUND, settings.smallest_area / cell**2)


class DefaultMethod:
    band_names: tuple[str, ...] = compression.NAMES
    kept_layers: tuple[str, ...] = ("coefficients", "covariance")

    def __init__(self, settings: MapSettings, cell: float) -> None:
        self.threshold, self.measure = settings.threshold, _compressed
        self._cell, self._fewest_cells = cell, fewest_cells(settings, cell)
        self._samples: list[GroundSample] = []

    def learn_from(self, layers: Layers) -> None:
        if (judged := layers["coverage"] == Coverage.JUDGED).any():
            noise = np.einsum("...ii", layers["covariance"][..., :-1, :-1])
            trusted = judged & (noise <= np.percentile(noise[judged], 60))
            self._samples.append(GroundSample.of(layers["coefficients"], trusted, SURROUNDINGS_M / self._cell))

    def conclude(self) -> bool:
        """Whether there was enough to learn from."""
        if is_enough := sum(sample.stands_for for sample in self._samples) >= FEWEST_CELLS:
            self._model = GroundModel.fit(self._samples)
        return is_enough

    def score(self, cells: Layers) -> tuple[Array, Array]:
        """Of a row a cell; and each one's kind of ground."""
        terms = len(self.band_names)
        return self._model.score(cells["coefficients"], cells["covariance"].reshape(-1, terms, terms))

    def outline(self, score: Array) -> list[Region]:
        return outline_findings(score, self.threshold, self._fewest_cells)


def _compressed(tile: Tile, offsets: dict[int, Array]) -> Layers:
    if not (stack := stack_tile(tile.views, tile.grid, tile.wide_height)):
        return {}
    smooth = cv2.GaussianBlur(tile.wide_height - tile.height.mean(), (0, 0), 1.5)
    slope = cv2.dilate(np.hypot(*np.gradient(smooth, tile.grid.cell)), np.ones((5, 5), np.uint8))
    return vars(compression.compress(stack, offsets, slope[REACH:-REACH, REACH:-REACH]))


class PaperMethod:
    threshold = 0.5
    kept_layers: tuple[str, ...] = ("coefficients",)

    def __init__(self, settings: MapSettings, scene: Scene, blocks: int) -> None:
        passes = np.unique(scene.pass_numbers).tolist()
        heights = np.array([scene.suns[scene.pass_numbers == number, 2].mean() for number in passes])
        self.band_names = tuple(f"f{number}" for number in range(settings.coefficients))
        self.measure = partial(_expanded, passes, expansion_matrix(np.sqrt(1 - heights**2), settings.coefficients))
        self._most_per_block = max(1, CLUSTERED_CELLS // blocks)
        self._samples: list[Array] = []

    def learn_from(self, layers: Layers) -> None:
        cells = layers["coefficients"][layers["coverage"] == Coverage.JUDGED]
        self._samples.append(cells[:: len(cells) // self._most_per_block + 1].copy())

    def conclude(self) -> bool:
        if sum(map(len, self._samples)) < 2:
            raise CamoError(
                "the paper's method needs two or more passes over the same ground: add one, or use the default"
            )
        self._scorer = split_in_two(np.vstack(self._samples))
        return True

    def score(self, cells: Layers) -> tuple[Array, Array]:
        return self._scorer(cells["coefficients"]), np.ones(len(cells["coefficients"]), np.uint8)

    def outline(self, score: Array) -> list[Region]:
        return find_regions(score > self.threshold)


def _expanded(passes: list[int], expansion: Array, tile: Tile, offsets: dict[int, Array]) -> Layers:
    greys = vertical_greys(tile.views, tile.grid, tile.height, passes)
    samples = np.isfinite(greys).sum(axis=2).astype(np.float32)
    coverage = np.where(samples == max(2, len(passes)), Coverage.JUDGED, Coverage.FEW_VIEWS).astype(np.uint8)
    return {"coefficients": np.nan_to_num(greys) @ expansion, "coverage": coverage, "samples": samples}


Method = DefaultMethod | PaperMethod
