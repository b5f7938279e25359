"""Ground points, and the frames that see each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from brdf_mapping.registration.features import rank_within
from brdf_mapping.registration.matching import Link, Pair
from camo_common.arrays import Array


@dataclass(frozen=True)
class Tracks:
    """A row for each sighting of a point, in the frames' order. Points count from 0, and each is seen twice or more."""

    point: Array
    frame: Array
    ray: Array

    @classmethod
    def of(cls, links: dict[Pair, Link], rays: list[Array]) -> "Tracks":
        starts = np.cumsum([0, *map(len, rays)])
        ones = np.concatenate([starts[first] + link.first for (first, _), link in links.items()])
        others = np.concatenate([starts[second] + link.second for (_, second), link in links.items()])
        matches = sparse.coo_matrix((np.ones(len(ones), bool), (ones, others)), (starts[-1], starts[-1]))
        point = connected_components(matches, directed=False)[1].astype(int)
        frame = np.repeat(np.arange(len(rays)), np.diff(starts))
        # A point that one frame sees twice holds a wrong match.
        _, sighting, times = np.unique(point * len(rays) + frame, return_inverse=True, return_counts=True)
        everything = cls(point, frame, np.concatenate(rays))
        return everything.only(times[sighting] == 1)[0]

    def only(self, kept: Array) -> tuple["Tracks", Array]:
        """Those sightings, less points left with one; and the former numbers of the points that remain."""
        kept = kept & (np.bincount(self.point, kept)[self.point] >= 2)
        remaining, point = np.unique(self.point[kept], return_inverse=True)
        return Tracks(point, self.frame[kept], self.ray[kept]), remaining

    def parts(self, sightings: int) -> Iterator["Tracks"]:
        """Of whole points, with about that many sightings each."""
        count = len(self.point) // sightings + 1
        return (self.only(self.point % count == part)[0] for part in range(count))

    def thinned(self, per_part: int) -> "Tracks":
        """The longest tracks through each part of each frame: they hold the poses as well as all do."""
        column, row = np.clip(self.ray * 4 + 2, 0, 3.99).astype(int).T
        ranks = rank_within(self.frame * 16 + row * 4 + column, -np.bincount(self.point)[self.point])
        return self.only(np.isin(self.point, self.point[ranks < per_part]))[0]

    def mean_by_point(self, values: Array) -> Array:
        sightings = np.arange(len(self.point))
        shares = sparse.csr_matrix((1 / np.bincount(self.point)[self.point], (self.point, sightings)))
        return (shares @ values.reshape(len(values), -1)).reshape(-1, *values.shape[1:])
