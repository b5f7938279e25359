"""Bundle adjustment: Levenberg-Marquardt on a robust cost, with the points eliminated by the Schur complement.

It is written out because Ceres has no wheel for a Jetson, and SciPy's solver cannot eliminate the points.
"""

import numpy as np
from scipy import sparse

from brdf_mapping.registration.cameras import Cameras, Projection
from brdf_mapping.registration.reduced_system import ReducedSystem
from brdf_mapping.registration.sensor_terms import SensorTerms
from brdf_mapping.registration.tracks import Tracks
from camo_common.arrays import Array

OUTLIER_FROM = 2.5  # standard deviations, as the scale of a Cauchy loss
CONVERGED_BELOW = 2e-3  # the share by which a step lowers the cost


def adjust(
    cameras: Cameras, points: Array, tracks: Tracks, sensors: SensorTerms, ray_noise: float, most_steps: int
) -> tuple[Cameras, Array]:
    current = _Estimate(cameras, points, tracks, sensors, ray_noise)
    damping = 1e-5
    for _ in range(most_steps):
        trial = _Estimate(*current.stepped(damping), tracks, sensors, ray_noise)
        if not trial.cost < current.cost:
            damping *= 30
            continue
        converged = trial.cost > (1 - CONVERGED_BELOW) * current.cost
        current, damping = trial, max(damping / 10, 1e-10)
        if converged:
            break
    return current.cameras, current.points


class _Estimate:
    def __init__(self, cameras: Cameras, points: Array, tracks: Tracks, sensors: SensorTerms, ray_noise: float) -> None:
        self.cameras, self.points, self.tracks, self.sensors = cameras, points, tracks, sensors
        self.projection = Projection(cameras, points, tracks, sensors.priors.lens_index)
        of_frames, of_constants = sensors.residuals(cameras)
        ray_cost, ray_weight = _cauchy((self.projection.error**2).sum(axis=1) / ray_noise**2)
        frame_cost, frame_weight = _cauchy(of_frames**2)
        self.cost = ray_cost + frame_cost + (of_constants**2).sum()
        self.ray_weight = ray_weight / ray_noise
        self.sensor_weight = np.r_[frame_weight, np.ones(len(of_constants))]
        self.sensor_residuals = np.r_[of_frames, of_constants] * self.sensor_weight

    def stepped(self, damping: float) -> tuple[Cameras, Array]:
        tracks, starts = self.tracks, self.cameras.starts
        by_camera, by_point = (part * self.ray_weight[:, None, None] for part in self.projection.derivatives())
        residuals = (self.projection.error * self.ray_weight[:, None]).ravel()
        lens = self.sensors.priors.lens_index[tracks.frame]
        columns = np.hstack([6 * tracks.frame[:, None] + np.arange(6), starts[2] + 3 * lens[:, None] + np.arange(3)])
        of_cameras = _jacobian(by_camera, columns, starts[3])
        of_points = _jacobian(by_point, 3 * tracks.point[:, None] + np.arange(3), self.points.size)
        of_sensors = sparse.diags(self.sensor_weight) @ self.sensors.derivatives(self.cameras)

        blocks = tracks.mean_by_point(by_point.transpose(0, 2, 1) @ by_point) * np.bincount(tracks.point)[:, None, None]
        blocks += (damping + 1e-7) * np.trace(blocks, axis1=1, axis2=2)[:, None, None] * np.eye(3)
        numbers = np.arange(len(blocks) + 1)
        point_inverse = sparse.bsr_matrix((np.linalg.inv(blocks), numbers[:-1], numbers)).tocsr()
        coupling = of_cameras.T.tocsr() @ of_points
        eliminated = coupling @ point_inverse
        normal = of_cameras.T @ of_cameras + of_sensors.T @ of_sensors
        damped = (normal + sparse.diags(damping * normal.diagonal() + 1e-6)).tocsr()
        point_gradient = of_points.T @ residuals
        gradient = of_cameras.T @ residuals + of_sensors.T @ self.sensor_residuals - eliminated @ point_gradient

        step = -ReducedSystem(damped, eliminated, coupling).solve(gradient, self.cameras.position)
        point_step = -point_inverse @ (point_gradient + coupling.T @ step)
        return self.cameras.moved(step), self.points + point_step.reshape(-1, 3)


def _cauchy(squares: Array) -> tuple[float, Array]:
    """The total cost, and the factor on each residual that makes least squares follow it."""
    scaled = squares / OUTLIER_FROM**2
    return OUTLIER_FROM**2 * float(np.log1p(scaled).sum()), (1 + scaled) ** -0.5


def _jacobian(blocks: Array, columns: Array, width: int) -> sparse.csr_matrix:
    """Two rows for each block, whose values go into its `columns`."""
    starts = np.arange(0, blocks.size + 1, blocks.shape[2])
    return sparse.csr_matrix((blocks.ravel(), np.repeat(columns, 2, axis=0).ravel(), starts), (2 * len(blocks), width))
