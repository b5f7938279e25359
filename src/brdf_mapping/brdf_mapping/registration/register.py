"""From a survey's frames to their poses and a cloud of ground points."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial.transform import Rotation

from brdf_mapping.registration.adjustment import adjust
from brdf_mapping.registration.cameras import Cameras, Projection, triangulate
from brdf_mapping.registration.features import SEARCH_SIDE, frame_rays, on_level_ground
from brdf_mapping.registration.layout import Layout
from brdf_mapping.registration.linking import largest_group, link_survey
from brdf_mapping.registration.pose import Pose
from brdf_mapping.registration.priors import Priors
from brdf_mapping.registration.sensor_terms import SensorTerms
from brdf_mapping.registration.tracks import Tracks
from brdf_mapping.site import Site
from brdf_mapping.survey.frame import Frame
from brdf_mapping.survey.store import Cache
from camo_common.arrays import Array
from camo_common.errors import CamoError
from camo_common.parallel import map_lazily
from camo_common.progress import progress

FEWEST_FRAMES = 3
FEWEST_POINTS = 12  # that a frame must share with the others
# Rounds of the adjustment: the pixels of noise that each allows, and its most steps.
ROUNDS = ((6.0, 8), (1.5, 8), (0.6, 8))
WORST_PIXELS = 2.5
SIGHTINGS_AT_ONCE = 100_000
NARROWEST_FAN = 0.04  # radians; a point seen from a narrower one has no known height


def register(frames: list[Frame], site: Site, cache: Cache, executor: Executor) -> tuple[list[Pose], Array]:
    """The poses of the frames that fit together, and the ground points that they see."""
    priors = Priors.of(frames, site)
    found = map_lazily(executor, partial(frame_rays, cache), frames)
    rays = list(progress(found, "Finding features", len(frames)))
    layout = link_survey(frames, cache, priors, executor)
    placed = largest_group(layout)
    _check_enough(placed, len(frames))

    every_track = Tracks.of({pair: link for pair, link in layout.links.items() if placed[pair[0]]}, rays)
    tracks = every_track.thinned(per_part=4)
    cameras, points = _first_guess(layout, placed, priors, tracks)
    focal = np.array([lens.focal[0] for lens in priors.lenses])[priors.lens_index]
    searched = np.array([min(1, SEARCH_SIDE / max(lens.size)) for lens in priors.lenses])[priors.lens_index]
    pixel = float(np.median(1 / (focal * searched)))
    for noise, most_steps in progress(ROUNDS, "Adjusting poses"):
        sensors = SensorTerms.as_noisy_as_seen(priors, cameras, placed)
        cameras, points = adjust(cameras, points, tracks, sensors, noise * pixel, most_steps)

    parts = [
        _ground_points(cameras, part, priors, WORST_PIXELS * pixel) for part in every_track.parts(SIGHTINGS_AT_ONCE)
    ]
    seen_in, errors, points, fan = map(np.concatenate, zip(*parts, strict=True))
    counts = np.bincount(seen_in, minlength=len(frames))
    offered = np.bincount(every_track.frame, minlength=len(frames))
    fits = (counts >= FEWEST_POINTS) & (counts >= 0.3 * offered)
    _check_enough(fits, len(frames))
    error = np.sqrt(np.bincount(seen_in, errors**2, len(frames)) / np.maximum(counts, 1)) * focal
    corrections = cameras.correction[priors.lens_index]
    return [
        Pose(frames[i], cameras.rotation[i], cameras.position[i], corrections[i], int(counts[i]), float(error[i]))
        for i in np.flatnonzero(fits)
    ], points[fan >= min(NARROWEST_FAN, np.median(fan))]


def _check_enough(placed: Array, frames: int) -> None:
    if placed.sum() < FEWEST_FRAMES:
        raise CamoError(
            f"{placed.sum()} of {frames} frames fit together, and a map needs {FEWEST_FRAMES}: move the camera over "
            "textured ground, with frames that overlap by half or more (for a fixed camera, use `camo segment`)"
        )


def _first_guess(layout: Layout, placed: Array, priors: Priors, tracks: Tracks) -> tuple[Cameras, Array]:
    """On flat ground at the height that GPS implies."""
    scale = np.where(placed, layout.scale, 1)
    implied = priors.position[:, 2] - np.abs(scale)
    known = placed & np.isfinite(implied)
    ground_height = np.median(implied[known]) if known.any() else 0.0
    cameras = Cameras(
        Rotation.from_rotvec(np.outer(np.angle(scale), [0, 0, 1])).as_matrix() @ priors.rotation,
        np.column_stack([layout.position.real, layout.position.imag, ground_height + np.abs(scale)]),
        np.zeros((priors.pass_index.max() + 1, 4)),
        np.zeros((len(priors.lenses), 3)),
    )
    gps_error = cameras.gps_error.copy()
    for index in np.unique(priors.pass_index[known]):
        gps_error[index, 2] = np.median(implied[known & (priors.pass_index == index)]) - ground_height

    places = np.empty(len(tracks.frame), complex)
    for seen in np.split(np.arange(len(places)), np.flatnonzero(np.diff(tracks.frame)) + 1):
        frame = tracks.frame[seen[0]]
        places[seen] = (
            layout.position[frame] + scale[frame] * on_level_ground(tracks.ray[seen], priors.rotation[frame])[0]
        )
    middle = tracks.mean_by_point(places)
    points = np.column_stack([middle.real, middle.imag, np.full(len(middle), ground_height)])
    return replace(cameras, gps_error=gps_error), points


def _ground_points(cameras: Cameras, tracks: Tracks, priors: Priors, tolerance: float) -> tuple[Array, ...]:
    """The frame and the error of each sighting that fits the poses; then their points, and how their rays fan out."""
    for allowed in (3 * tolerance, tolerance):
        points, fan = triangulate(cameras, tracks, priors.lens_index)
        errors = np.linalg.norm(Projection(cameras, points, tracks, priors.lens_index).error, axis=1)
        tracks, remaining = tracks.only(errors < allowed)
        if not len(remaining):
            return tracks.frame, np.empty(0), np.empty((0, 3)), np.empty(0)
    errors = np.linalg.norm(Projection(cameras, points[remaining], tracks, priors.lens_index).error, axis=1)
    return tracks.frame, errors, points[remaining], fan[remaining]
