"""A scene's kinds of ground, as a Gaussian mixture over the coefficients. A pixel's score is how badly it fits them."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from camo_common.arrays import Array

SAMPLED_PIXELS = 3000
FEWEST_CELLS = 50
MOST_KINDS = 4
RAREST_KIND = 0.04  # of the ground
LATTICE = 9  # cells a side that stand for a cell's surroundings
LEAST_SPREAD = 0.005  # of a coefficient: on flawless ground, noise must not count as a finding


@dataclass(frozen=True)
class GroundModel:
    means: Array
    covariances: Array

    @classmethod
    def fit(cls, coefficients: Array, trusted: Array, surroundings: float) -> "GroundModel":
        """Ground is what extends: it learns only from pixels that are like most others within `surroundings`."""
        every = np.flatnonzero(trusted)
        chosen = every[np.random.default_rng(0).choice(len(every), min(len(every), SAMPLED_PIXELS), replace=False)]
        cells = np.column_stack(np.unravel_index(chosen, trusted.shape))
        values = coefficients[tuple(cells.T)].astype(float)
        departures = values - _median_around(coefficients, trusted, cells, surroundings)
        ground = values[_inliers(departures)]
        best = _mixture(ground, 1)
        for kinds in range(2, MOST_KINDS + 1):
            # Neighbouring cells are not independent, so a further kind must earn more than BIC would ask.
            if (mixture := _mixture(ground, kinds)).score(ground) < best.score(ground) + 0.1:
                break
            best = mixture
        common = [kind for kind in np.argsort(-best.weights_) if best.weights_[kind] >= RAREST_KIND]
        return cls(best.means_[common].astype(np.float32), best.covariances_[common].astype(np.float32))

    def score(self, coefficients: Array) -> Array:
        """Standard deviations from the nearest kind."""
        distances = []
        for mean, spread in zip(self.means, self.covariances, strict=True):
            offset = coefficients - mean
            distances.append(np.einsum("...i,...i", offset @ np.linalg.inv(spread), offset))
        return np.sqrt(np.maximum(np.min(distances, axis=0), 0))


def _mixture(values: Array, kinds: int) -> GaussianMixture:
    start = "kmeans" if kinds > 1 else "random"  # one kind needs no search
    with warnings.catch_warnings(), config_context(assume_finite=True, skip_parameter_validation=True):
        warnings.simplefilter("ignore", ConvergenceWarning)
        return GaussianMixture(kinds, reg_covar=LEAST_SPREAD**2, tol=0.01, init_params=start, random_state=0).fit(
            values
        )


def _median_around(coefficients: Array, trusted: Array, cells: Array, reach: float) -> Array:
    steps = np.linspace(-reach, reach, LATTICE).round().astype(int)
    rows, columns = np.broadcast_arrays(cells[:, :1, None] + steps[:, None], cells[:, 1:, None] + steps)
    rows, columns = rows.reshape(len(cells), -1), columns.reshape(len(cells), -1)
    inside = (rows >= 0) & (rows < trusted.shape[0]) & (columns >= 0) & (columns < trusted.shape[1])
    rows, columns = rows * inside, columns * inside
    known = inside & trusted[rows, columns]
    around = (np.where(known, layer[rows, columns], np.inf) for layer in np.moveaxis(coefficients, 2, 0))
    return np.column_stack([np.sort(values)[np.arange(len(cells)), known.sum(axis=1) // 2] for values in around])


def _inliers(departures: Array) -> Array:
    """From the nearest half, grown for as long as the rest fit a Gaussian around it."""
    dimensions = departures.shape[1]
    squares = ((departures / (np.median(np.abs(departures), axis=0) + LEAST_SPREAD)) ** 2).sum(axis=1)
    widest = chdtri(dimensions, 0.001) / chdtri(dimensions, 0.5)  # as a multiple of the median, by chi-squared
    for round_number in range(8):
        cut = np.median(squares) * (1 if round_number < 4 else widest)
        inliers = squares <= cut
        spread = np.cov(departures[inliers].T) + LEAST_SPREAD**2 * np.eye(dimensions)
        squares = np.einsum("ni,ni->n", departures @ np.linalg.inv(spread), departures)
    return inliers
