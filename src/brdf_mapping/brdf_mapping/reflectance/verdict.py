"""What the coefficients of a whole site come to: a score and a kind for each cell, and the findings."""

from dataclasses import dataclass

import numpy as np

from brdf_mapping.reflectance import compression
from brdf_mapping.reflectance.ground_model import FEWEST_CELLS, GroundModel
from brdf_mapping.reflectance.outlines import outline_findings
from brdf_mapping.reflectance.paper import expansion_matrix, split_in_two
from brdf_mapping.settings import MapSettings
from camo_common.arrays import Array
from camo_common.errors import CamoError
from camo_common.regions import Region, find_regions

# Soil and plants differ from a matt surface by some tenths in the first coefficient. A cell whose
# standard error is above one tenth could hide that, and so is not judged.
LEAST_PRECISION = 10
SURROUNDINGS_M = 8  # a patch much wider than this is a kind of ground
FEWEST_CELLS_FOUND = 12
SCORED_AT_ONCE = 200_000


@dataclass(frozen=True)
class Verdict:
    names: tuple[str, ...]
    coefficients: Array
    score: Array  # NaN where a cell is not judged
    kinds: Array  # of ground, from 1; 0 where a cell is not judged
    findings: list[Region]  # highest score first

    @property
    def judged(self) -> Array:
        return np.isfinite(self.score)

    def score_of(self, finding: Region) -> float:
        return float(np.nanmean(finding.values(self.score)))


def judge(coefficients: Array, covariance: Array, precision: Array, cell: float, settings: MapSettings) -> Verdict:
    score, kinds = np.full(precision.shape, np.nan, np.float32), np.zeros(precision.shape, np.uint8)
    judged = precision >= LEAST_PRECISION
    if np.count_nonzero(judged) >= 2 * FEWEST_CELLS:
        noise = np.einsum("...ii", covariance[..., :-1, :-1])
        model = GroundModel.fit(
            coefficients, judged & (noise <= np.percentile(noise[judged], 60)), SURROUNDINGS_M / cell
        )
        cells = np.argwhere(judged)
        for part in np.array_split(cells, len(cells) // SCORED_AT_ONCE + 1):
            index = tuple(part.T)
            score[index], kinds[index] = model.score(coefficients[index], covariance[index])
    findings = outline_findings(score, settings.threshold, max(FEWEST_CELLS_FOUND, settings.smallest_area / cell**2))
    return _ranked(Verdict(compression.NAMES, coefficients, score, kinds, findings))


def judge_as_the_paper(greys: Array, complete: Array, sines: Array, count: int) -> Verdict:
    if len(sines) < 2 or np.count_nonzero(complete) < 2:
        raise CamoError("the paper's method needs two or more passes over the same ground: add one, or use the default")
    coefficients = np.nan_to_num(greys) @ expansion_matrix(sines, count)
    score = np.full(complete.shape, np.nan, np.float32)
    score[complete] = split_in_two(coefficients[complete])
    names = tuple(f"f{number}" for number in range(count))
    return _ranked(Verdict(names, coefficients, score, complete.astype(np.uint8), find_regions(score > 0.5)))


def _ranked(verdict: Verdict) -> Verdict:
    verdict.findings.sort(key=verdict.score_of, reverse=True)
    return verdict
