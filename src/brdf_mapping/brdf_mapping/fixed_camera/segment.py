"""`camo segment`: from a stack of photos under a moving light to a mask."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from brdf_mapping.fixed_camera.compression import compress
from brdf_mapping.fixed_camera.ground_model import FEWEST_CELLS, GroundModel
from brdf_mapping.fixed_camera.lights import find_lights
from brdf_mapping.fixed_camera.outlines import outline_findings
from brdf_mapping.fixed_camera.photos import Photos, read_photos, steadied
from brdf_mapping.reflectance.paper import expansion_matrix, split_in_two
from brdf_mapping.settings import SegmentSettings
from camo_common.arrays import Array
from camo_common.errors import CamoError
from camo_common.files import staged
from camo_common.parallel import worker_threads
from camo_common.pictures import write_picture
from camo_common.regions import Region, find_regions, paint_regions

FEWEST_LIGHTS = 5
# As shares of the picture's side, and of its area.
RIM = 0.12
SURROUNDINGS = 0.4
SMALLEST_FINDING = 0.002
SETTLED_BELOW = 0.002
GROUND_WITHIN = 5.0  # standard deviations
# At an outline, the score falls below this share within that many pixels.
OUTLINE_DROP, OUTLINE_PIXELS = 0.65, 6


@dataclass(frozen=True)
class StackResult:
    mask: Array  # 0 or 255
    score: Array  # bytes: 128 at the threshold, and 0 only where a pixel is not judged

    @property
    def summary(self) -> str:
        regions = len(find_regions(self.mask))
        found = (
            f"{regions} region{'s' * (regions > 1)}, {np.mean(self.mask > 0):.1%} of the picture"
            if regions
            else "Nothing found"
        )
        unjudged = np.mean(self.score == 0)
        return f"{found}; {unjudged:.0%} of it is too dark or clipped to judge." if unjudged >= 0.005 else f"{found}."


def segment_stack(stack: Path, out: Path, settings: SegmentSettings | None = None) -> StackResult:
    settings = settings or SegmentSettings()
    lights = find_lights(stack, settings)
    if len(lights) < FEWEST_LIGHTS:
        raise CamoError(f"{stack} has {len(lights)} lit photos: reflectance needs {FEWEST_LIGHTS} or more")
    directions = np.array(list(lights.values()))
    with staged(out) as stage, worker_threads() as executor:
        photos = read_photos(list(lights), executor)
        if settings.method == "paper":
            result = segment_as_the_paper(photos, directions, settings.coefficients)
        else:
            result = segment(steadied(photos, executor), directions, settings.threshold)
        enlarged = (
            cv2.resize(a, photos.size, interpolation=cv2.INTER_NEAREST_EXACT) for a in (result.mask, result.score)
        )
        result = StackResult(*enlarged)
        write_picture(stage / "mask.png", result.mask)
        write_picture(stage / "score.png", result.score)
    return result


def segment(photos: Photos, lights: Array, threshold: float) -> StackResult:
    features = compress(photos, lights)
    if np.count_nonzero(features.judged) < 2 * FEWEST_CELLS:
        raise CamoError(
            "nothing can be judged: the light must change its height, and leave the scene neither black nor clipped"
        )
    score, plain = (_score(one, features.judged) for one in (features.flattened, features.plain))
    findings = outline_findings(score, threshold, SMALLEST_FINDING * score.size)
    # Flattening can take an object with a faint outline for shading. Without it, a hot spot can
    # pass for an object, but that has no outline at all.
    for region in outline_findings(plain, threshold, SMALLEST_FINDING * score.size):
        if _has_outline(region, plain):
            findings.append(region)
            score[region.window][region.inside] = np.fmax(region.values(score), region.values(plain))
    return StackResult(paint_regions(findings, score.shape), _as_bytes(score / threshold / 2))


def _score(features: Array, judged: Array) -> Array:
    """The ground is learnt from the rim inwards, through all that resembles it.

    An object may fill much of a bench's picture, and would otherwise be learnt as one more kind of ground.
    """
    rim = np.ones_like(judged)
    rows, columns = (round(RIM * length) for length in judged.shape)
    rim[rows:-rows, columns:-columns] = False
    ground = judged & rim if np.count_nonzero(judged & rim) >= FEWEST_CELLS else judged
    for _ in range(3):
        score = GroundModel.fit(features, ground, SURROUNDINGS * max(judged.shape)).score(features)
        before, ground = ground, judged & (rim | (cv2.medianBlur(score, 5) < GROUND_WITHIN))
        if np.mean(ground != before) < SETTLED_BELOW:
            break
    return np.where(judged, score, np.nan)


def _has_outline(region: Region, score: Array) -> bool:
    inside, reach = paint_regions([region], score.shape), np.ones((2 * OUTLINE_PIXELS + 1,) * 2, np.uint8)
    inner, outer = (
        np.nan_to_num(score[band != inside]) for band in (cv2.erode(inside, reach), cv2.dilate(inside, reach))
    )
    return bool(outer.size and np.median(outer) < OUTLINE_DROP * np.median(inner))


def segment_as_the_paper(photos: Photos, lights: Array, coefficients: int) -> StackResult:
    greys = photos.greys.reshape(len(lights), -1).T
    features = greys @ expansion_matrix(np.hypot(lights[:, 0], lights[:, 1]), coefficients)
    score = split_in_two(features)(features).reshape(photos.greys.shape[1:])
    return StackResult(np.where(score > 0.5, 255, 0).astype(np.uint8), _as_bytes(score))


def _as_bytes(share: Array) -> Array:
    return np.nan_to_num(np.clip(256 * share, 1, 255)).astype(np.uint8)
