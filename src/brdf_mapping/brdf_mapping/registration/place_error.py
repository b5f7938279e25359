"""Adjusted poses and their GPS fixes in; out, how far a place on the map may lie from its true one.

The pictures fix the map's shape to centimetres. Its place, heading, scale and tilt come from GPS alone.
"""

from dataclasses import dataclass

import numpy as np

from brdf_mapping.registration.pose import Pose
from brdf_mapping.site import Site
from camo_common.arrays import Array

USUAL_BIAS = 1.2  # metres on each axis: what all fixes of one pass share, and so cannot show
INDEPENDENT_FIXES = 4  # of a pass: a receiver's error wanders slowly, and its lag turns with each line
WORST_TILT = np.radians(5)  # where the track is one line, only the attitude holds the map level
WORST_TURN = 0.9  # with no track to give a heading, a place may lie on the opposite side
NINE_IN_TEN = 2.15  # standard deviations on each axis, as the radius of a circle


@dataclass(frozen=True)
class PlaceError:
    middle: Array  # of the track
    shift: float  # standard deviations: in metres, and in metres for each metre from the middle
    turn: float

    @classmethod
    def of(cls, poses: list[Pose], site: Site, camera_height: float) -> "PlaceError":
        cameras = np.array([pose.position[:2] for pose in poses])
        misses = site.to_metres(np.array([pose.frame.shot.place for pose in poses])) - cameras
        pass_index = np.unique([pose.frame.pass_number for pose in poses], return_inverse=True)[1]
        biases = np.array([np.median(misses[pass_index == index], axis=0) for index in range(pass_index.max() + 1)])
        passes = len(biases)
        # A receiver that scatters is also the more biased. Passes that disagree show the bias itself.
        scatter = float(np.percentile(np.linalg.norm(misses - biases[pass_index], axis=1), 90)) / NINE_IN_TEN
        disagreement = float(((biases - biases.mean(axis=0)) ** 2).sum()) / 2
        bias_variance = (2 * (USUAL_BIAS**2 + scatter**2) + disagreement) / (passes + 1)

        narrow, wide = np.sqrt(np.linalg.eigvalsh(np.cov(cameras.T)).clip(1e-6))
        wander = scatter / np.sqrt(INDEPENDENT_FIXES * passes)
        tilt = min(2 * wander / narrow, WORST_TILT)  # heights are twice as noisy
        # Passes of one receiver on one day share part of their bias, so it averages out only slowly.
        shift = np.sqrt(bias_variance / np.sqrt(passes) + (tilt * camera_height) ** 2 / 2)
        return cls(cameras.mean(axis=0), float(shift), min(float(wander / np.hypot(narrow, wide)), WORST_TURN))

    def at(self, place: Array) -> float:
        """Metres within which the true place lies nine times in ten."""
        return NINE_IN_TEN * float(np.hypot(self.shift, self.turn * np.linalg.norm(place - self.middle)))
