"""A survey on disk. It is only ever added to, so no kill, power loss or full disk harms a stored frame."""

import json
import logging
import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from brdf_mapping.survey.frame import Frame, Place, Shot, metres_between
from brdf_mapping.survey.marks import Mark, marks_to_json
from camo_common.errors import CamoError
from camo_common.files import sync_folder, write_atomically
from camo_common.pictures import visible_files

FORMAT_VERSION = 1
MARKER = "survey.json"
SITE_REACH_M = 1000  # a frame farther than this from all others is of another site
log = logging.getLogger(__name__)


def is_survey(path: Path) -> bool:
    return (path / MARKER).is_file()


class Survey:
    def __init__(self, path: Path) -> None:
        if not is_survey(path):
            raise CamoError(f"{path} is no survey: it has no {MARKER}")
        try:
            if (version := json.loads((path / MARKER).read_bytes())["format_version"]) > FORMAT_VERSION:
                raise CamoError(f"{path} has survey format {version}: update camo to open it")
        except (ValueError, KeyError, TypeError) as error:
            raise CamoError(f'{path / MARKER} is damaged: write {{"format_version": 1}} into it') from error
        self.path = path
        self.frames = sorted(self._stored_frames(), key=lambda frame: (frame.pass_number, frame.number))
        self._identities = {frame.shot.identity for frame in self.frames}

    @classmethod
    def open_or_create(cls, path: Path) -> "Survey":
        path.mkdir(parents=True, exist_ok=True)
        if not is_survey(path):
            write_atomically(path / MARKER, json.dumps({"format_version": FORMAT_VERSION}).encode() + b"\n")
        return cls(path)

    @classmethod
    def in_or_at(cls, path: Path) -> "Survey":
        """Takes a survey, or the folder of a map with its survey."""
        return cls(path / "survey" if is_survey(path / "survey") else path)

    @property
    def passes(self) -> list[int]:
        return sorted({frame.pass_number for frame in self.frames})

    def holds(self, shot: Shot) -> bool:
        return shot.identity in self._identities

    def is_near(self, place: Place) -> bool:
        """Whether a place belongs to this survey's site. Any does, to an empty survey."""
        return not self.frames or _is_near(place, self.frames)

    def pass_of_another_site(self) -> int | None:
        for number in self.passes[1:]:
            earlier = [frame for frame in self.frames if frame.pass_number < number]
            if not any(_is_near(frame.shot.place, earlier) for frame in self.frames if frame.pass_number == number):
                return number
        return None

    def new_pass(self) -> int:
        """Making the folder claims the number, also against another process."""
        for number in count(max(self.passes, default=0) + 1):
            with suppress(FileExistsError):
                self._folder(number).mkdir()
                break
        sync_folder(self.path)
        return number

    def add(
        self, pass_number: int, number: int, picture: bytes | Path, shot: Shot, marks: list[Mark] | None = None
    ) -> Frame:
        """Takes a JPEG's bytes, or a picture file. The frame exists once its .json does."""
        stem = self._folder(pass_number) / f"{number:06}"
        file = stem.with_suffix(picture.suffix.lower() if isinstance(picture, Path) else ".jpg")
        if isinstance(picture, Path):
            _link_or_copy(picture, file)
        else:
            write_atomically(file, picture)
        frame = Frame(pass_number, number, file, shot)
        if marks is not None:
            write_atomically(frame.marks_file, marks_to_json(marks))
        write_atomically(stem.with_suffix(".json"), shot.to_json())
        self.frames.append(frame)
        self._identities.add(shot.identity)
        return frame

    def shift_time(self, frame: Frame, by_ns: int) -> Frame:
        """The survey then holds both the old shot and the new one, as far as `holds` says."""
        shot = replace(frame.shot, time_ns=frame.shot.time_ns + by_ns, guessed_utc_offset=None)
        write_atomically(frame.picture_file.with_suffix(".json"), shot.to_json())
        self.frames[self.frames.index(frame)] = shifted = replace(frame, shot=shot)
        self._identities.add(shot.identity)
        return shifted

    def _folder(self, pass_number: int) -> Path:
        return self.path / f"pass_{pass_number:03}"

    def _stored_frames(self) -> list[Frame]:
        frames = []
        for folder in self.path.iterdir():
            if not (named := re.fullmatch(r"pass_(\d+)", folder.name)):
                continue
            files = [file for file in visible_files(folder) if file.stem.isdecimal()]
            pictures = {file.stem: file for file in files if file.suffix != ".json"}
            for file in (file for file in files if file.suffix == ".json"):
                try:
                    shot = Shot.from_json(file.read_bytes())
                    frames.append(Frame(int(named[1]), int(file.stem), pictures[file.stem], shot))
                except (ValueError, KeyError, TypeError):
                    log.warning("%s is damaged or has lost its picture, and is left out", file)
        return frames


def _is_near(place: Place, frames: list[Frame]) -> bool:
    return any(metres_between(place, frame.shot.place) < SITE_REACH_M for frame in reversed(frames))


def _link_or_copy(source: Path, target: Path) -> None:
    try:
        os.link(source.resolve(), target)
    except OSError:  # another disk
        shutil.copyfile(source, target)


@dataclass(frozen=True)
class Cache:
    """Work that need not be done again. It may be deleted, and a disk that cannot take it costs only time."""

    survey: Path

    @property
    def folder(self) -> Path:
        return self.survey / "cache"

    def get(self, name: str, compute: Callable[[], bytes]) -> bytes:
        with suppress(OSError):
            return (self.folder / name).read_bytes()
        content = compute()
        with suppress(OSError):
            self.folder.mkdir(exist_ok=True)
            write_atomically(self.folder / name, content)
        return content

    def take_over(self, other: "Cache") -> None:
        with suppress(OSError):
            self.folder.mkdir(exist_ok=True)
            for file in visible_files(other.folder):
                if not (self.folder / file.name).exists():
                    _link_or_copy(file, self.folder / file.name)
