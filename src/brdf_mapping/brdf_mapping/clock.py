"""Which frames had a sun, and what the images say of a clock with no zone."""

import logging

import numpy as np
from scipy.optimize import nnls

from brdf_mapping.grid import Field, Grid
from brdf_mapping.reflectance.brightness import log_brightness, to_grey
from brdf_mapping.registration.pose import Pose
from brdf_mapping.site import Site
from brdf_mapping.survey.frame import Frame
from camo_common.arrays import Array
from camo_common.errors import CamoError
from camo_common.pictures import fitted
from camo_common.sun import EARLIEST_CREDIBLE_NS, degrees_between

LOWEST_SUN = np.sin(np.radians(2))
DARK_BELOW = np.sin(np.radians(-4))  # frames taken then would not have registered
CHECKED_FRAMES = 60
THUMBNAIL_SIDE = 64
PHASE_KNOTS = np.array([0, 4, 10, 20, 35, 55, 80, 120])
CLEARLY_BETTER = 0.9  # as a share of the misfit
HOUR_NS = 3600 * 10**9
log = logging.getLogger(__name__)


def in_daylight(frames: list[Frame], site: Site) -> list[Frame]:
    """Less the frames whose time gives no sun, by local time or, if their clock has no zone, by UTC."""
    highest = np.maximum(*(site.suns(times)[:, 2] for times in _readings(frames)))
    kept = []
    problems: dict[int, str] = {}
    for frame, height in zip(frames, highest, strict=True):
        unset = frame.shot.time_ns < EARLIEST_CREDIBLE_NS
        if unset or height < LOWEST_SUN:
            time = np.datetime_as_string(np.datetime64(frame.shot.time_ns, "ns"), "m").replace("T", " ")
            cause = "so its clock was not set" if unset else "with the sun below the horizon"
            mend = f"give its true start as --pass-start {frame.pass_number}=2026-06-18T09:30+02:00"
            problems.setdefault(frame.pass_number, f"pass {frame.pass_number} is dated {time} UTC, {cause}: {mend}")
        else:
            kept.append(frame)
    if not kept:
        raise CamoError(next(iter(problems.values())))
    for problem in problems.values():
        log.warning("Frames are left out: %s", problem)
    return kept


def true_times(poses: list[Pose], site: Site, terrain: Field) -> Array:
    """Each frame's UTC. A clock with no zone is on local time, unless the light fits UTC clearly better."""
    local, utc = _readings([pose.frame for pose in poses])
    guessed = np.flatnonzero([pose.frame.shot.guessed_utc_offset is not None for pose in poses])
    if not len(guessed):
        return local
    checked = guessed[np.linspace(0, len(guessed) - 1, min(len(guessed), CHECKED_FRAMES)).astype(int)]
    shading = _Shading([poses[index] for index in checked], terrain)
    by_local, by_utc = (shading.misfit(site.suns(times[checked])) for times in (local, utc))
    is_utc = by_utc < CLEARLY_BETTER * by_local
    others = {hours: shading.misfit(site.suns(utc[checked] - hours * HOUR_NS)) for hours in range(-12, 15)}
    best = min(others, key=others.__getitem__)
    if others[best] < CLEARLY_BETTER**3 * (by_utc if is_utc else by_local):
        log.warning("The photos' clock has no zone, and their light fits UTC%+d alone: --time-zone overrides it", best)
        return np.where(np.isin(np.arange(len(poses)), guessed), utc - best * HOUR_NS, local)
    log.info(
        "The photos' clock has no zone, and is read as %s: --time-zone overrides it", "UTC" if is_utc else "local time"
    )
    return utc if is_utc else local


def _readings(frames: list[Frame]) -> tuple[Array, Array]:
    """The times as stored, and as they are if clocks with no zone were on UTC."""
    stored = np.array([frame.shot.time_ns for frame in frames])
    return stored, stored + np.array([frame.shot.guessed_utc_offset or 0 for frame in frames]) * 10**9


class _Shading:
    """Natural ground is brightest with the sun behind the camera, so its shading tells where the sun stood."""

    def __init__(self, poses: list[Pose], terrain: Field) -> None:
        lattice = Grid.around(np.vstack([p.outline(terrain) for p in poses]), poses[0].viewing_distance(terrain) / 12)
        points = np.dstack([*np.broadcast_arrays(*lattice.centres()), terrain.on(lattice)]).reshape(-1, 3)
        thumbnails = (log_brightness(*to_grey(fitted(pose.frame.picture(), THUMBNAIL_SIDE))) for pose in poses)
        cells, values = zip(
            *(pose.look_up(small, points) for pose, small in zip(poses, thumbnails, strict=True)), strict=True
        )
        frame = np.repeat(np.arange(len(poses)), [len(seen) for seen in cells])
        known = np.isfinite(np.concatenate(values))
        self._frame, self._cell, self._value = frame[known], np.concatenate(cells)[known], np.concatenate(values)[known]
        towards = np.array([pose.position for pose in poses])[self._frame] - points[self._cell]
        self._towards = towards / np.linalg.norm(towards, axis=1, keepdims=True)
        along_axis = (self._towards * np.array([pose.rotation[:, 2] for pose in poses])[self._frame]).sum(axis=1)
        self._fixed = self._centred(np.array([self._value, along_axis**2, along_axis**4]))  # the last two: vignetting

    def misfit(self, suns: Array) -> float:
        """What remains of the brightness after the best curve that falls with the angle from those suns."""
        if suns[:, 2].min() < DARK_BELOW:
            return np.inf
        phase = degrees_between(self._towards, suns[self._frame])
        ramps = self._centred(-np.clip(phase, PHASE_KNOTS[:-1, None], PHASE_KNOTS[1:, None]))
        design = np.vstack([ramps, self._fixed[1:], -self._fixed[1:]])
        normal = np.linalg.cholesky(design @ design.T + 1e-6 * np.eye(len(design)))
        factors = nnls(normal.T, np.linalg.solve(normal, design @ self._fixed[0]), maxiter=1000)[0]
        return float(np.median(np.abs(self._fixed[0] - factors @ design)))

    def _centred(self, rows: Array) -> Array:
        """With each cell's albedo and each frame's exposure taken out."""
        rows = rows.astype(float)
        for groups in (self._cell, self._frame) * 8:
            sizes = np.maximum(np.bincount(groups), 1)
            for row in rows:
                row -= (np.bincount(groups, row) / sizes)[groups]
        return rows
