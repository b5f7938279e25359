"""What `camo detect` reads: photos, videos and bags, named or found in folders."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import cv2

from camo_common.arrays import Bgr
from camo_common.bags import Bag, is_bag
from camo_common.encodings import decode_image, stamp_ns
from camo_common.errors import CamoError
from camo_common.pictures import check_size, is_picture, read_picture, visible_files
from camo_common.topics import topic_folder

VIDEO_SUFFIXES = (".mp4", ".mov", ".avi", ".mkv", ".m4v", ".webm", ".mpg", ".mts")
RESULTS_FILE = "detections.json"
RESULT_FOLDERS = {"masks": ".png", "scores": ".png", "overlays": ".jpg"}
log = logging.getLogger(__name__)
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # quiet: our errors name the cause


@dataclass(frozen=True)
class Source:
    path: Path
    name: str  # of its outputs: its stem, numbered if another source has the same
    named_by_user: bool  # as against found in a folder


@dataclass(frozen=True)
class Frame:
    source: Source
    read: Callable[[], Bgr]  # left to a worker, since decoding takes time
    topic: str | None = None
    number: int | None = None  # from 1, in a video or on a topic
    seconds: float | None = None  # into the video, or the image's stamp
    of: int = 1  # frames in the source

    @property
    def sequence(self) -> str:
        """Where its video's or topic's outputs go, below `masks/`."""
        if self.topic is None:
            return self.source.name
        return f"{self.source.name}/{topic_folder(self.topic)}"

    @property
    def name(self) -> str:
        return self.sequence if self.number is None else f"{self.sequence}/{self.number:06}"


def find_sources(inputs: Sequence[Path], taken: dict[str, str]) -> list[Source]:
    """`taken` has the names that earlier runs gave, with the path that each stands for."""
    owners = {name.casefold(): path for name, path in taken.items()}  # some disks ignore case
    sources: dict[str, Source] = {}
    for given in inputs:
        for path in _paths_in(given):
            real = path.resolve()
            name = stem = path.absolute().name if path.is_dir() else path.stem
            number = 1
            while owners.setdefault(name.casefold(), str(real)) != str(real):
                number += 1
                name = f"{stem}-{number}"
            sources.setdefault(name, Source(path, name, named_by_user=path == given))
    return list(sources.values())


def _paths_in(given: Path) -> list[Path]:
    if not given.exists():
        raise CamoError(f"{given} does not exist")
    paths = list(_walk(given))
    if not paths:
        verb = "holds no" if given.is_dir() else "is not a"
        raise CamoError(f"{given} {verb} photo (JPEG, PNG, TIFF), video (MP4, MOV, AVI, MKV) or bag")
    return paths


def _walk(path: Path) -> Iterator[Path]:
    if is_bag(path) or (not path.is_dir() and (is_picture(path) or path.suffix.lower() in VIDEO_SUFFIXES)):
        yield path
    elif path.is_dir():
        own_output = RESULT_FOLDERS if (path / RESULTS_FILE).exists() else ()
        for child in visible_files(path):
            if child.name not in own_output and not (
                child.is_symlink() and path.resolve().is_relative_to(child.resolve())
            ):
                yield from _walk(child)


def read_frames(source: Source) -> Iterator[Frame]:
    if is_bag(source.path):
        return _bag_frames(source)
    if is_picture(source.path):
        return iter([Frame(source, partial(read_picture, source.path))])
    return _video_frames(source)


def _bag_frames(source: Source) -> Iterator[Frame]:
    with Bag(source.path) as bag:
        numbers = dict.fromkeys(bag.camera_topics(), 0)
        total = sum(bag.counts[topic] for topic in numbers)
        for topic, _, message in bag.messages(numbers):
            numbers[topic] += 1
            image = SimpleNamespace(**vars(message) | {"header": None})  # rosbags' own types cannot be pickled
            yield Frame(source, partial(decode_image, image), topic, numbers[topic], stamp_ns(message) / 1e9, total)


def _video_frames(source: Source) -> Iterator[Frame]:
    video = cv2.VideoCapture(str(source.path.absolute()), cv2.CAP_FFMPEG)
    try:
        total, number = int(video.get(cv2.CAP_PROP_FRAME_COUNT)), 0
        if video.isOpened():
            check_size(int(video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(video.get(cv2.CAP_PROP_FRAME_HEIGHT)))
        while (picture := video.read()[1]) is not None:
            number += 1
            yield Frame(source, picture.view, None, number, video.get(cv2.CAP_PROP_POS_MSEC) / 1000, max(total, 1))
        if not number:
            raise CamoError(f"cannot read {source.path}: it is empty, damaged or not a video")
        if number < 0.95 * total - 1:  # the count is an estimate in some containers
            log.warning("%s ends after %d of its %d frames", source.path, number, total)
    finally:
        video.release()
