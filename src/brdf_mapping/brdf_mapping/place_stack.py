"""The samples that a survey holds of one place."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from brdf_mapping.scene import place_survey
from brdf_mapping.survey.store import Survey
from camo_common.arrays import Array
from camo_common.parallel import worker_threads


@dataclass(frozen=True)
class Sample:
    pass_number: int
    frame_number: int
    time_ns: int  # UTC
    colour: tuple[int, int, int]  # blue, green and red, as the camera gave them
    sun: Array  # unit vectors from the place: east, north and up
    camera: Array


def stack_at(survey: str | Path, latitude: float, longitude: float) -> list[Sample]:
    """Takes a survey, or the folder of a map with its survey. The place is on the bare ground."""
    with worker_threads() as executor:
        scene = place_survey(Survey.in_or_at(Path(survey)), executor)
    east, north = scene.site.to_metres(np.array([latitude, longitude]))
    point = np.array([[east, north, scene.terrain.at(east, north).item()]])
    to_true_north = scene.site.from_true_north.inv()
    samples = []
    for pose, time, sun in zip(scene.poses, scene.times_ns.tolist(), scene.suns, strict=True):
        if not pose.sees(point[0]):  # spares reading most pictures
            continue
        towards = pose.position - point[0]
        directions = to_true_north.apply([sun, towards / np.linalg.norm(towards)])
        for blue, green, red in pose.look_up(pose.frame.picture(), point)[1].tolist():
            samples.append(Sample(pose.frame.pass_number, pose.frame.number, time, (blue, green, red), *directions))
    return samples
