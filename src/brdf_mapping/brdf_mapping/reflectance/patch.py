"""A patch of ground that reflects light unlike its surroundings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from brdf_mapping.grid import overlap
from camo_common.regions import Region, joined

SAME_MATERIAL = 0.65  # the share of the best peak's lack from which another outline is of the same object
CLEARLY_LARGER = 1.6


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
    """One object may peak at several scales, in several sets of passes and in several blocks. The best peak speaks."""
    kept = []
    for _, parts in _touching(patches):
        best = max(parts, key=lambda one: one.score)
        kept += [one for one in parts if one is best or not _overlap(one, best) or _completes(one, best)]
    return [
        replace(
            max(parts, key=lambda one: one.score),
            region=region,
            goes_on=max(parts, key=lambda one: one.region.area).goes_on,
        )
        for region, parts in _touching(kept)
    ]


def _touching(patches: list[Patch]) -> Iterator[tuple[Region, list[Patch]]]:
    """Each connected region, with the patches that make it up."""
    cells = np.array([(one.region.left + int(one.region.inside[0].argmax()), one.region.top) for one in patches])
    for region in joined([one.region for one in patches]):
        columns, rows = (cells - region.box[:2]).T
        in_box = np.flatnonzero((columns >= 0) & (columns < region.box[2]) & (rows >= 0) & (rows < region.box[3]))
        yield region, [patches[index] for index in in_box if region.inside[rows[index], columns[index]]]


def _completes(other: Patch, best: Patch) -> bool:
    """A large object may peak best at a corner. But a wide spot also peaks on a small one, and outlines it loosely."""
    return other.lack >= SAME_MATERIAL * best.lack and other.region.area >= CLEARLY_LARGER * best.region.area


def _overlap(one: Patch, other: Patch) -> bool:
    return overlap(one.region.window, other.region.window) is not None
