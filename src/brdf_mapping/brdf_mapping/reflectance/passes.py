"""Lit passes and their samples in; out, those worth searching, with repeated views counted once."""

import numpy as np
from scipy.spatial import KDTree

from brdf_mapping.reflectance.contrast import SearchedPass
from brdf_mapping.sampling.illumination import WEAKEST_HOT_SPOT
from brdf_mapping.sampling.lighting import LitPass, distinct_suns
from brdf_mapping.sampling.samples import FrameSamples
from brdf_mapping.scene import Scene
from camo_common.arrays import Array

SAME_VIEW = 0.07  # of the camera's height, which is 4°: views from nearer each other share their errors


def searched_passes(scene: Scene, samples: list[FrameSamples]) -> list[SearchedPass]:
    """In order of time. A pass that may have had sunshine can find things, though only a sure one clears ground."""
    passes = []
    for lit in sorted(filter(_may_be_sunlit, scene.passes), key=lambda one: one.times_ns[0]):
        frames = [samples[index] for index in np.flatnonzero(scene.pass_numbers == lit.number)]
        cameras = _cameras(frames)
        repeats = cameras.query_ball_point(cameras.data, SAME_VIEW * scene.camera_height, return_length=True)
        measured, error = lit.illumination.hot_spot, lit.illumination.hot_spot_error
        unit = measured if lit.can_clear else measured + error
        least = measured - error**2 / measured if lit.can_clear else 0
        passes.append(SearchedPass(lit.number, lit.sun, unit, least, frames, (1 / repeats).tolist()))
    return passes


def repeated_shares(passes: list[SearchedPass], camera_height: float) -> Array:
    """By pass and pass: the share of the first one's views that the second repeats, under the same sun."""
    suns, cameras = distinct_suns(np.array([one.sun for one in passes])), [_cameras(one.frames) for one in passes]
    shares = np.zeros((len(passes), len(passes)))
    for one, other in np.argwhere(suns[:, None] == suns):
        shares[one, other] = np.mean(cameras[other].query(cameras[one].data)[0] <= 2 * SAME_VIEW * camera_height)
    return shares


def _may_be_sunlit(lit: LitPass) -> bool:
    light = lit.illumination
    return WEAKEST_HOT_SPOT <= light.hot_spot + light.hot_spot_error < np.inf


def _cameras(frames: list[FrameSamples]) -> KDTree:
    return KDTree([frame.pose.position for frame in frames])
