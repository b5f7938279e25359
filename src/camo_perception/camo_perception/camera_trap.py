"""Saves the frame and mask of each confirmed detection, within a disk budget."""

import json
import re
import time
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

import numpy as np

from camo_common.arrays import Bgr
from camo_common.errors import CamoError, in_one_line
from camo_common.files import write_atomically
from camo_common.pictures import encode_picture
from camo_perception.detector import Segmentation
from camo_perception.settings import TrapSettings
from camo_perception.tracker import FORGET_AFTER_FRAMES, Sighting


class CameraTrap:
    """It deletes only its own camera's catches, oldest first. They are numbered, since the clock may be wrong."""

    def __init__(self, folder: Path, camera: str) -> None:
        self.saved = self.deleted = 0
        self._folder, self._camera = folder, camera
        self._frames, self._problem = 0, ""
        self._objects: dict[int, tuple[float, int]] = {}  # when each was last saved, and its last frame
        self._sizes: dict[int, dict[Path, int]] = defaultdict(dict)  # by catch and file
        folder.mkdir(parents=True, exist_ok=True)
        own = re.compile(rf"{re.escape(camera)}_(\d{{6,}})_\d{{8}}T\d{{6}}Z(\.jpg|_mask\.png|\.json)")
        for file in folder.iterdir():
            if named := own.fullmatch(file.name):
                self._sizes[int(named[1])][file] = file.stat().st_size
        self._number = max(self._sizes, default=0)

    def watch(
        self, picture: Bgr, stamp_ns: int, found: Segmentation, sightings: list[Sighting], settings: TrapSettings
    ) -> str:
        """Saves a frame in which an object is newly confirmed, or is due again. Gives why the last one failed."""
        self._frames += 1
        now = time.monotonic()
        confirmed = [sighting.object_id for sighting in sightings if sighting.confirmed]
        saved_at = {key: self._objects[key][0] if key in self._objects else -np.inf for key in confirmed}
        if any(now - moment >= settings.trap_interval for moment in saved_at.values()):
            try:
                self._save(picture, stamp_ns, found, sightings, settings.trap_budget_mb)
                self._problem = ""
            except (CamoError, OSError) as error:
                self._problem = in_one_line(error)
            saved_at = dict.fromkeys(confirmed, now)
        remembered = {key: seen for key, seen in self._objects.items() if self._frames - seen[1] <= FORGET_AFTER_FRAMES}
        self._objects = remembered | {key: (moment, self._frames) for key, moment in saved_at.items()}
        return self._problem

    def _save(self, picture: Bgr, stamp_ns: int, found: Segmentation, sightings: list[Sighting], budget: float) -> None:
        detections = [asdict(one) | asdict(seen) for one, seen in zip(found.detections, sightings, strict=True)]
        contents = {
            ".jpg": encode_picture(picture, ".jpg", quality=95),
            "_mask.png": encode_picture(found.mask, ".png"),
            ".json": json.dumps({"stamp_ns": stamp_ns, "detections": detections}).encode(),
        }
        size = sum(map(len, contents.values()))
        if size > budget * 1e6:
            raise CamoError(f"one frame takes {size / 1e6:.1f} MB: raise trap_budget_mb")
        self._make_room(budget * 1e6 - size)
        self._number += 1
        moment = re.sub("[-:]", "", np.datetime_as_string(np.datetime64(stamp_ns, "ns"), "s", "UTC"))
        self._folder.mkdir(parents=True, exist_ok=True)  # people empty it by moving it away
        for ending, content in contents.items():
            file = self._folder / f"{self._camera}_{self._number:06}_{moment}{ending}"
            write_atomically(file, content)
            self._sizes[self._number][file] = len(content)
        self.saved += 1

    def _make_room(self, allowed: float) -> None:
        used = sum(sum(files.values()) for files in self._sizes.values())
        for number in sorted(self._sizes):
            if used <= allowed:
                break
            for file, size in self._sizes.pop(number).items():
                file.unlink(missing_ok=True)
                used -= size
            self.deleted += 1
