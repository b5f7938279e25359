"""Fits one pass's lattice samples as albedo by node, plus exposure by frame, plus any terms that the caller names.

A slope of brightness across every frame cannot be told from a slope of albedo across the site that the exposures
follow. So terms are measured by their curvature, and a site that is darker at one end does not pass for sunshine.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from brdf_mapping.sampling.thumbnails import LatticeSamples
from camo_common.arrays import Array

# Of log brightness, round by round: the misfit beyond which a sample is taken for a shadow, a glint or a tree.
TOLERANCES = np.geomspace(0.4, 0.04, 10)
# The terms are freed only as the shadows are weighted out, or they would bend to fit a cloud's.
STIFFNESSES = np.r_[np.geomspace(300, 0.05, 8), 0, 0]
# It holds the exposures together over many footprints, and is too weak to bias a small site.
EXPOSURE_RIDGE = 0.01
SHARED_RIDGE, OWN_RIDGE = 1e-3, 0.1


class BrightnessFit:
    """Weighted least squares with the albedos eliminated.

    `shared` has a column for each term that all frames have alike. Of `own`, each frame has its own factor.
    """

    def __init__(self, samples: LatticeSamples, shared: Array, own: Array | None = None) -> None:
        self._samples, self._shared = samples, shared
        self.nodes, self._node = np.unique(samples.node, return_inverse=True)
        rows, frames = np.arange(len(samples.frame)), samples.frame.max() + 1
        columns = [np.ones(len(rows))] if own is None else [own, np.ones(len(rows))]
        self._own = sparse.hstack([sparse.csr_matrix((one, (rows, samples.frame))) for one in columns], "csr")
        self._membership = sparse.csr_matrix((np.ones(len(rows)), (self._node, rows)))
        self._ridges = np.r_[[SHARED_RIDGE] * shared.shape[1], [OWN_RIDGE] * (self._own.shape[1] - frames)]
        self._exposure_ridges = np.full(frames, EXPOSURE_RIDGE)

    def weighted(self, weights: Array, stiffness: float = 0) -> "BrightnessFit":
        """It must be given weights before it is used. `stiffness` holds all terms but the exposures near 0."""
        self.weights, self._inverse_totals = weights, 1 / np.bincount(self._node, weights)
        own = sparse.diags(weights) @ self._own
        by_node = self._membership @ own
        shared = weights[:, None] * self._centred(self._shared)
        coupling = self._own.T @ shared
        of_frames = self._own.T @ own - by_node.T @ sparse.diags(self._inverse_totals) @ by_node
        normal = sparse.bmat([[self._shared.T @ shared, coupling.T], [coupling, of_frames]])
        self._solver = splu((normal + sparse.diags(np.r_[self._ridges + stiffness, self._exposure_ridges])).tocsc())
        return self

    def robust(self) -> "BrightnessFit":
        """With weights that follow the sunlit samples: shadows only darken, so dark misfits count least."""
        views = np.bincount(self._node)
        is_compared = views[self._node] > 1
        self.weighted(np.ones(len(self._node)), STIFFNESSES[0])
        for tolerance, stiffness in zip(TOLERANCES, STIFFNESSES, strict=True) if is_compared.any() else ():
            misfit = self.residuals(self._samples.brightness)
            misfit /= max(tolerance, 2 * np.percentile(np.abs(misfit[is_compared]), 35))
            weights = np.where(misfit < 0, (1 + misfit**2) ** -2, 1 / (1 + misfit**2 / 4))
            # Where some views are off, as on trees or under a cloud's edge, the others agree partly by chance.
            agreement = np.bincount(self._node, weights) / views
            self.weighted(weights * agreement[self._node], stiffness)
        return self

    def factors(self, values: Array) -> Array:
        """The shared terms', any own term's, and the exposures. `values` has a row a sample, and any columns."""
        weighted = (self.weights * self._centred(values).T).T
        return self._solver.solve(np.concatenate([self._shared.T @ weighted, self._own.T @ weighted]))

    def albedos(self, values: Array) -> Array:
        """At `nodes`."""
        return self._node_means(self._less_terms(values))

    def residuals(self, values: Array) -> Array:
        return self._centred(self._less_terms(values))

    def _less_terms(self, values: Array) -> Array:
        shared, own = np.split(self.factors(values), [self._shared.shape[1]])
        return values - self._shared @ shared - self._own @ own

    def _centred(self, values: Array) -> Array:
        return values - self._node_means(values)[self._node]

    def _node_means(self, values: Array) -> Array:
        return ((self._membership @ (self.weights * values.T).T).T * self._inverse_totals).T


def vignetting_terms(off_axis: Array) -> Array:
    return np.stack([off_axis, off_axis**2], axis=-1)
