"""Runs the detector over photos, videos and bags, and writes masks, scores and overlays."""

from collections import defaultdict, deque
from collections.abc import Generator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path

import cv2

from camo_common.errors import CamoError
from camo_common.overlay import draw_overlay
from camo_common.parallel import core_count, map_lazily, workers
from camo_common.pictures import fitted, write_picture
from camo_common.progress import progress
from camo_perception.contact_sheet import write_contact_sheet
from camo_perception.detector import Detection, Detector
from camo_perception.journal import Journal, journal_in
from camo_perception.results import (
    Record,
    confirmed_objects,
    detections_of,
    frame_record,
    read_frames_found,
    result_files,
    write_results,
)
from camo_perception.settings import DetectorSettings
from camo_perception.sources import Frame, Source, find_sources, read_frames
from camo_perception.tracker import Thumbnail, Tracker

OVERLAY_SIDE = 2000
# The frame's shape, what the tracker needs of it, and its detections; or why it cannot be read.
Result = tuple[tuple[int, ...], Thumbnail | None, list[Detection]] | str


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


def detect_files(inputs: Sequence[Path], out: Path, settings: DetectorSettings, scheduler: str = "") -> Outcome:
    """Adds to the results in `out`, or on an error leaves them as they were. The same call again goes on from there.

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
    if scheduler:  # its workers have other working folders
        sources = [replace(source, path=source.path.absolute()) for source in sources]

    detector = Detector(settings, many_at_once=True)
    bearing = replace(settings, threads=0), detector.identity  # all that a result depends on
    # One worker more than cores keeps the model busy while the others read and write.
    threads = ThreadPoolExecutor((settings.threads or core_count()) + 1)
    with journal_in(out, bearing) as journal, workers(threads, scheduler, journal.stage.parent) as executor:
        outcome = _detect(sources, journal, detector, executor)
        if not outcome.frames:
            raise CamoError(next(iter(outcome.failures.values())))
        if journal.was_begun:
            journal.drop_all_but(outcome.frames)
        redone = {frame["input"] for frame in outcome.frames}
        frames = [frame for frame in earlier if frame["input"] not in redone] + outcome.frames
        write_results(journal.stage, frames, [*outcome.failures.values(), *outcome.skipped_frames])
        write_contact_sheet(journal.stage, frames)
        for file in (file for frame in earlier if frame["input"] in redone for file in result_files(out, frame)):
            file.unlink(missing_ok=True)
    return outcome


def _detect(sources: list[Source], journal: Journal, detector: Detector, executor: Executor) -> Outcome:
    outcome = Outcome()
    records = {source: list(journal.frames_of(source).values()) for source in sources if journal.has_all_of(source)}
    remaining = [source for source in sources if source not in records]
    under_way: deque[Frame] = deque()
    bar = progress(None, "Detecting", len(remaining))

    def work() -> Generator[tuple[Frame, list[Detection] | None]]:
        for source in remaining:
            try:
                for index, frame in enumerate(read_frames(source)):
                    bar.total += 0 if index else frame.of - 1
                    under_way.append(frame)
                    known = journal.frames_of(source).get(frame.name)
                    yield frame, detections_of(known) if known else None
            except CamoError as error:
                outcome.failures[source] = str(error)

    with bar, closing(work()) as frames:
        found = map_lazily(executor, partial(_segment, detector, journal.stage), frames)
        results = ((under_way.popleft(), result) for result in found)
        for source, own in groupby(results, lambda pair: pair[0].source):
            trackers: dict[str, Tracker] = defaultdict(Tracker)
            records[source], skipped = [], len(outcome.skipped_frames)
            for frame, result in own:
                bar.update()
                if isinstance(result, str):
                    _note_failure(outcome, frame, result)
                    continue
                shape, thumbnail, detections = result
                confirm_frames = detector.settings.confirm_frames
                sightings = trackers[frame.sequence].update(thumbnail, detections, confirm_frames) if thumbnail else []
                records[source].append(frame_record(frame, shape, detections, sightings))
                journal.add(source, records[source][-1])
            if source not in outcome.failures and len(outcome.skipped_frames) == skipped:
                journal.end(source, len(records[source]))
    outcome.frames = [record for source in sources for record in records.get(source, [])]
    if outcome.skipped_frames and not outcome.frames:
        raise CamoError(f"no frame can be read; {outcome.skipped_frames[0]}")
    return outcome


def _note_failure(outcome: Outcome, frame: Frame, cause: str) -> None:
    if frame.number is None:
        outcome.failures[frame.source] = cause
    else:
        outcome.skipped_frames.append(f"frame {frame.number} of {frame.topic} in {frame.source.path}: {cause}")


def _segment(detector: Detector, stage: Path, work: tuple[Frame, list[Detection] | None]) -> Result:
    """A frame whose detections are known is only read, for the tracker."""
    frame, detections = work
    try:
        picture = frame.read()
    except CamoError as error:
        return str(error)
    if detections is None:
        found = detector(picture)
        detections = found.detections
        mask_file, score_file, *overlay = result_files(stage, {"name": frame.name, "detections": detections})
        write_picture(mask_file, found.mask)
        write_picture(score_file, found.score)
        if overlay:
            small = fitted(picture, OVERLAY_SIDE)
            mask = cv2.resize(found.mask, small.shape[1::-1], interpolation=cv2.INTER_NEAREST)
            write_picture(overlay[0], draw_overlay(small, mask))
    return picture.shape, None if frame.number is None else Thumbnail(picture), detections
