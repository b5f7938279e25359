"""detections.json: what `camo detect` found, by input and by frame."""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from camo_common.errors import CamoError
from camo_perception.detector import Detection
from camo_perception.sources import RESULT_FOLDERS, RESULTS_FILE, Frame
from camo_perception.tracker import Sighting

FORMAT_VERSION = 1
Record = dict[str, Any]


def read_frames_found(out: Path) -> list[Record]:
    """The frames of earlier runs into `out`."""
    file = out / RESULTS_FILE
    if not file.exists():
        if foreign := [out / name for name in RESULT_FOLDERS if (out / name).is_dir() and any((out / name).iterdir())]:
            raise CamoError(f"{foreign[0]} holds files that `camo detect` did not write: give another --out")
        return []
    try:
        return [
            {"input": frame["input"], "source": frame["source"]} | frame
            for frame in json.loads(file.read_bytes())["frames"]
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise CamoError(f"{file} is not what `camo detect` writes: give another --out") from error


def frame_record(
    frame: Frame, shape: tuple[int, ...], detections: list[Detection], sightings: list[Sighting]
) -> Record:
    found = [
        asdict(detection)
        | {"center": [round(c, 1) for c in detection.center], "confidence": round(detection.confidence, 3)}
        for detection in detections
    ]
    for record, sighting in zip(found, sightings, strict=False):  # a photo has no sightings
        record |= asdict(sighting)
    place = {"topic": frame.topic, "frame": frame.number, "seconds": frame.seconds}
    return {
        "name": frame.name,
        "input": frame.source.name,
        "source": str(frame.source.path.resolve()),
        **{key: value for key, value in place.items() if value is not None},
        "width": shape[1],
        "height": shape[0],
        "detections": found,
    }


def detections_of(frame: Record) -> list[Detection]:
    return [Detection(*(found[one.name] for one in fields(Detection))) for found in frame["detections"]]


def result_files(folder: Path, frame: Record) -> list[Path]:
    """Its mask, its score and, if it has detections, its overlay."""
    files = [folder / kind / (frame["name"] + suffix) for kind, suffix in RESULT_FOLDERS.items()]
    return files if frame["detections"] else files[:2]


def confirmed_objects(frames: list[Record]) -> list[Record]:
    """Each object of a video or a topic once, with the frame that shows it best."""
    seen: dict[tuple[str, int], list[tuple[Record, Record]]] = {}
    for frame in frames:
        for detection in frame["detections"]:
            if "object_id" in detection:
                seen.setdefault((frame["name"].rpartition("/")[0], detection["object_id"]), []).append(
                    (frame, detection)
                )
    objects = []
    for (sequence, object_id), views in seen.items():
        if views[-1][1]["confirmed"]:
            frame, best = max(views, key=lambda view: view[1]["confidence"])
            objects.append(
                {
                    "sequence": sequence,
                    "object_id": object_id,
                    "frames_seen": len(views),
                    "first_frame": views[0][0]["frame"],
                    "last_frame": views[-1][0]["frame"],
                    "best_frame": frame["frame"],
                    "box": best["box"],
                    "confidence": best["confidence"],
                }
            )
    return objects


def write_results(folder: Path, frames: list[Record], skipped: list[str]) -> None:
    results = {
        "format_version": FORMAT_VERSION,
        "objects": confirmed_objects(frames),
        "frames": frames,
        "skipped": skipped,
    }
    (folder / RESULTS_FILE).write_text(json.dumps(results, indent=1) + "\n")
