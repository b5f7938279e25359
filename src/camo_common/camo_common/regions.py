"""The connected regions of a mask."""

from dataclasses import dataclass

import cv2
import numpy as np

from camo_common.arrays import Array


@dataclass(frozen=True)
class Region:
    left: int
    top: int
    inside: Array  # booleans, the size of the region's box

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, width and height."""
        return self.left, self.top, self.inside.shape[1], self.inside.shape[0]

    @property
    def window(self) -> tuple[slice, slice]:
        left, top, width, height = self.box
        return slice(top, top + height), slice(left, left + width)

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.inside))

    @property
    def centre(self) -> tuple[float, float]:
        """Column and row of the centroid."""
        moments = cv2.moments(self.inside.view(np.uint8))
        return self.left + moments["m10"] / moments["m00"], self.top + moments["m01"] / moments["m00"]

    def values(self, layer: Array) -> Array:
        return layer[self.window][self.inside]


def find_regions(mask: Array) -> list[Region]:
    """Of a mask of booleans or bytes. Pixels that touch at a corner are connected."""
    mask = np.ascontiguousarray(mask).view(np.uint8)
    left, top, width, height = cv2.boundingRect(mask)  # most of most masks is empty
    if not width:
        return []
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask[top : top + height, left : left + width])
    return [
        Region(left + x, top + y, labels[y : y + rows, x : x + columns] == label)
        for label, (x, y, columns, rows, _) in enumerate(boxes.tolist())
        if label
    ]


def paint_regions(regions: list[Region], shape: tuple[int, ...]) -> Array:
    """A mask of 0 and 255."""
    mask = np.zeros(shape, np.uint8)
    for region in regions:
        mask[region.window][region.inside] = 255
    return mask
