"""A mask drawn over a picture."""

import cv2
import numpy as np

from camo_common.arrays import Array, Bgr

MAGENTA = (255, 0, 255)  # rare in nature


def draw_overlay(picture: Bgr, mask: Array, colour: tuple[int, int, int] = MAGENTA) -> Bgr:
    """A light tint and an outline, so that the object itself stays visible."""
    overlay = picture.copy()
    left, top, width, height = cv2.boundingRect(mask)
    if width:
        window = np.s_[top : top + height, left : left + width]
        tinted = cv2.transform(overlay[window], np.column_stack([0.8 * np.eye(3), 0.2 * np.array(colour)]))
        cv2.copyTo(tinted, mask[window], overlay[window])
        outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(overlay, outlines, -1, colour, max(1, round(max(mask.shape) / 500)))
    return overlay
