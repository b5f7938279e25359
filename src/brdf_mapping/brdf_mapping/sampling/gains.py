"""Takes exposure, white balance, vignetting and the site's average reflectance out of a pass's views.

What remains of a cell's brightness differs between views only as its reflectance differs from the site's.
"""

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from brdf_mapping.grid import Field, Grid
from brdf_mapping.reflectance.brightness import GAMMA
from brdf_mapping.sampling.view import View, sample
from camo_common.arrays import Array

# Degrees between sun and view at which the shared curve bends. The hot spot, at 0, is sharp.
PHASE_KNOTS = np.array([0, 2, 5, 9, 14, 20, 28, 38, 50, 65, 80, 100, 125, 180])
OWN_TERMS = 6
TOLERANCE = 0.04  # of log brightness; objects, shrubs and glints lie beyond it, and count for little
RIDGE = 0.02


def even_out(views: list[View], coarse: Grid, terrain: Field) -> Array:
    """Rewrites the views' layers, and gives the pass's brightness on the coarse grid."""
    cells, values, rows = zip(*(_samples(v, i, len(views), coarse, terrain) for i, v in enumerate(views)), strict=True)
    seen, cell = np.unique(np.concatenate(cells), return_inverse=True)
    value, design = np.concatenate(values), sparse.vstack(rows, "csr")
    membership = sparse.csr_matrix((np.ones(len(cell)), (cell, np.arange(len(cell)))), (len(seen), len(cell)))

    weights = np.ones(len(value))
    for _ in range(4):  # least squares with each cell's albedo eliminated
        weighted = sparse.diags(weights) @ design
        inverse_totals = 1 / (membership @ weights)
        by_cell = membership @ weighted
        normal = design.T @ weighted - by_cell.T @ sparse.diags(inverse_totals) @ by_cell
        centred = value - (inverse_totals * (membership @ (weights * value)))[cell]
        gains = spsolve((normal + RIDGE * sparse.identity(normal.shape[0])).tocsc(), weighted.T @ centred)
        albedo = inverse_totals * (membership @ (weights * (value - design @ gains)))
        weights = 1 / (1 + ((value - design @ gains - albedo[cell]) / TOLERANCE) ** 2)

    own, shared = np.split(gains, [OWN_TERMS * len(views)])
    usual = float(np.mean(design @ gains)) if len(value) else 0.0
    for view, factors in zip(views, own.reshape(-1, OWN_TERMS), strict=True):
        _remove_gain(view, factors - usual * np.eye(OWN_TERMS)[0], shared)
    brightness = np.full(coarse.shape, np.nan, np.float32)
    brightness.flat[seen] = albedo + usual
    return brightness


def _own_terms(x: Array, y: Array) -> list[Array]:
    return [np.ones_like(x), x, y, x * x, x * y, y * y]


def _phase(view: View, x: Array, y: Array) -> Array:
    a, b, c = (view.sun @ view.pose.rotation).tolist()
    return np.degrees(np.arccos(np.clip(-(a * x + b * y + c) / np.sqrt(1 + x * x + y * y), -1, 1)))


def _samples(
    view: View, index: int, count: int, coarse: Grid, terrain: Field
) -> tuple[Array, Array, sparse.csr_matrix]:
    """The coarse cells that a view sees, their brightness, and their rows of the design matrix."""
    window = coarse.window_around(view.outline) or (slice(0, 1), slice(0, 1))
    part = coarse.part(window)
    columns, rows = view.project(*part.centres(), terrain.on(part))
    values = sample(cv2.GaussianBlur(view.layer("brightness"), (7, 7), 0), columns, rows)
    known = np.isfinite(values)
    row, column = np.nonzero(known)
    x, y = (columns[known] - view.reach[0]) / view.focal, (rows[known] - view.reach[1]) / view.focal
    knot = np.interp(_phase(view, x, y), PHASE_KNOTS, np.arange(len(PHASE_KNOTS))).clip(0, len(PHASE_KNOTS) - 1.001)

    shared = OWN_TERMS * count
    entries = np.column_stack([*_own_terms(x, y), (x * x + y * y) ** 2, 1 - knot % 1, knot % 1])
    places = np.tile([*range(OWN_TERMS * index, OWN_TERMS * (index + 1)), shared, shared + 1, shared + 2], (len(x), 1))
    places[:, -2:] += knot.astype(int)[:, None]
    starts = np.arange(0, entries.size + 1, entries.shape[1])
    design = sparse.csr_matrix((entries.ravel(), places.ravel(), starts), (len(x), shared + 1 + len(PHASE_KNOTS)))
    return (row + window[0].start) * coarse.shape[1] + column + window[1].start, values[known], design


def _remove_gain(view: View, own: Array, shared: Array) -> None:
    x, y = view.rays()
    gain = sum(factor * term for factor, term in zip(own.tolist(), _own_terms(x, y), strict=True))
    gain = (gain + shared[0] * (x * x + y * y) ** 2 + np.interp(_phase(view, x, y), PHASE_KNOTS, shared[1:])).astype(
        np.float32
    )
    view.store("brightness", view.layer("brightness") - gain)
    scale = np.exp(gain.clip(-2, 2) / -GAMMA)
    view.store(
        "even_colour",
        cv2.multiply(view.layer("colour"), cv2.merge([scale] * 3 + [np.ones_like(scale)]), dtype=cv2.CV_8U),
    )


def pass_offsets(brightness: list[Array], coarse: Grid, smoothing: float) -> list[Field]:
    """By how much each pass is brighter than the others, over stretches of `smoothing` metres."""
    levels = np.ma.masked_invalid(brightness)
    offsets = np.zeros(levels.shape, np.float32)
    for round_number in range(4):
        evened = levels - offsets
        departures = (levels - np.ma.median(evened, axis=0)).filled(np.nan)
        for offset, departure in zip(offsets, departures, strict=True):
            tolerance = 3 * TOLERANCE if round_number else np.inf
            weight = np.nan_to_num(1 / (1 + ((departure - offset) / tolerance) ** 2)).astype(np.float32)
            total, weights = (
                cv2.GaussianBlur(a, (0, 0), smoothing / coarse.cell)
                for a in (np.nan_to_num(departure) * weight, weight)
            )
            offset[:] = total / (weights + 1e-9)
    return [Field(coarse, offset) for offset in offsets]
