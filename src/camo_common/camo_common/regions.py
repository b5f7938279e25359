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

    def moved(self, right: int, down: int) -> "Region":
        return Region(self.left + right, self.top + down, self.inside)

    def values(self, layer: Array) -> Array:
        return layer[self.window][self.inside]


def find_regions(mask: Array) -> list[Region]:
    """Of a mask of booleans or bytes. Pixels that touch at a corner are connected."""
    mask = np.ascontiguousarray(mask).view(np.uint8)
    left, top, width, height = cv2.boundingRect(mask)  # most of most masks is empty
    if not width:
        return []
    part = mask[top : top + height, left : left + width]
    _, labels = cv2.connectedComponents(part)
    # Outlines give the boxes in a fraction of the time that the labels' statistics take.
    outlines, family = cv2.findContours(part, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer = (outline for outline, (*_, parent) in zip(outlines, family[0].tolist(), strict=True) if parent < 0)
    boxes = sorted((int(labels[outline[0, 0, 1], outline[0, 0, 0]]), cv2.boundingRect(outline)) for outline in outer)
    return [Region(left + x, top + y, labels[y : y + h, x : x + w] == label) for label, (x, y, w, h) in boxes]


def paint_regions(regions: list[Region], shape: tuple[int, ...]) -> Array:
    """A mask of 0 and 255."""
    mask = np.zeros(shape, np.uint8)
    for region in regions:
        mask[region.window][region.inside] = 255
    return mask


def joined(regions: list[Region]) -> list[Region]:
    """With those that touch made one. No mask of their whole extent is needed."""
    from scipy.sparse import csgraph, lil_matrix  # slow to import, and the detector does not need it

    boxes = np.array([region.box for region in regions]).reshape(-1, 4)
    starts, stops = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    near = lil_matrix((len(boxes), len(boxes)), dtype=bool)
    for row, (start, stop) in enumerate(zip(starts, stops, strict=True)):
        near[row, np.flatnonzero(((start <= stops) & (starts <= stop)).all(axis=1))] = True
    count, groups = csgraph.connected_components(near, directed=False)
    result = []
    for members in (np.flatnonzero(groups == group) for group in range(count)):
        (left, top), (right, bottom) = starts[members].min(axis=0).tolist(), stops[members].max(axis=0).tolist()
        mask = paint_regions([regions[index].moved(-left, -top) for index in members], (bottom - top, right - left))
        result += [region.moved(left, top) for region in find_regions(mask)]
    return result
