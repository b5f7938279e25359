"""Log brightness, in which albedo, exposure and white balance are terms to subtract."""

import cv2
import numpy as np

from camo_common.arrays import Array

GAMMA = 2.2
# Of full scale, as cameras encode it.
DARKEST, BRIGHTEST = 0.03, 0.99
NOISE_FLOOR = 0.04


def to_grey(picture: Array) -> tuple[Array, Array]:
    """Of 8-bit BGR: the grey level from 0 to 1, and 1 where a channel is clipped at the top."""
    grey = cv2.cvtColor(picture.astype(np.float32), cv2.COLOR_BGR2GRAY) / 255
    within = cv2.inRange(picture, np.zeros(3), np.full(3, 255 * BRIGHTEST))
    return grey, (within == 0).astype(np.float32)


def log_light(grey: Array) -> Array:
    """Undoes the sRGB curve, whose straight foot matters on dark ground."""
    grey = np.maximum(grey, DARKEST / 4)
    return np.where(grey > 0.04045, 2.4 * np.log((grey + 0.055) / 1.055), np.log(grey / 12.92))


def log_brightness(grey: Array, clipped: Array) -> Array:
    """NaN where it is too dark to measure, or a good part of the pixel is clipped."""
    brightness = log_light(grey)
    brightness[(grey < DARKEST) | (clipped > 0.25)] = np.nan
    return brightness


def detail(grey: Array, blur: float) -> Array:
    """The fine pattern, alike under any exposure."""
    level = GAMMA * np.log(grey + NOISE_FLOOR)
    return level - cv2.GaussianBlur(level, (0, 0), blur)
