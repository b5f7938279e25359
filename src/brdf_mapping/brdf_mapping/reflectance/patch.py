"""Patches of ground that reflect light unlike their surroundings, and how the peaks of one object become one patch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from brdf_mapping.grid import overlap, parts_within, within
from camo_common.regions import Region, find_regions, joined, paint_regions

SAME_MATERIAL = 0.65  # the share of the best peak's lack from which another outline is of the same object
# Times the best peak's area: under the first, another outline is only looser; over the second, it is what that lies on.
COMPLETING_AREAS = (1.6, 5.0)
BESIDE = 4  # cells


@dataclass(frozen=True)
class Patch:
    region: Region  # in the map's cells
    score: float
    views: int
    passes: frozenset[int] = frozenset()  # that show it
    absent_in: frozenset[int] = frozenset()  # passes that show plain ground there
    lack: float = 1.0  # of the ground's hot spot
    goes_on: bool = False  # beyond its outline, as a road or a shore does


def merged(patches: list[Patch]) -> list[Patch]:
    """One object may peak at several scales, in several sets of passes and in several blocks. The best peak speaks.

    An object that lies on a road or a shore stays a patch of its own.
    """
    objects, backgrounds = [], [one for one in patches if one.goes_on]
    for _, parts in _touching([one for one in patches if not one.goes_on]):
        best = _best(parts)
        for one in parts:
            larger_by = one.region.area / best.region.area
            if one is best or not _share_cells(one.region, best.region):
                objects.append(one)
            elif one.lack >= SAME_MATERIAL * best.lack and larger_by >= COMPLETING_AREAS[0]:
                (objects if larger_by <= COMPLETING_AREAS[1] else backgrounds).append(one)
    objects = _joined(objects)
    return objects + [rest for one in _joined(backgrounds) for rest in _less(one, objects)]


def _share_cells(one: Region, other: Region) -> bool:
    part = overlap(one.window, other.window)
    return bool(part and np.any(one.inside[within(part, one.window)] & other.inside[within(part, other.window)]))


def _best(patches: list[Patch]) -> Patch:
    return max(patches, key=lambda one: one.score)


def _joined(patches: list[Patch]) -> list[Patch]:
    return [replace(_best(parts), region=region) for region, parts in _touching(patches)]


def _touching(patches: list[Patch]) -> Iterator[tuple[Region, list[Patch]]]:
    """Each connected region, with the patches that make it up."""
    cells = np.array([(one.region.left + int(one.region.inside[0].argmax()), one.region.top) for one in patches])
    for region in joined([one.region for one in patches]):
        columns, rows = (cells - region.box[:2]).T
        in_box = np.flatnonzero((columns >= 0) & (columns < region.box[2]) & (rows >= 0) & (rows < region.box[3]))
        yield region, [patches[index] for index in in_box if region.inside[rows[index], columns[index]]]


def _less(background: Patch, objects: list[Patch]) -> Iterator[Patch]:
    """Nothing if most of it is on or beside them: then it is only the corner of a large object."""
    region = background.region
    rows, columns = (slice(span.start - BESIDE, span.stop + BESIDE) for span in region.window)
    near = [
        one.moved(-columns.start, -rows.start) for one in parts_within([o.region for o in objects], (rows, columns))
    ]
    taken = paint_regions(near, tuple(length + 2 * BESIDE for length in region.inside.shape))
    rest = region.inside & (cv2.dilate(taken, np.ones((2 * BESIDE + 1,) * 2))[BESIDE:-BESIDE, BESIDE:-BESIDE] == 0)
    if np.count_nonzero(rest) > region.area / 2:
        for piece in find_regions(rest):
            if piece.area > np.count_nonzero(rest) / 5:
                yield replace(background, region=piece.moved(region.left, region.top))
