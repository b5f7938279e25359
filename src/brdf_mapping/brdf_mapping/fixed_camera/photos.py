"""A stack's photos as one array, with small shakes of the camera taken out."""

from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from brdf_mapping.sampling.brightness import BRIGHTEST, detail
from camo_common.arrays import Array
from camo_common.errors import CamoError
from camo_common.pictures import bits_used, decode_at_full_depth, fitted, reading
from camo_common.progress import progress

WORKING_SIDE = 800
# A moving light shifts relief's shading too, by less than the first; more than the second is a false match.
LEAST_SHAKE = 0.7  # pixels
MOST_SHAKE = 0.06  # of the side


@dataclass(frozen=True)
class Photos:
    greys: Array  # from 0 to 1, by photo, row and column
    clipped: Array  # the share of each pixel that is
    size: tuple[int, int]  # of the files


def read_photos(paths: list[Path], executor: Executor) -> Photos:
    read = list(progress(executor.map(_read, paths), "Reading photos", len(paths)))
    size = read[0][2]
    if odd := [(path, own) for path, (*_, own, _) in zip(paths, read, strict=True) if own != size]:
        raise CamoError(f"{odd[0][0]} is {odd[0][1][0]}x{odd[0][1][1]} but {paths[0].name} is {size[0]}x{size[1]}")
    if len({photo[3].dtype for photo in read}) > 1:
        raise CamoError(f"{paths[0].parent} has both 8-bit and 16-bit photos: save them all alike")
    full_scale = 2 ** bits_used(max(int(brightest) for *_, brightest in read)) - 1
    greys, tops = (np.array([photo[part] for photo in read]) / np.float32(full_scale) for part in (0, 1))
    return Photos(greys, (tops > BRIGHTEST).astype(np.float32), size)


def _read(path: Path) -> tuple[Array, Array, tuple[int, int], np.integer]:
    """Grey level, brightest channel, size and brightest value."""
    with reading(path):
        picture = decode_at_full_depth(path.read_bytes())
    small = fitted(picture, WORKING_SIDE).astype(np.float32)
    top = np.maximum.reduce(cv2.split(small))
    return cv2.cvtColor(small, cv2.COLOR_BGR2GRAY), top, (picture.shape[1], picture.shape[0]), picture.max()


def steadied(photos: Photos, executor: Executor) -> Photos:
    """Shifted to where most of them lie. What a shift leaves uncovered counts as clipped in all."""
    rows, columns = photos.greys.shape[1:]
    patterns = np.array(list(executor.map(_pattern, photos.greys)))
    window = cv2.createHanningWindow((columns, rows), cv2.CV_32F)

    def shifts_from(reference: Array) -> Array:
        found = np.array(
            list(executor.map(lambda one: cv2.phaseCorrelate(reference * window, one * window)[0], patterns))
        )
        found[~(np.linalg.norm(found, axis=1) < MOST_SHAKE * max(rows, columns))] = 0
        return found - np.median(found, axis=0)

    # One photo is sharp but lit from one side; the mean of all, once roughly aligned, is neither blurred nor that.
    rough = shifts_from(patterns[np.argmax(np.median(photos.greys[:, ::8, ::8], axis=(1, 2)))])
    if np.linalg.norm(rough, axis=1).max() < LEAST_SHAKE:
        return photos
    shifts = shifts_from(np.mean([_moved(one, shift, 0) for one, shift in zip(patterns, rough, strict=True)], axis=0))
    greys, clipped = photos.greys.copy(), photos.clipped.copy()
    for index in np.flatnonzero(np.linalg.norm(shifts, axis=1) >= LEAST_SHAKE):
        greys[index] = _moved(greys[index], shifts[index], None)
        clipped[index] = _moved(clipped[index], shifts[index], 1)
        clipped[:, _moved(np.zeros_like(window), shifts[index], 1) > 0] = 1
    return Photos(greys, clipped, photos.size)


def _pattern(grey: Array) -> Array:
    """Where there is detail, whatever its sign: relief is bright on one side or the other, by the light."""
    fine = np.abs(detail(grey, 3))
    strength = np.tanh(fine / (2.5 * fine.mean() + np.float32(1e-6)))
    return strength - cv2.GaussianBlur(strength, (0, 0), 4)


def _moved(layer: Array, shift: Array, beyond: float | None) -> Array:
    border = cv2.BORDER_REPLICATE if beyond is None else cv2.BORDER_CONSTANT
    motion = np.column_stack([np.eye(2), -shift])
    return cv2.warpAffine(layer, motion, layer.shape[::-1], borderMode=border, borderValue=(beyond or 0,))
