"""What the sensors say of each frame, as arrays in the site's metres."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from brdf_mapping.site import Site
from brdf_mapping.survey.frame import Frame
from camo_common.arrays import Array
from camo_common.lens import Lens


@dataclass(frozen=True)
class Priors:
    position: Array  # the height is NaN where GPS gave none
    # From the optical frame to the site's. Only its tilt counts: compasses and gimbals are often wrong in yaw.
    rotation: Array
    tilt_measured: Array
    seconds: Array  # from the middle of the frame's pass
    pass_index: Array
    lens_index: Array
    lenses: list[Lens]

    @classmethod
    def of(cls, frames: list[Frame], site: Site) -> "Priors":
        shots = [frame.shot for frame in frames]
        heights = np.array([shot.height for shot in shots], float)
        pass_index = np.unique([frame.pass_number for frame in frames], return_inverse=True)[1]
        seconds = np.array([shot.time_ns - shots[0].time_ns for shot in shots]) / 1e9
        lenses = list(dict.fromkeys(shot.lens for shot in shots))
        return cls(
            np.column_stack([site.to_metres(np.array([shot.place for shot in shots])), heights]),
            Rotation.from_quat([shot.attitude for shot in shots]).as_matrix(),
            np.array([shot.attitude_measured for shot in shots]),
            seconds - (np.bincount(pass_index, seconds) / np.bincount(pass_index))[pass_index],
            pass_index,
            np.array([lenses.index(shot.lens) for shot in shots]),
            lenses,
        )
