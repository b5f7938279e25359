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
FIRST_RIDGES = np.r_[np.geomspace(300, 0.05, 8), 0, 0]
# It holds the exposures together over many footprints, and is too weak to bias a small site.
EXPOSURE_RIDGE = 0.01


class BrightnessFit:
    """Weighted least squares with the albedos eliminated. `ridges` has one value for each column of `terms`."""

    def __init__(self, samples: LatticeSamples, terms: Array, ridges: Array, weights: Array) -> None:
        rows = np.arange(len(weights))
        self.nodes, self._node = np.unique(samples.node, return_inverse=True)
        self._membership = sparse.csr_matrix((weights, (self._node, rows)))
        self._inverse_totals = 1 / np.bincount(self._node, weights)
        exposures = sparse.csr_matrix((np.ones(len(rows)), (rows, samples.frame)))
        self._design = sparse.hstack([sparse.csr_matrix(terms), exposures], "csr")
        self._weighted = (sparse.diags(weights) @ self._design).T.tocsr()
        by_node = self._membership @ self._design
        normal = self._weighted @ self._design - by_node.T @ sparse.diags(self._inverse_totals) @ by_node
        ridge = sparse.diags(np.r_[ridges, np.full(exposures.shape[1], EXPOSURE_RIDGE)])
        self._factors = splu((normal + ridge).tocsc())
        self.weights = weights

    @classmethod
    def robust(cls, samples: LatticeSamples, terms: Array, ridges: Array) -> "BrightnessFit":
        """With weights that follow the sunlit samples: shadows only darken, so dark misfits count least."""
        fit = cls(samples, terms, ridges + FIRST_RIDGES[0], np.ones(len(samples.frame)))
        views = np.bincount(fit._node)
        is_compared = views[fit._node] > 1
        for tolerance, ridge in zip(TOLERANCES, FIRST_RIDGES, strict=True) if is_compared.any() else ():
            misfit = fit.residuals(samples.brightness)
            misfit /= max(tolerance, 2 * np.percentile(np.abs(misfit[is_compared]), 35))
            weights = np.where(misfit < 0, (1 + misfit**2) ** -2, 1 / (1 + misfit**2 / 4))
            # Where some views are off, as on trees or under a cloud's edge, the others agree partly by chance.
            agreement = np.bincount(fit._node, weights) / views
            fit = cls(samples, terms, ridges + ridge, weights * agreement[fit._node])
        return fit

    def factors(self, values: Array) -> Array:
        """The terms', then the exposures. `values` has a row a sample, and may have several columns."""
        return self._factors.solve(self._weighted @ (values - self._node_means(values)[self._node]))

    def albedos(self, values: Array) -> Array:
        """At `nodes`."""
        return self._node_means(values - self._design @ self.factors(values))

    def residuals(self, values: Array) -> Array:
        rest = values - self._design @ self.factors(values)
        return rest - self._node_means(rest)[self._node]

    def _node_means(self, values: Array) -> Array:
        return ((self._membership @ values).T * self._inverse_totals).T


def vignetting_terms(off_axis: Array) -> Array:
    return np.stack([off_axis, off_axis**2], axis=-1)
