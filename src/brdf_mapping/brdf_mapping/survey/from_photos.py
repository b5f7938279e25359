"""Adds a folder of photos to a survey, as one pass or, where their times have gaps, as several."""

import logging
from pathlib import Path

from brdf_mapping.settings import InputSettings
from brdf_mapping.survey.frame import Shot
from brdf_mapping.survey.store import Survey
from camo_common.attitude import mount_attitude
from camo_common.errors import CamoError
from camo_common.lens import Lens
from camo_common.photo_metadata import civil_zone, named_zone, read_metadata
from camo_common.progress import progress

log = logging.getLogger(__name__)


def add_photos(photos: list[Path], survey: Survey, settings: InputSettings) -> None:
    if settings.time_zone:
        named_zone(settings.time_zone)  # a wrong name is the cause, not each photo
    shots, unusable = {}, []
    for path in progress(photos, f"Reading {photos[0].parent.name}"):
        try:
            shots[path] = _shot(path, settings)
        except CamoError as error:
            unusable.append(str(error))
    if not shots:
        raise CamoError(unusable[0])
    if unusable:
        log.warning("%d of %d photos are left out; the first: %s", len(unusable), len(photos), unusable[0])

    for one_pass in _split(photos, shots, settings.pass_gap * 1e9):
        pass_number = None
        for number, path in enumerate(one_pass, 1):
            if (shot := shots.get(path)) and not survey.holds(shot):
                pass_number = pass_number or survey.new_pass()
                survey.add(pass_number, number, path, shot)


def _split(photos: list[Path], shots: dict[Path, Shot], gap_ns: float) -> list[list[Path]]:
    """In order of time. An unusable photo keeps its place after the one before it, and so its number."""
    times, time = {}, min(shot.time_ns for shot in shots.values())
    for path in photos:
        times[path] = time = shots[path].time_ns if path in shots else time
    passes: list[list[Path]] = []
    for path in sorted(photos, key=times.__getitem__):
        if not passes or times[path] - times[passes[-1][-1]] > gap_ns:
            passes.append([])
        passes[-1].append(path)
    return passes


def _shot(path: Path, settings: InputSettings) -> Shot:
    photo = read_metadata(path)
    if not photo.place:
        raise CamoError(f"{path} has no GPS position: geotag the photos, or for a fixed camera use `camo segment`")
    if not (time := photo.time):
        raise CamoError(f"{path} has no time in its EXIF, which the sun's place needs: use the camera's own files")
    guessed_offset = None
    if not time.tzinfo:
        time = time.replace(tzinfo=named_zone(settings.time_zone) if settings.time_zone else civil_zone(photo.place))
        if not settings.time_zone and (offset := time.utcoffset()) is not None:
            guessed_offset = round(offset.total_seconds())
    measured = photo.attitude is not None
    mount = mount_attitude(settings.mount_yaw, settings.mount_pitch, settings.mount_roll)
    attitude = tuple((photo.attitude if photo.attitude is not None else mount).as_quat().tolist())
    guessed = Lens.guessed(photo.size, settings.field_of_view)
    lens = guessed if settings.is_set("field_of_view") else photo.lens or guessed
    time_ns = round(time.timestamp() * 1000) * 10**6
    return Shot(time_ns, photo.place, photo.height, attitude, measured, lens, path.name, guessed_offset)
