"""Which frames to compare. Their number grows with the frames, not with its square."""

import numpy as np
from scipy.spatial import KDTree

from brdf_mapping.registration.matching import Pair
from camo_common.arrays import Array

NEIGHBOUR_PASSES = 2
NEAREST_FOR_UNPLACED = 16


def pairs_in_sequence(pass_index: Array) -> set[Pair]:
    return {(frame, frame + 1) for frame in np.flatnonzero(np.diff(pass_index) == 0).tolist()}


def pairs_by_footprint(centres: Array, reach: Array, pass_index: Array) -> set[Pair]:
    """Within a pass, the frames part of a footprint away on each side; in the next passes, the nearest.

    `centres` are the middles of the footprints as east + i north, and `reach` is half their shorter side.
    """
    pairs = set()
    passes = pass_index.max() + 1
    for index in range(passes):
        own = np.flatnonzero(pass_index == index)
        for side in np.exp(2j * np.pi * np.arange(6) / 6):
            pairs |= _nearest(own, centres[own] + side * reach[own], own, centres, reach)
        # The following passes, in a ring, have the most similar sun. If they lie elsewhere, any other will do.
        later = (pass_index - index) % passes
        for others in [*(later == step for step in range(1, min(passes, NEIGHBOUR_PASSES + 1))), later > 0]:
            pairs |= _nearest(own, centres[own], np.flatnonzero(others), centres, reach)
    return pairs


def pairs_around(frames: Array, centres: Array) -> set[Pair]:
    """A wide search, for frames that are not well tied in yet."""
    count = min(NEAREST_FOR_UNPLACED + 1, len(centres))
    neighbours = KDTree(_as_points(centres)).query(_as_points(centres[frames]), count)[1]
    return _ordered(np.repeat(frames, count), neighbours.ravel())


def _nearest(frames: Array, targets: Array, candidates: Array, centres: Array, reach: Array) -> set[Pair]:
    if not len(candidates):
        return set()
    found = candidates[KDTree(_as_points(centres[candidates])).query(_as_points(targets))[1]]
    overlapping = np.abs(centres[frames] - centres[found]) < 1.2 * (reach[frames] + reach[found])
    return _ordered(frames[overlapping], found[overlapping])


def _ordered(ones: Array, others: Array) -> set[Pair]:
    return {(min(a, b), max(a, b)) for a, b in zip(ones.tolist(), others.tolist(), strict=True) if a != b}


def _as_points(places: Array) -> Array:
    return np.column_stack([places.real, places.imag])
