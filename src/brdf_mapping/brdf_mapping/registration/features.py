"""A frame's SIFT features, kept in the survey's cache."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from safetensors.numpy import load, save
from scipy.spatial.transform import Rotation

from brdf_mapping.survey.frame import Frame
from brdf_mapping.survey.store import Cache
from camo_common.arrays import Array
from camo_common.errors import CamoError
from camo_common.lens import Lens
from camo_common.pictures import fitted

CACHE_VERSION = 2  # raise it when the features change
SEARCH_SIDE = 800
FEATURES_PER_FRAME = 1000
SPREAD_GRID = 6
STEEPEST_VIEW = np.radians(70)  # from the vertical; beyond it, ground is too foreshortened to use
OBLIQUE_FROM = np.radians(25)


@dataclass(frozen=True)
class Features:
    rays: Array
    # Where each ray meets level ground one unit below the camera, as east + i north, but for an unknown heading.
    ground: Array
    descriptors: Array  # bytes


def frame_rays(cache: Cache, frame: Frame) -> Array:
    """All that is held of every frame. Descriptors stay on disk but for those being matched."""
    return frame_features(cache, frame).rays


@lru_cache(200)
def frame_features(cache: Cache, frame: Frame) -> Features:
    """An unreadable picture has none, and so is left out of the map."""
    shot = frame.shot
    rotation = Rotation.from_quat(shot.attitude).as_matrix()
    key = hashlib.sha256(frame.picture_file.read_bytes() + repr((CACHE_VERSION, shot.lens, shot.attitude)).encode())
    try:
        found = load(cache.get(f"{key.hexdigest()[:24]}.features", lambda: save(_detect(frame, rotation))))
    except CamoError:
        found = {"rays": np.empty((0, 2)), "descriptors": np.empty((0, 128), np.uint8)}
    ground, usable = on_level_ground(found["rays"], rotation)
    return Features(found["rays"][usable], ground[usable], found["descriptors"][usable])


def on_level_ground(rays: Array, rotation: Array) -> tuple[Array, Array]:
    """As `Features.ground`, and whether each ray is steep enough. The others are cut short at that limit."""
    directions = np.column_stack([rays, np.ones(len(rays))]) @ rotation.T
    across = directions[:, 0] + 1j * directions[:, 1]
    least_drop = np.abs(across) / np.tan(STEEPEST_VIEW)
    return across / np.maximum(-directions[:, 2], least_drop + 1e-9), -directions[:, 2] > least_drop


def _detect(frame: Frame, rotation: Array) -> dict[str, Array]:
    grey = fitted(cv2.cvtColor(frame.picture(), cv2.COLOR_BGR2GRAY), SEARCH_SIDE)
    lens = frame.shot.lens.resized((grey.shape[1], grey.shape[0]))
    to_picture = np.eye(3)
    inside = None
    if -rotation[2, 2] < np.cos(OBLIQUE_FROM):  # views from opposite sides match only as seen from above
        to_picture, size = _view_from_above(lens, rotation)
        inverse = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        inside = cv2.erode(cv2.warpPerspective(np.ones_like(grey), to_picture, size, flags=inverse), np.ones((9, 9)))
        grey = cv2.warpPerspective(grey, to_picture, size, flags=inverse, borderMode=cv2.BORDER_REPLICATE)

    # Fields and soil have little contrast: take whatever is strongest in each part of the picture.
    sift = cv2.SIFT.create(0, 3, 0.008, 10, 1.6, cv2.CV_8U, enable_precise_upscale=True)
    if not (points := sift.detect(grey, inside)):
        return {"rays": np.empty((0, 2)), "descriptors": np.empty((0, 128), np.uint8)}
    pixels = cv2.KeyPoint.convert(points).astype(float)
    parts = (pixels / grey.shape[::-1] * SPREAD_GRID).astype(int) @ [1, SPREAD_GRID]
    chosen = np.argsort(rank_within(parts, np.array([-point.response for point in points])), kind="stable")
    # Describing takes three times as long as finding, so only the chosen are described.
    points, descriptors = sift.compute(grey, [points[index] for index in chosen[:FEATURES_PER_FRAME]])
    pixels = cv2.KeyPoint.convert(points).astype(float)
    return {"rays": lens.rays(cv2.perspectiveTransform(pixels[None], to_picture)), "descriptors": descriptors}


def rank_within(groups: Array, order: Array) -> Array:
    """Each item's place, from 0, among its group sorted by `order`."""
    by_group = np.lexsort((order, groups))
    ranks = np.empty(len(groups), int)
    ranks[by_group] = np.arange(len(groups)) - np.searchsorted(groups[by_group], groups[by_group])
    return ranks


def _view_from_above(lens: Lens, rotation: Array) -> tuple[Array, tuple[int, int]]:
    """The homography from a level picture's pixels to the frame's, and that picture's size."""
    outline = on_level_ground(lens.border(), rotation)[0]
    west, north = outline.real.min(), outline.imag.max()
    extent = np.array([outline.real.max() - west, north - outline.imag.min()]) + 1e-6
    step = max(np.sqrt(extent.prod() / (2 * np.prod(lens.size))), extent.max() / (2 * SEARCH_SIDE))
    to_direction = np.array([[step, 0, west], [0, -step, north], [0, 0, -1]])
    width, height = np.maximum(extent / step, 16).astype(int).tolist()
    return lens.matrix @ rotation.T @ to_direction, (width, height)
