"""A block's scores in; out, its layers: what is clear, and why the rest is not."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from brdf_mapping.cell_values import Coverage, GroundKind
from brdf_mapping.reflectance.pyramid import enlarged
from brdf_mapping.reflectance.scoring import Scores
from brdf_mapping.reflectance.surface import Surface
from camo_common.arrays import Array

BAND_NAMES = ("lack of hot spot", "its spread", "gloss", "hot spot around")
FEWEST_VIEWS = 3
SMOOTH_BELOW = 0.55  # of the site's hot spot: road, roof, water or shade
ALIKE_BELOW = 0.015  # the sum of squares of the hot spot over the views: as for three views 5° apart
RAISED_FROM_M = 1.0
COVERING_FROM_M = 2.5  # a canopy or a roof: what is seen there is not the ground


class BlockLayers(NamedTuple):
    """In the samples' cells."""

    score: Array  # NaN where there is none
    detectable: Array  # likewise
    coefficients: Array  # with `BAND_NAMES` last
    coverage: Array
    kinds: Array

    @classmethod
    def without_sunshine(cls, shape: tuple[int, int]) -> "BlockLayers":
        nothing = np.full((*shape, len(BAND_NAMES)), np.nan, np.float32)
        coverage = np.full(shape, Coverage.NO_HOT_SPOT, np.uint8)
        return cls(nothing[..., 0], nothing[..., 0], nothing, coverage, np.zeros(shape, np.uint8))


@dataclass(frozen=True)
class Searched:
    """What the search of a surface leaves, besides its patches."""

    scores: list[Scores]  # of all passes, by scale
    best_score: Array  # of any scale and set of passes
    detectable: Array
    is_suspect: Array  # in or beside a patch, or one that only just fell short
    offered: Array  # frames that see the cell

    def layers(self, surface: Surface, clear_area: float) -> BlockLayers:
        finest = self.scores[0]
        known, ground = np.isfinite(finest.spread), enlarged(self.scores[1].ground, 2)
        rise = surface.height - surface.bare_height
        is_covered = rise >= COVERING_FROM_M
        detectable = np.where(is_covered, np.float32(np.nan), self.detectable)
        reasons = {
            Coverage.JUDGED: (detectable <= clear_area) & ~self.is_suspect,
            Coverage.FEW_VIEWS: self.offered < FEWEST_VIEWS,
            Coverage.SHADED: ~known | is_covered,
            Coverage.FAINT_SIGN: self.is_suspect,
            Coverage.VIEWS_ALIKE: finest.moments.hot_hot < ALIKE_BELOW,
            Coverage.NO_HOT_SPOT: np.minimum(ground, finest.ground) < SMOOTH_BELOW,
        }
        coverage = np.select(list(reasons.values()), list(reasons), Coverage.VIEWS_AT_ODDS)
        is_raised = rise >= RAISED_FROM_M
        kinds = np.select(
            [is_raised, ground < SMOOTH_BELOW], [GroundKind.RAISED, GroundKind.SMOOTH], GroundKind.NATURAL
        )
        coefficients = np.dstack([finest.wide_lack, finest.spread, finest.gloss, ground])
        coefficients[~known] = np.nan
        score = np.where(known, np.maximum(self.best_score, 0), np.float32(np.nan))
        return BlockLayers(score, detectable, coefficients, coverage.astype(np.uint8), (kinds * known).astype(np.uint8))
