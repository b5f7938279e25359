"""The method of Chen et al. (Photonics 9(12):915, 2022), as printed."""

import warnings
from collections.abc import Callable

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from camo_common.arrays import Array


def expansion_matrix(sines: Array, coefficients: int) -> Array:
    """Equations 17 and 18: the trapezoid rule over the sines of the lights' zenith angles, given in any order."""
    order = np.argsort(sines, kind="stable")
    x = np.clip(sines[order], -0.9999, 0.9999)
    widths = np.diff(x, prepend=x[0]) / 2 + np.diff(x, append=x[-1]) / 2
    matrix = np.empty((len(x), coefficients), np.float32)
    matrix[order] = chebvander(x, coefficients - 1) * (2 / np.pi * widths / np.sqrt(1 - x * x))[:, None]
    matrix[:, 0] /= 2
    return matrix


def split_in_two(features: Array) -> Callable[[Array], Array]:
    """Equation 20, on a row of features a cell. Gives a scorer, which is above a half in the object's cluster.

    The paper does not say which cluster that is. Here it is the smaller.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a blank scene has one cluster
        clusters = KMeans(2, n_init=3, random_state=0).fit(features)
    ground = np.bincount(clusters.labels_).argmax()

    def score(cells: Array) -> Array:
        distances = clusters.transform(cells)
        return distances[:, ground] / (distances.sum(axis=1) + 1e-12)

    return score
