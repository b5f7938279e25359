"""A sensor's recent readings, to look up by stamp."""

from bisect import bisect_left, insort
from operator import itemgetter

import numpy as np

from camo_common.arrays import Array

KEPT_READINGS = 4000
BRIDGED_NS = 2_500_000_000  # the longest gap that is interpolated
HELD_NS = 500_000_000  # how far a reading holds beyond the first or the last


class Timeline:
    def __init__(self) -> None:
        self._readings: list[tuple[int, Array]] = []
        self.newest_ns: int | None = None  # the stamp that came last, which after a loop is not the highest

    def add(self, stamp_ns: int, reading: Array) -> None:
        self.newest_ns = stamp_ns
        insort(self._readings, (stamp_ns, reading), key=itemgetter(0))
        if len(self._readings) > KEPT_READINGS:
            first, last = self._readings[0][0], self._readings[-1][0]
            del self._readings[0 if stamp_ns - first > last - stamp_ns else -1]

    def has_reached(self, stamp_ns: int) -> bool:
        return self.newest_ns is not None and self.newest_ns >= stamp_ns

    def around(self, stamp_ns: int) -> tuple[Array, Array, float] | None:
        """The readings before and after a stamp, and its share of the way between them."""
        index = bisect_left(self._readings, stamp_ns, key=itemgetter(0))
        near = self._readings[max(0, index - 1) : index + 1]
        if len(near) == 2 and near[1][0] - near[0][0] <= BRIDGED_NS:
            (start, before), (end, after) = near
            return before, after, (stamp_ns - start) / (end - start)
        if not near:
            return None
        time, reading = near[int(np.argmin([abs(time - stamp_ns) for time, _ in near]))]
        return (reading, reading, 0.0) if abs(time - stamp_ns) <= HELD_NS else None
