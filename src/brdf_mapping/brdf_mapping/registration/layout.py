"""A first guess at all poses: the frames laid out on flat ground by their links, then set onto their GPS track.

Places are complex numbers, east + i north. A frame's feature lies at `position + scale * ground`, so
the modulus of `scale` is the camera's height above the ground and its argument corrects the heading.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import spsolve

from brdf_mapping.registration.matching import Link, Pair
from camo_common.arrays import Array

LEAST_TRAVEL = 0.05  # of the height; a camera that moved less gives the layout no scale
LINK_TOLERANCE = 0.35  # of the height, in radians, and as a log of scale


@dataclass(frozen=True)
class Layout:
    position: Array
    scale: Array  # NaN for a frame that cannot be placed
    group: Array  # the same for frames that are linked, directly or not
    links: dict[Pair, Link]  # those that agree with the rest


def lay_out(links: dict[Pair, Link], gps: Array) -> Layout:
    count = len(gps)
    if not links:
        return Layout(gps, np.full(count, np.nan + 0j), np.arange(count), {})
    first, second = np.array(list(links)).T
    strength = np.sqrt([len(link.first) for link in links.values()])
    turns = np.log([link.turn for link in links.values()])
    centres = np.array([link.centres for link in links.values()])

    headings = _chained(first, second, strength, turns.imag, count)
    turns += 2j * np.pi * np.round((headings[first] - headings[second] - turns.imag) / (2 * np.pi))
    log_scale, turn_error = _solve_differences(first, second, strength, turns, count)
    scale = np.exp(log_scale)
    steps = scale[second] * centres[:, 1] - scale[first] * centres[:, 0]
    position, step_error = _solve_differences(first, second, strength, steps, count)

    agrees = np.maximum(turn_error, step_error / np.abs(scale[first])) < LINK_TOLERANCE
    if not agrees.all():
        return lay_out({pair: link for (pair, link), kept in zip(links.items(), agrees, strict=True) if kept}, gps)

    group = csgraph.connected_components(_graph(first, second, strength, count), directed=False)[1]
    for members in (np.flatnonzero(group == label) for label in np.unique(group)):
        if np.std(position[members]) > LEAST_TRAVEL * np.abs(scale[members]).mean() and np.std(gps[members]) > 0:
            gain, shift = _fit_similarity(position[members], gps[members])
            position[members], scale[members] = gain * position[members] + shift, gain * scale[members]
        else:
            position[members], scale[members] = gps[members], np.nan
    return Layout(position, scale, group, links)


def _graph(first: Array, second: Array, values: Array, count: int) -> sparse.csr_matrix:
    return sparse.csr_matrix((values, (first, second)), (count, count))


def _chained(first: Array, second: Array, strength: Array, differences: Array, count: int) -> Array:
    """Values with those differences along the strongest links alone, which tells how angles wrap on the rest."""
    tree = csgraph.minimum_spanning_tree(_graph(first, second, 1 / strength, count))
    in_tree = np.asarray((tree + tree.T)[first, second]).ravel() > 0
    return _solve_differences(first[in_tree], second[in_tree], strength[in_tree], differences[in_tree], count, 1)[0]


def _solve_differences(
    first: Array, second: Array, strength: Array, differences: Array, count: int, rounds: int = 6
) -> tuple[Array, Array]:
    """Values such that value[first] - value[second] is robustly near each difference, and each link's error."""
    rows = np.arange(len(first))
    incidence = sparse.csr_matrix(
        (np.repeat([1.0, -1.0], len(rows)), (np.tile(rows, 2), np.r_[first, second])), (len(rows), count)
    )
    weights = strength
    for _ in range(rounds):
        weighted = incidence.T @ sparse.diags(weights)
        normal = weighted @ incidence + 1e-8 * sparse.identity(count)
        values = spsolve(normal.astype(differences.dtype).tocsc(), weighted @ differences)
        errors = np.abs(incidence @ values - differences)
        weights = strength / (1 + (errors / 0.1) ** 2)
    return values, errors


def _fit_similarity(source: Array, target: Array) -> tuple[complex, complex]:
    """Robustly, since a fix may be far off."""
    design, weights = np.column_stack([source, np.ones_like(source)]), np.ones(len(source))
    for _ in range(10):
        solution = np.linalg.lstsq(design * weights[:, None], target * weights, rcond=None)[0]
        errors = np.abs(design @ solution - target)
        weights = 1 / np.hypot(1, errors / (2 * np.median(errors) + 1e-6))
    return solution[0], solution[1]
