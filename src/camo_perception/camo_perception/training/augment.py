"""Random changes to a photo and its mask. Masks here are bytes from 0 to 255."""

import cv2
import numpy as np
from numpy.random import Generator

from camo_common.arrays import Array, Bgr
from camo_common.pictures import resized

View = tuple[Bgr, Array]
# The sides, in a photo's pixels, of the tiles in which the detector searches large photos.
TILE_SIDES = (340, 900)


def random_crop(image: Bgr, mask: Array, size: int, rng: Generator) -> View:
    """The whole photo roughly, a close look at its object, or a tile of it if it is large."""
    extent = np.array(mask.shape[::-1], float)
    left, top, width, height = cv2.boundingRect(mask)
    if extent.max() > TILE_SIDES[1] and rng.random() < 0.6:
        span = np.full(2, rng.uniform(*TILE_SIDES))
        anchor = rng.choice(cv2.findNonZero(mask)).ravel() if width else rng.random(2) * extent
        centre = anchor + rng.uniform(-0.4, 0.4, 2) * span
    elif width and rng.random() < 0.25:
        span = np.clip(np.array([width, height]) * rng.uniform(1.2, 2), extent / 4, extent)
        centre = np.array([left + width / 2, top + height / 2]) + rng.uniform(-0.1, 0.1, 2) * span
    else:
        span = extent * rng.uniform(0.65, 1.35) * rng.uniform(0.87, 1.15, 2)
        centre = extent / 2 + rng.uniform(-0.5, 0.5, 2) * np.abs(extent - span)
    any_way_up = not width or rng.random() < 0.15
    angle = rng.normal(0, 0.15) + any_way_up * rng.integers(4) * np.pi / 2
    fine = 2 * size  # shrunk afterwards, against aliasing
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = (span / fine)[:, None] * turn * [rng.choice([-1, 1]), 1]
    to_photo = np.column_stack([linear, centre - linear.sum(axis=1) * fine / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    image, mask = (
        cv2.warpAffine(a, to_photo, (fine, fine), flags=flags, borderMode=cv2.BORDER_REFLECT) for a in (image, mask)
    )
    return resized(image, size, size), resized(mask, size, size)


def recolour(image: Bgr, rng: Generator) -> Bgr:
    """Another camera on another day."""
    light = image.astype(np.float32) / 255
    grey = cv2.cvtColor(light, cv2.COLOR_BGR2GRAY)[..., None]
    saturation = 0.0 if rng.random() < 0.06 else rng.uniform(0.6, 1.3)
    light = np.clip(grey + saturation * (light - grey), 0, 1) ** rng.uniform(0.75, 1.3)
    light *= (rng.uniform(0.8, 1.2) * rng.uniform(0.93, 1.07, 3)).astype(np.float32)
    if rng.random() < 0.15:
        light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.5, 1.2))
    return cv2.convertScaleAbs(light, alpha=255)


def bare_background(image: Bgr, mask: Array, size: int, rng: Generator) -> Bgr | None:
    """A square of the photo well clear of its object, if there is room for one."""
    clearance = cv2.distanceTransform(np.pad((mask == 0).astype(np.uint8), 1), cv2.DIST_C, 3)[1:-1, 1:-1]
    if clearance.max() < 100:
        return None
    reach = int(rng.uniform(85, min(clearance.max() - 12, TILE_SIDES[1] / 2)))
    centres = np.argwhere(clearance > reach + 10)
    row, column = centres[rng.integers(len(centres))]
    square = image[row - reach : row + reach, column - reach : column + reach]
    return resized(np.rot90(square, int(rng.integers(4))).copy(), size, size)


def paste_small(view: View, image: Bgr, mask: Array, rng: Generator) -> View:
    """Sets a photo's object into a view: small, turned, tinted like the ground and with a faint shadow."""
    ground, truth = view
    size = len(ground)
    left, top, width, height = cv2.boundingRect(mask)
    scale = min(1.0, size * np.exp(rng.uniform(np.log(0.055), np.log(0.4))) / max(width, height))
    cutout = np.dstack([image, mask])[top : top + height, left : left + width]
    cutout = resized(cutout, max(2, round(width * scale)), max(2, round(height * scale)))
    middle = np.array(cutout.shape[1::-1]) / 2
    placement = cv2.getRotationMatrix2D(tuple(middle), rng.uniform(0, 360), 1)
    placement[:, 2] += rng.uniform(0.04, 0.96, 2) * size - middle
    layer = cv2.warpAffine(cutout, placement, (size, size)).astype(np.float32)
    colours, alpha = layer[..., :3], cv2.GaussianBlur(layer[..., 3], (0, 0), 0.6) / 255
    inside = alpha > 0.5
    if not inside.any():
        return view
    colours += rng.uniform(0.2, 1) * (ground[inside].mean(axis=0) - colours[inside].mean(axis=0))
    shadow = cv2.GaussianBlur(np.roll(alpha, rng.integers(-3, 4, 2), (0, 1)), (0, 0), 1.5) * rng.uniform(0, 0.5)
    blend = alpha[..., None] * colours + ((1 - alpha) * (1 - shadow))[..., None] * ground
    return blend.clip(0, 255).astype(np.uint8), np.maximum(truth, (255 * alpha).astype(np.uint8))


def broken_frame(image: Bgr, size: int, rng: Generator) -> Bgr:
    """What a covered, dazzled, unfocused or failing camera sends."""
    if rng.random() < 0.4:
        return cv2.GaussianBlur(resized(image, size, size), (0, 0), size * rng.uniform(0.03, 0.1))
    level = rng.choice([0, 255, rng.uniform(0, 255)]) + rng.choice([0, 30]) * rng.normal(size=3)
    side = int(size * rng.uniform(0.3, 2))
    noise = rng.normal(0, rng.choice([0, 3, 20, 80]), (side, side, rng.choice([1, 3])))
    return resized((level + noise).clip(0, 255).astype(np.uint8), size, size)
