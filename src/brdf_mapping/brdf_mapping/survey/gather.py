"""Puts the passes that a user names into one survey: bags, photo folders, other surveys, or folders of those."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from brdf_mapping.settings import InputSettings
from brdf_mapping.survey.corrections import corrected, restart_pass
from brdf_mapping.survey.from_bag import BagFeed
from brdf_mapping.survey.from_photos import add_photos
from brdf_mapping.survey.sites import other_sites
from brdf_mapping.survey.store import SITE_REACH_M, Cache, Survey, is_survey
from camo_common.bags import is_bag
from camo_common.errors import CamoError
from camo_common.pictures import by_number, is_picture, visible_files

log = logging.getLogger(__name__)


def find_passes(inputs: Sequence[Path]) -> list[Path]:
    passes = []
    for given in inputs:
        if not given.exists():
            raise CamoError(f"{given} does not exist")
        found = list(_walk(given))
        if not found:
            raise CamoError(f"{given} is no pass: give a bag, a folder of photos, or a survey that the node stored")
        passes += found
    return passes


def _walk(path: Path, *, named: bool = True) -> Iterator[Path]:
    if is_bag(path) or is_survey(path):
        yield path
    elif is_survey(path / "survey"):  # a map: its own pictures are no photos
        yield path / "survey"
    elif path.is_dir():
        # An earlier map holds copies of the same passes, and counts only where the user names it.
        children = [child for child in sorted(visible_files(path), key=by_number) if not (child / "mask.tif").exists()]
        inner = [found for child in children for found in _walk(child, named=False)]
        # Beside passes, a few pictures are screenshots or maps, and a camera's photos are JPEGs.
        photos = [photo for photo in _photos(path) if not inner or _is_jpeg(photo)]
        is_pass = len(photos) > 2 or (photos and not inner and (named or any(map(_is_jpeg, photos))))
        yield from [path, *inner] if is_pass else inner


def _is_jpeg(path: Path) -> bool:
    return path.suffix.lower() in (".jpg", ".jpeg")


def _photos(folder: Path) -> list[Path]:
    return sorted((path for path in visible_files(folder) if is_picture(path) and path.is_file()), key=by_number)


def gather(passes: Sequence[Path], survey: Survey, settings: InputSettings) -> None:
    bags = BagFeed(survey, settings)
    for path in passes:
        if is_survey(path):
            _add_survey(Survey(path), survey, settings)
        elif is_bag(path):
            bags.add(path)
        else:
            add_photos(_photos(path), survey, settings)
        if stray := survey.pass_of_another_site():
            raise CamoError(
                f"pass {stray}, from {path}, is over {SITE_REACH_M} m from those before it: map each site on its own"
            )
    bags.finish()
    for start in settings.pass_start:
        restart_pass(survey, start)


def _add_survey(source: Survey, target: Survey, settings: InputSettings) -> None:
    if others := other_sites(source.path):
        log.warning("%s also holds other sites, each to map on its own: %s", source.path, ", ".join(map(str, others)))
    if any(map(settings.is_set, ("mount_pitch", "mount_yaw", "mount_roll"))):
        log.warning("The frames of %s keep the mount that they were stored with", source.path)
    stored = (replace(frame, shot=corrected(frame.shot, settings)) for frame in source.frames)
    new_frames = [frame for frame in stored if not target.holds(frame.shot)]
    for _, frames in groupby(new_frames, lambda frame: frame.pass_number):
        pass_number = target.new_pass()
        for frame in frames:
            target.add(pass_number, frame.number, frame.picture_file, frame.shot, frame.marks())
    Cache(target.path).take_over(Cache(source.path))
