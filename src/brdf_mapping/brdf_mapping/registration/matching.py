"""The features that two frames share."""

from dataclasses import dataclass

import cv2
import numpy as np

from brdf_mapping.registration.features import frame_features
from brdf_mapping.survey.frame import Frame
from brdf_mapping.survey.store import Cache
from camo_common.arrays import Array

Pair = tuple[int, int]
FEWEST_MATCHES = 12
RATIO = 0.85  # Lowe's test
# Of the camera's height. It is loose, since the ground is only roughly a plane and the lens only roughly known.
PLANE_TOLERANCE = 0.015


@dataclass(frozen=True)
class Link:
    first: Array  # feature numbers in each frame
    second: Array
    # The similarity between their `ground` places: second - centres[1] = turn * (first - centres[0]).
    turn: complex
    centres: tuple[complex, complex]


def link_frames(cache: Cache, frames: tuple[Frame, Frame]) -> Link | None:
    one, other = (frame_features(cache, frame) for frame in frames)
    if min(len(one.rays), len(other.rays)) < FEWEST_MATCHES:
        return None
    first, second = _likely_matches(one.descriptors, other.descriptors)
    if len(first) < FEWEST_MATCHES:
        return None
    source, target = one.ground[first], other.ground[second]
    points = (np.column_stack([places.real, places.imag]) for places in (source, target))
    inliers = cv2.findHomography(*points, cv2.USAC_FAST, PLANE_TOLERANCE, maxIters=1000)[1]  # type: ignore[call-overload]
    if inliers is None or inliers.sum() < FEWEST_MATCHES:
        return None
    kept = inliers.ravel() > 0
    centres = source[kept].mean(), target[kept].mean()
    source, target = source[kept] - centres[0], target[kept] - centres[1]
    turn = np.vdot(source, target) / np.vdot(source, source)
    # Chance matches fit only a homography that folds or crushes the picture.
    if not 0.3 < abs(turn) < 3.3 or np.std(target - turn * source) > 0.3 * np.std(target) or np.std(target) < 0.02:
        return None
    return Link(first[kept].astype(np.int32), second[kept].astype(np.int32), turn, centres)


def _likely_matches(one: Array, other: Array) -> tuple[Array, Array]:
    """One matrix product of RootSIFT vectors, which is many times quicker than a matcher's loops."""
    similarity = _root_sift(one) @ _root_sift(other).T
    rows, nearest = np.arange(len(one)), similarity.argmax(axis=1)
    best = similarity[rows, nearest]
    similarity[rows, nearest] = 0
    distinct = np.flatnonzero(1 - best < RATIO**2 * (1 - similarity.max(axis=1)))
    distinct = distinct[np.argsort(-best[distinct])]
    second, first_claim = np.unique(nearest[distinct], return_index=True)
    return distinct[first_claim], second


def _root_sift(descriptors: Array) -> Array:
    values = descriptors.astype(np.float32)
    return np.sqrt(values / np.maximum(values.sum(axis=1, keepdims=True), 1))
