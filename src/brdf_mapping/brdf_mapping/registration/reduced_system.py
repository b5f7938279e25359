"""Solves for a step of the cameras in time and memory that grow in step with their number.

Factoring the whole system grows much faster. So conjugate gradients solve it, guided by two smaller problems: each
cluster of frames on its own, and all clusters as rigid bodies.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse.linalg import LinearOperator, cg, splu

from camo_common.arrays import Array

CLUSTER_FRAMES = 150
MOST_ITERATIONS = 50
PRECISION = 1e-4  # of the gradient
RIDGE = 1e-9


@dataclass(frozen=True)
class ReducedSystem:
    """The matrix `normal - eliminated @ coupling.T`. Its unknowns are six a frame, then those of passes and lenses."""

    normal: sparse.csr_matrix
    eliminated: sparse.csr_matrix
    coupling: sparse.csr_matrix

    def solve(self, gradient: Array, positions: Array) -> Array:
        clusters = _clusters(np.arange(len(positions)), positions)
        unknowns = [(6 * frames[:, None] + np.arange(6)).ravel() for frames in clusters]
        factors = [cho_factor(self._block(rows), overwrite_a=True, check_finite=False) for rows in unknowns]
        modes = sparse.block_diag(
            [
                *(_rigid_motions(positions[frames]) for frames in clusters),
                sparse.eye(len(gradient) - 6 * len(positions)),
            ],
            "csr",
        )[np.argsort(np.r_[(*unknowns, np.arange(6 * len(positions), len(gradient)))])]
        rigid = modes.T @ self.normal @ modes - (modes.T @ self.eliminated) @ (modes.T @ self.coupling).T
        rigid_factors = splu((rigid + sparse.diags(RIDGE * rigid.diagonal() + RIDGE)).tocsc())

        def guess(residual: Array) -> Array:
            step = modes @ rigid_factors.solve(modes.T @ residual)
            for rows, factor in zip(unknowns, factors, strict=True):
                step[rows] += cho_solve(factor, residual[rows], check_finite=False)
            return step

        def times(step: Array) -> Array:
            return self.normal @ step - self.eliminated @ (self.coupling.T @ step)

        matrix, guide = (LinearOperator(self.normal.shape, apply, dtype=float) for apply in (times, guess))
        return cg(matrix, gradient, M=guide, maxiter=MOST_ITERATIONS, atol=PRECISION * np.linalg.norm(gradient))[0]

    def _block(self, rows: Array) -> Array:
        # In blocks of a frame by a point, which is several times as quick as entry by entry.
        one, other = (matrix[rows].tobsr((6, 3)) for matrix in (self.eliminated, self.coupling))
        own = self.normal[rows][:, rows]
        return own.toarray() + np.diag(RIDGE * own.diagonal()) - (one @ other.T).toarray()


def _clusters(frames: Array, positions: Array) -> list[Array]:
    """Halves, along the longer side, until they are small."""
    if len(frames) <= CLUSTER_FRAMES:
        return [frames]
    along = positions[frames, np.ptp(positions[frames, :2], axis=0).argmax()]
    return [part for half in np.array_split(frames[np.argsort(along)], 2) for part in _clusters(half, positions)]


def _rigid_motions(positions: Array) -> Array:
    """Each frame's turn and shift, as their cluster turns about an axis, shifts along one, or grows."""
    offsets = positions - positions.mean(axis=0)
    motions = np.zeros((len(positions), 6, 7))
    motions[:, :, :6] = np.eye(6)
    motions[:, 3:, :3] = np.cross(np.eye(3), offsets[:, None]).transpose(0, 2, 1)
    motions[:, 3:, 6] = offsets
    return motions.reshape(-1, 7)
