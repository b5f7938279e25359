"""The bare ground's height: a stiff sheet through the lower of the matched points."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from brdf_mapping.grid import Field, Grid
from camo_common.arrays import Array

STIFFNESS = 1.0
ROUNDS = 6


def fit_terrain(points: Array, camera_height: float) -> Field:
    """Beyond the points it runs on level."""
    spacing = camera_height / 12
    corners = np.array([points.min(axis=0) - 2 * spacing, points.max(axis=0) + 2 * spacing])
    grid = Grid.around(corners, spacing)
    interpolation = _bilinear(grid, points)
    level = np.median(points[:, 2])
    heights = points[:, 2] - level
    smoothing = STIFFNESS * _roughness(grid.shape, 2) + 0.02 * STIFFNESS * _roughness(grid.shape, 1)

    weights = np.ones(len(points))
    for tolerance in np.geomspace(0.05, 0.004, ROUNDS) * camera_height:
        weighted = interpolation.T @ sparse.diags(weights)
        sheet = spsolve((weighted @ interpolation + smoothing).tocsc(), weighted @ heights)
        above = heights - interpolation @ sheet
        # Points above the sheet are mostly on shrubs and trees; few lie below it.
        weights = 1 / (1 + (above / np.where(above > 0, tolerance, 4 * tolerance)) ** 2)
    return Field(grid, (sheet + level).reshape(grid.shape).astype(np.float32))


def _bilinear(grid: Grid, points: Array) -> sparse.csr_matrix:
    column, row = grid.to_cells(points[:, 0], points[:, 1])
    columns, rows = column.astype(int)[:, None] + [0, 1, 0, 1], row.astype(int)[:, None] + [0, 0, 1, 1]
    shares = (1 - np.abs(columns - column[:, None])) * (1 - np.abs(rows - row[:, None]))
    cells = (rows * grid.shape[1] + columns).ravel()
    return sparse.csr_matrix(
        (shares.ravel(), cells, np.arange(0, shares.size + 1, 4)), (len(points), np.prod(grid.shape))
    )


def _roughness(shape: tuple[int, int], order: int) -> sparse.csr_matrix:
    """The matrix of the sum of squared differences of that order, along rows and along columns."""
    down, across = (sparse.csr_matrix(np.diff(np.eye(length), order, axis=0)) for length in shape)
    return sparse.kronsum(across.T @ across, down.T @ down, "csr")
