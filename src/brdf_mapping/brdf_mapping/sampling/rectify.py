"""A frame and its gain in; out, the layers of its two views, on disk."""

from dataclasses import dataclass

import cv2
import numpy as np

from brdf_mapping.sampling.brightness import GAMMA, detail, log_brightness, to_grey
from brdf_mapping.sampling.illumination import FrameGain
from brdf_mapping.sampling.view import PIXELS_PER_CELL, View, sample
from camo_common.arrays import Array, Bgr
from camo_common.pictures import resized

DETAIL_BLUR = 2.5 * PIXELS_PER_CELL  # pixels of the blur whose removal leaves a picture's detail
ANTI_ALIAS_BLUR = 0.6  # pixels; without it, how a cell falls on the pixels would change its brightness


@dataclass(frozen=True)
class FrameViews:
    fine: View  # for the map's cells: `even_colour` and `detail`
    coarse: View  # for the samples' cells: `brightness`, less the gain, and `detail`
    gain: FrameGain
    sun: Array
    keeps_raw_colour: bool  # the layer `colour`, which only the paper's method reads

    def rectify(self) -> None:
        picture = self.fine.pose.frame.picture()
        gain = self._gain()
        self._store_fine(picture, gain)
        size = _size_for(self.coarse, picture)
        grey, clipped = (resized(layer, *size) for layer in to_grey(picture))
        pixels = self.coarse.pixels_in(size)
        brightness = log_brightness(cv2.GaussianBlur(grey, (3, 3), ANTI_ALIAS_BLUR), clipped)
        self.coarse.store("brightness", sample(brightness, *pixels) - gain)
        self.coarse.store("detail", sample(detail(grey, DETAIL_BLUR), *pixels))

    def _store_fine(self, picture: Bgr, gain: Array) -> None:
        """The colour's fourth channel is 255 inside the frame."""
        size = _size_for(self.fine, picture)
        small, pixels = resized(picture, *size), self.fine.pixels_in(size)
        colour = cv2.remap(cv2.cvtColor(small, cv2.COLOR_BGR2BGRA), *pixels, cv2.INTER_LINEAR)
        scale = np.exp(gain.clip(-2, 2) / -GAMMA)
        scales = cv2.resize(cv2.merge([scale] * 3 + [np.ones_like(scale)]), colour.shape[1::-1])
        if self.keeps_raw_colour:
            self.fine.store("colour", colour)
        self.fine.store("even_colour", cv2.multiply(colour, scales, dtype=cv2.CV_8U))
        self.fine.store(
            "detail", sample(detail(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY) / np.float32(255), DETAIL_BLUR), *pixels)
        )

    def _gain(self) -> Array:
        """At the coarse view's pixels."""
        x, y = self.coarse.rays()
        a, b, c = (self.sun @ self.coarse.pose.rotation).tolist()
        off_axis = x * x + y * y
        return self.gain.at(off_axis, -(a * x + b * y + c) / np.sqrt(1 + off_axis)).astype(np.float32)


def _size_for(view: View, picture: Bgr) -> tuple[int, int]:
    """At which a picture's pixels are as large as the view's."""
    lens = view.pose.frame.shot.lens
    shrink = min(view.focal / lens.focal[0], picture.shape[1] / lens.size[0])
    return max(1, round(lens.size[0] * shrink)), max(1, round(lens.size[1] * shrink))
