"""What GPS, the tilt sensor and the lens's data sheet add to the adjustment."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from brdf_mapping.registration.cameras import Cameras
from brdf_mapping.registration.priors import Priors
from camo_common.arrays import Array

# Standard deviations. A pass's GPS error: east, north, up, and the drift of its height.
GPS_ERROR = (2.0, 2.0, 15.0, 0.2)
LENS_ERROR = {"calibration": (0.002, 0.003, 0.002), "exif": (0.02, 0.1, 0.05), "guess": (0.05, 0.2, 0.05)}
LEAST_GPS_NOISE = 0.3
LEAST_TILT_NOISE = np.radians([8.0, 1.5])  # assumed, measured


@dataclass(frozen=True)
class SensorTerms:
    priors: Priors
    noise: Array  # by frame: east, north, up, and two tilts

    @classmethod
    def as_noisy_as_seen(cls, priors: Priors, cameras: Cameras, placed: Array) -> "SensorTerms":
        """Each pass's sensors are trusted as far as they agree with the images."""
        errors = np.abs(_errors(priors, cameras))
        least = np.column_stack(
            [np.full((len(errors), 3), LEAST_GPS_NOISE), *[LEAST_TILT_NOISE[priors.tilt_measured.astype(int)]] * 2]
        )
        noise = np.full_like(errors, np.inf)
        for index in np.unique(priors.pass_index[placed]):
            members = placed & (priors.pass_index == index)
            noise[members] = np.maximum(least[members], 1.5 * np.median(errors[members], axis=0))
        noise[np.isnan(priors.position[:, 2]), 2] = np.inf
        return cls(priors, noise)

    def residuals(self, cameras: Cameras) -> tuple[Array, Array]:
        """In standard deviations: those of frames, which may be outliers, and those of passes and lenses."""
        constants = np.r_[cameras.gps_error.ravel(), cameras.correction.ravel()]
        return (_errors(self.priors, cameras) / self.noise).ravel(), constants / self._constant_noise(cameras)

    def derivatives(self, cameras: Cameras) -> sparse.csr_matrix:
        count, starts = len(self.noise), cameras.starts
        frames = np.arange(count)
        of_pass = starts[1] + 4 * self.priors.pass_index
        up = _up_in_site(self.priors, cameras)
        entries = [  # the row among a frame's five, the column and the value
            *((axis, 6 * frames + 3 + axis, 1.0) for axis in range(3)),
            *((axis, of_pass + axis, 1.0) for axis in range(3)),
            (2, of_pass + 3, self.priors.seconds),
            (3, 6 * frames + 1, up[:, 2]),
            (3, 6 * frames + 2, -up[:, 1]),
            (4, 6 * frames, -up[:, 2]),
            (4, 6 * frames + 2, up[:, 0]),
        ]
        rows = np.concatenate([5 * frames + row for row, _, _ in entries])
        columns = np.concatenate([column for _, column, _ in entries])
        values = np.concatenate([value / self.noise[:, row] for row, _, value in entries])
        of_constants = sparse.diags(
            [1 / self._constant_noise(cameras)], [starts[1]], (starts[3] - starts[1], starts[3])
        )
        return sparse.vstack(
            [sparse.csr_matrix((values, (rows, columns)), (5 * count, starts[3])), of_constants]
        ).tocsr()

    def _constant_noise(self, cameras: Cameras) -> Array:
        lenses = [LENS_ERROR[lens.source] for lens in self.priors.lenses]
        return np.r_[np.tile(GPS_ERROR, len(cameras.gps_error)), np.ravel(lenses)]


def _up_in_site(priors: Priors, cameras: Cameras) -> Array:
    """Where the direction that the sensor took for up points, by the adjusted pose."""
    return np.einsum("nij,nj->ni", cameras.rotation, priors.rotation[:, 2])


def _errors(priors: Priors, cameras: Cameras) -> Array:
    gps_error = cameras.gps_error[priors.pass_index]
    position = cameras.position + gps_error[:, :3] - priors.position
    position[:, 2] += gps_error[:, 3] * priors.seconds
    return np.column_stack([np.nan_to_num(position), _up_in_site(priors, cameras)[:, :2]])
