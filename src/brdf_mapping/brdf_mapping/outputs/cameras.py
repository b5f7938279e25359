"""cameras.csv: the adjusted pose of each registered frame."""

import csv
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from brdf_mapping.scene import Scene
from camo_common.attitude import yaw_pitch_roll
from camo_common.sun import zenith_and_azimuth

COLUMNS = "pass frame latitude longitude height yaw pitch roll points error_px utc sun_zenith sun_azimuth"


def write_cameras(path: Path, scene: Scene) -> None:
    to_true_north = scene.site.from_true_north.inv()
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(COLUMNS.split())
        for pose, time, sun in zip(scene.poses, scene.times_ns, to_true_north.apply(scene.suns), strict=True):
            attitude = yaw_pitch_roll(to_true_north * Rotation.from_matrix(pose.rotation))
            table.writerow(
                [
                    pose.frame.pass_number,
                    pose.frame.number,
                    *(f"{degrees:.9f}" for degrees in scene.site.to_places(pose.position)),
                    *(f"{value:.3f}" for value in (pose.position[2], *attitude)),
                    pose.points,
                    f"{pose.error:.2f}",
                    np.datetime_as_string(np.datetime64(int(time), "ns"), "ms", "UTC"),
                    *(f"{angle:.2f}" for angle in zenith_and_azimuth(sun)),
                ]
            )
