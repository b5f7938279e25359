"""Runs the detector over photos, videos and bags, and writes masks, scores and overlays."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import cv2

from camo_common.errors import CamoError
from camo_common.files import remove, staged
from camo_common.overlay import draw_overlay
from camo_common.parallel import core_count, map_lazily
from camo_common.pictures import fitted, write_picture
from camo_common.progress import progress
from camo_perception.detector import Detection, Detector
from camo_perception.results import Record, confirmed_objects, frame_record, read_frames_found, write_results
from camo_perception.settings import DetectorSettings
from camo_perception.sources import RESULT_FOLDERS, Frame, Source, find_sources, read_frames
from camo_perception.tracker import Thumbnail, Tracker

OVERLAY_SIDE = 2000
log = logging.getLogger(__name__)


@dataclass
class Outcome:
    frames: list[Record] = field(default_factory=list)
    skipped_frames: list[str] = field(default_factory=list)
    # Of inputs that gave no frame, or broke off.
    failures: dict[Source, str] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        total, marked = len(self.frames), sum(bool(frame["detections"]) for frame in self.frames)
        summary = f"Found something in {marked} of {total} frame{'s' * (total > 1)}"
        if marked and any("frame" in frame for frame in self.frames):
            objects = len(confirmed_objects(self.frames))
            summary += f"; {objects} object{'s' * (objects != 1)} confirmed over several frames"
        return f"{summary}."


def detect_files(inputs: Sequence[Path], out: Path, settings: DetectorSettings) -> Outcome:
    """Adds to the results in `out`, or on an error leaves it as it was.

    An unreadable input that the user named is an error. One in a folder does not cost the others'
    results, nor does a bad frame of a bag: the outcome lists those.
    """
    earlier = read_frames_found(out)
    sources = find_sources(inputs, {frame["input"]: frame["source"] for frame in earlier})
    for source in sources:
        if source.named_by_user:  # fail now, not after hours on the inputs before it
            first = next(read_frames(source))
            if first.number is None:
                first.read()

    with staged(out) as stage:
        outcome = _detect(sources, stage, Detector(settings, many_at_once=True))
        if not outcome.frames:
            raise CamoError(next(iter(outcome.failures.values())))
        redone = {frame["input"] for frame in outcome.frames}
        kept = [frame for frame in earlier if frame["input"] not in redone]
        write_results(stage, kept + outcome.frames, [*outcome.failures.values(), *outcome.skipped_frames])
        for frame in earlier:
            if frame["input"] in redone:
                for folder, suffix in zip(RESULT_FOLDERS, (".png", ".png", ".jpg"), strict=True):
                    remove(out / folder / (frame["name"] + suffix))
    return outcome


def _detect(sources: list[Source], stage: Path, detector: Detector) -> Outcome:
    outcome = Outcome()
    trackers: dict[str, Tracker] = defaultdict(Tracker)
    bar = progress(None, "Detecting", len(sources))

    def frames() -> Iterator[Frame]:
        for source in sources:
            try:
                for index, frame in enumerate(read_frames(source)):
                    bar.total += 0 if index else frame.of - 1
                    yield frame
            except CamoError as error:
                outcome.failures[source] = str(error)

    # One worker more than cores keeps the model busy while the others read and write.
    with bar, ThreadPoolExecutor(core_count() + 1) as executor:
        for frame, result in map_lazily(executor, partial(_segment, detector, stage), frames()):
            bar.update()
            if isinstance(result, str):
                if frame.number is None:
                    outcome.failures[frame.source] = result
                else:
                    outcome.skipped_frames.append(
                        f"frame {frame.number} of {frame.topic} in {frame.source.path}: {result}"
                    )
                continue
            thumbnail, detections = result
            sightings = []
            if frame.number is not None:
                sightings = trackers[frame.sequence].update(thumbnail, detections, detector.settings.confirm_frames)
            outcome.frames.append(frame_record(frame, thumbnail.shape, detections, sightings))
    if outcome.skipped_frames and not outcome.frames:
        raise CamoError(f"no frame can be read; {outcome.skipped_frames[0]}")
    return outcome


def _segment(detector: Detector, stage: Path, frame: Frame) -> tuple[Frame, tuple[Thumbnail, list[Detection]] | str]:
    """Gives the frame back with its result, or with why it cannot be read."""
    try:
        picture = frame.read()
    except CamoError as error:
        return frame, str(error)
    found = detector(picture)
    write_picture(stage / "masks" / f"{frame.name}.png", found.mask)
    write_picture(stage / "scores" / f"{frame.name}.png", found.score)
    if found.detections:
        small = fitted(picture, OVERLAY_SIDE)
        mask = cv2.resize(found.mask, small.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        write_picture(stage / "overlays" / f"{frame.name}.jpg", draw_overlay(small, mask))
    return frame, (Thumbnail(picture), found.detections)
