"""Square cells on the ground, north up, in the site's metres."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from camo_common.arrays import Array
from camo_common.regions import Region, find_regions

Window = tuple[slice, slice]  # rows and columns


def whole(shape: tuple[int, int]) -> Window:
    return slice(0, shape[0]), slice(0, shape[1])


def parts_within(regions: list[Region], window: Window) -> list[Region]:
    return [
        one.moved(part[1].start, part[0].start)
        for region in regions
        if (part := overlap(region.window, window))
        for one in find_regions(region.inside[within(part, region.window)])
    ]


def scaled(window: Window, factor: int) -> Window:
    """The same ground, in a grid that is finer by that factor."""
    rows, columns = (slice(span.start * factor, span.stop * factor) for span in window)
    return rows, columns


def overlap(one: Window, other: Window) -> Window | None:
    rows, columns = (slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(one, other, strict=True))
    return (rows, columns) if rows.start < rows.stop and columns.start < columns.stop else None


def within(inner: Window, outer: Window) -> Window:
    """Counted from the outer window's corner."""
    rows, columns = (slice(a.start - b.start, a.stop - b.start) for a, b in zip(inner, outer, strict=True))
    return rows, columns


@dataclass(frozen=True)
class Grid:
    west: float
    north: float
    cell: float
    shape: tuple[int, int]

    @classmethod
    def around(cls, places: Array, cell: float) -> "Grid":
        low, high = np.floor(places[:, :2].min(axis=0) / cell), np.ceil(places[:, :2].max(axis=0) / cell)
        columns, rows = np.maximum(high - low, 1).astype(int).tolist()
        return cls(float(low[0] * cell), float(high[1] * cell), float(cell), (rows, columns))

    def centres(self) -> tuple[Array, Array]:
        """A row of easts and a column of norths."""
        rows, columns = (np.arange(length, dtype=np.float32) for length in self.shape)
        east, north = self.to_metres(columns, rows)
        return east[None], north[:, None]

    def to_metres(self, column: Array, row: Array) -> tuple[Array, Array]:
        return self.west + (column + 0.5) * self.cell, self.north - (row + 0.5) * self.cell

    def to_cells(self, east: Array, north: Array) -> tuple[Array, Array]:
        """Column and row, whole at the middle of a cell."""
        return (east - self.west) / self.cell - 0.5, (self.north - north) / self.cell - 0.5

    def finer(self, factor: int) -> "Grid":
        """Over the same ground, with that many cells along the side of each."""
        return Grid(
            self.west, self.north, round(self.cell / factor, 9), (self.shape[0] * factor, self.shape[1] * factor)
        )

    def part(self, window: Window, margin: int = 0) -> "Grid":
        rows, columns = window
        shape = (rows.stop - rows.start + 2 * margin, columns.stop - columns.start + 2 * margin)
        west, north = self.west + (columns.start - margin) * self.cell, self.north - (rows.start - margin) * self.cell
        return Grid(west, north, self.cell, shape)

    def widened(self, window: Window, margin: int) -> tuple[Window, Window]:
        """With that margin, as far as the grid goes; and where the window lies in the wider one."""
        rows, columns = (
            slice(max(0, span.start - margin), min(length, span.stop + margin))
            for span, length in zip(window, self.shape, strict=True)
        )
        return (rows, columns), within(window, (rows, columns))

    def reached_by(self, outlines: Array) -> Array:
        """The numbers of the outlines, given by outline, corner and axis, whose boxes reach a cell."""
        east, north = self.centres()
        lows, highs = outlines.min(axis=1), outlines.max(axis=1)
        return np.flatnonzero(((lows < [east.max(), north.max()]) & (highs > [east.min(), north.min()])).all(axis=1))

    def window_around(self, places: Array) -> Window | None:
        """None if the places' box misses the grid."""
        cells = np.array(self.to_cells(places[:, 0], places[:, 1]))[::-1]
        starts = np.maximum(np.floor(cells.min(axis=1)), 0).astype(int).tolist()
        stops = np.minimum(np.ceil(cells.max(axis=1)) + 1, self.shape).astype(int).tolist()
        if starts[0] >= stops[0] or starts[1] >= stops[1]:
            return None
        return slice(starts[0], stops[0]), slice(starts[1], stops[1])

    def tiles(self, side: int, within: Window | None = None) -> Iterator[Window]:
        """Of about equal size, and none larger than `side`."""
        rows, columns = (
            np.linspace(span.start, span.stop, math.ceil((span.stop - span.start) / side) + 1).astype(int).tolist()
            for span in within or (slice(0, length) for length in self.shape)
        )
        for top, bottom in pairwise(rows):
            for left, right in pairwise(columns):
                yield slice(top, bottom), slice(left, right)


@dataclass(frozen=True)
class Field:
    """A smooth quantity, held on a coarse grid."""

    grid: Grid
    values: Array  # float32

    def at(self, east: Array, north: Array) -> Array:
        column, row = (
            np.atleast_2d(a).astype(np.float32) for a in np.broadcast_arrays(*self.grid.to_cells(east, north))
        )
        return cv2.remap(self.values, column, row, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def on(self, grid: Grid) -> Array:
        return self.at(*grid.centres())
