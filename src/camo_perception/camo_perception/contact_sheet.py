"""contact_sheet.html: the overlays of `camo detect` on one page, most confident first."""

import os
from pathlib import Path
from urllib.parse import quote

from camo_common.templates import write_from_template
from camo_perception.results import Record, confirmed_objects, result_files

SHEET = "contact_sheet.html"
MOST_SHOWN = 1000


def write_contact_sheet(folder: Path, frames: list[Record]) -> None:
    """It links to the overlays beside it. A video's object comes once at the top, and not as a page of its frames."""
    marked = sorted((frame for frame in frames if frame["detections"]), key=lambda frame: -_confidence(frame))
    best = {(one["sequence"], one["best_frame"]) for one in confirmed_objects(frames)}
    groups: dict[str, list[Record]] = {
        "Photos": [],
        "Confirmed objects, each in its best frame": [],
        "Other frames": [],
    }
    photos, objects, others = groups.values()
    for frame in marked:
        is_best = (frame["name"].rpartition("/")[0], frame.get("frame")) in best
        (objects if is_best else others if "frame" in frame else photos).append(frame)
    write_from_template(
        folder / SHEET,
        Path(__file__).with_name(f"{SHEET}.j2"),
        total=len(frames),
        marked=len(marked),
        groups=[(title, list(map(_tile, own[:MOST_SHOWN])), len(own)) for title, own in groups.items() if own],
    )


def _confidence(frame: Record) -> float:
    return float(max(detection["confidence"] for detection in frame["detections"]))


def _tile(frame: Record) -> dict[str, object]:
    link = quote(os.fsencode(result_files(Path(), frame)[-1].as_posix()))
    return {"name": frame["name"], "link": link, "regions": len(frame["detections"]), "confidence": _confidence(frame)}
