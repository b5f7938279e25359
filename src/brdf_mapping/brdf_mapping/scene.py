"""A survey placed in the world: poses, the ground's height and the light of each pass."""

import hashlib
import logging
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save

from brdf_mapping.grid import Field
from brdf_mapping.registration.place_error import PlaceError
from brdf_mapping.registration.pose import Pose
from brdf_mapping.registration.register import register
from brdf_mapping.registration.terrain import fit_terrain
from brdf_mapping.sampling.illumination import FrameGain
from brdf_mapping.sampling.lighting import LitPass, light_passes, with_a_set_clock
from brdf_mapping.site import Site
from brdf_mapping.survey.frame import Frame
from brdf_mapping.survey.store import Cache, Survey
from camo_common.arrays import Array
from camo_common.errors import CamoError

CACHE_VERSION = 2  # raise it when registration changes
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scene:
    frames: list[Frame]  # all that the survey holds
    site: Site
    passes: list[LitPass]
    terrain: Field
    camera_height: float  # the usual one, above the ground

    @cached_property
    def poses(self) -> list[Pose]:
        return [pose for one in self.passes for pose in one.poses]

    @cached_property
    def times_ns(self) -> Array:
        """By pose."""
        return np.concatenate([one.times_ns for one in self.passes])

    @cached_property
    def suns(self) -> Array:
        """By pose."""
        return np.vstack([one.suns for one in self.passes])

    @cached_property
    def gains(self) -> list[FrameGain]:
        """By pose."""
        return [gain for one in self.passes for gain in one.illumination.gains]

    @cached_property
    def place_error(self) -> PlaceError:
        return PlaceError.of(self.poses, self.site, self.camera_height)

    @cached_property
    def outlines(self) -> Array:
        """Of each pose's ground: by pose, corner, and east or north."""
        return np.array([pose.outline(self.terrain) for pose in self.poses])

    @cached_property
    def pass_numbers(self) -> Array:
        """By pose."""
        return np.array([pose.frame.pass_number for pose in self.poses])


def place_survey(survey: Survey, executor: Executor) -> Scene:
    if not survey.frames:
        raise CamoError(f"{survey.path} holds no frames yet")
    site = Site(survey.frames[len(survey.frames) // 2].shot.place)
    frames = _calibrated(with_a_set_clock(survey.frames))
    poses, points = _registered(frames, site, survey.path, executor)
    _warn_of_misfits(frames, poses)
    camera_height = abs(float(np.median([pose.position[2] for pose in poses]) - np.median(points[:, 2])))
    terrain = fit_terrain(points, camera_height)
    passes = light_passes(poses, site, terrain, camera_height, executor)
    return Scene(survey.frames, site, passes, terrain, camera_height)


def _calibrated(frames: list[Frame]) -> list[Frame]:
    """Frames that came before their pass's first camera_info take it too."""
    known = {(f.pass_number, f.shot.lens.size): f.shot.lens for f in frames if f.shot.lens.source != "guess"}
    lenses = [
        known.get((f.pass_number, f.shot.lens.size), f.shot.lens) if f.shot.lens.source == "guess" else f.shot.lens
        for f in frames
    ]
    if uncalibrated := sorted(
        {f.pass_number for f, lens in zip(frames, lenses, strict=True) if lens.source == "guess"}
    ):
        log.warning(
            "There is no camera calibration for pass %s, so heights and view angles rest on --field-of-view: "
            "give the camera's own, or record camera_info",
            _listed(uncalibrated),
        )
    return [replace(f, shot=replace(f.shot, lens=lens)) for f, lens in zip(frames, lenses, strict=True)]


def _registered(frames: list[Frame], site: Site, survey: Path, executor: Executor) -> tuple[list[Pose], Array]:
    cache = Cache(survey)
    names = ("rotation", "position", "correction", "points", "error")

    def adjusted() -> bytes:
        poses, points = register(frames, site, cache, executor)
        numbers = {id(frame): number for number, frame in enumerate(frames)}
        arrays = {name: np.array([getattr(pose, name) for pose in poses]) for name in names}
        return save(arrays | {"frame": np.array([numbers[id(pose.frame)] for pose in poses]), "ground": points})

    identity = repr([CACHE_VERSION, site, *((f.pass_number, f.shot, f.picture_file.stat().st_size) for f in frames)])
    arrays = load(cache.get(f"{hashlib.sha256(identity.encode()).hexdigest()[:24]}.poses", adjusted))
    poses = [Pose(frames[number], *(arrays[name][row] for name in names)) for row, number in enumerate(arrays["frame"])]
    return poses, arrays["ground"]


def _warn_of_misfits(frames: list[Frame], poses: list[Pose]) -> None:
    if apart := sorted({frame.pass_number for frame in frames} - {pose.frame.pass_number for pose in poses}):
        log.warning(
            "Pass %s shares no ground with the others, and is left out: fly passes that overlap, or map it on its own",
            _listed(apart),
        )
    if misfits := sum(frame.pass_number not in apart for frame in frames) - len(poses):
        log.warning("%d of %d frames do not fit the others, and are left out", misfits, len(frames))


def _listed(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers))
