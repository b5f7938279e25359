"""Segments one frame. The command and the node both call this."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from camo_common.arrays import Array, Bgr
from camo_common.errors import CamoError
from camo_common.pictures import check_size, resized
from camo_common.regions import Region, find_regions, paint_regions
from camo_perception.model_folder import PRESETS, ModelFolder
from camo_perception.prepare import prepare
from camo_perception.runtime.fastest import Build, Fastest
from camo_perception.second_look import look_again, window_around
from camo_perception.settings import DetectorSettings
from camo_perception.tiles import merge_tiles, plan_tiles

# The network finds objects from about this many pixels across its input.
SMALLEST_IN_INPUT = 20
# A frame up to this many tiles wide is searched whole: tiles would cost five times as much and add little.
UNTILED_UP_TO = 1.45
SURE_SHARE = 0.65  # of the way from the threshold to certainty
CLOSER_WEIGHT = 0.7
SHORTEST_SHARE = 0.6  # of the smallest object: a mask may miss its limbs


@dataclass(frozen=True)
class Detection:
    """One connected region of a mask, in the frame's pixels."""

    box: tuple[int, int, int, int]  # left, top, width, height
    center: tuple[float, float]
    area: int
    confidence: float  # the region's mean probability


@dataclass(frozen=True)
class Segmentation:
    score: Array  # probability x 255, at the frame's size
    mask: Array  # 0 or 255
    detections: list[Detection]  # most confident first
    regions: list[Region]  # theirs


class Detector:
    """`settings` may be replaced between frames, but for its `ModelSettings`. Any thread may call it."""

    def __init__(
        self, settings: DetectorSettings | None = None, *, many_at_once: bool = False, build: Build = "once"
    ) -> None:
        """`many_at_once` gives each core a frame of its own: more frames a second, but each takes longer."""
        self.settings = settings = settings or DetectorSettings()
        self.model = ModelFolder.open(settings.model or settings.preset)
        self._own_level = round(255 * self.model.threshold)
        onnx_file = prepare(self.model, settings.encoder_dir)
        self.identity = onnx_file.stem
        self.backend = Fastest(onnx_file, settings, many_at_once=many_at_once, build=build)

    def __reduce__(self) -> tuple[object, ...]:
        model = self.settings.model if self.settings.model in ("", *PRESETS) else str(self.model.path.absolute())
        encoder_dir = self.settings.encoder_dir and str(Path(self.settings.encoder_dir).expanduser().absolute())
        return _Shipped, (replace(self.settings, model=model, encoder_dir=encoder_dir), self.identity)

    def __call__(self, frame: Bgr) -> Segmentation:
        if not isinstance(frame, np.ndarray) or frame.dtype != np.uint8 or frame.shape[2:] != (3,):
            raise CamoError("a frame is a uint8 array of (rows, columns, BGR), as cv2.imread gives")
        check_size(*frame.shape[1::-1])
        settings = self.settings
        level = max(1, round(255 * settings.threshold)) if settings.threshold else self._own_level
        score = cv2.resize(next(self._score([frame])), frame.shape[1::-1])
        self._refine(frame, score)
        regions = self._sure_regions(score, level)

        tile_side = settings.smallest_object * self.model.architecture.size // SMALLEST_IN_INPUT
        if max(frame.shape) > UNTILED_UP_TO * tile_side:
            regions += self._search_tiles(frame, score, regions, tile_side, level)

        detections = [Detection(r.box, r.centre, r.area, float(r.values(score).mean()) / 255) for r in regions]
        order = sorted(range(len(regions)), key=lambda index: -detections[index].confidence)
        mask = paint_regions(regions, score.shape)
        return Segmentation(score, mask, [detections[i] for i in order], [regions[i] for i in order])

    def _refine(self, frame: Bgr, score: Array) -> None:
        """Averages `score` with a closer look at what it shows. Small things gain most, and false alarms fade."""
        box = cv2.boundingRect((score >= self._own_level // 2).view(np.uint8))
        if 0 < box[2] * box[3] <= self.model.architecture.second_look * score.size:
            window = window_around(box, max(frame.shape) // 3, frame.shape, room=1.5)
            closer = next(look_again(frame, [window], self._score))
            score[window] = cv2.addWeighted(score[window], 1 - CLOSER_WEIGHT, closer, CLOSER_WEIGHT, 0)

    def _search_tiles(self, frame: Bgr, score: Array, known: list[Region], side: int, level: int) -> list[Region]:
        """Objects too small for the whole frame to show, which it adds to `score`.

        Tiles never touch a known object, since each would see only a piece of a large one. A hundred
        tiles are a hundred chances of a false alarm, so each find must also stand a second look.
        """
        windows = plan_tiles(frame.shape, side)
        tiled = merge_tiles(frame.shape, windows, self._score(frame[window] for window in windows))
        taken = paint_regions(known, score.shape)
        shortest = SHORTEST_SHARE * side * SMALLEST_IN_INPUT / self.model.architecture.size
        finds = [
            r for r in self._sure_regions(tiled, level) if max(r.box[2:]) >= shortest and not r.values(taken).any()
        ]
        windows = [window_around(find.box, side, frame.shape, room=3) for find in finds]
        confirmed = []
        for find, (rows, columns), again in zip(finds, windows, look_again(frame, windows, self._score), strict=True):
            if Region(find.left - columns.start, find.top - rows.start, find.inside).values(again).mean() >= level:
                score[find.window][find.inside] = find.values(tiled)
                confirmed.append(find)
        return confirmed

    def _score(self, pictures: Iterable[Bgr]) -> Iterator[Array]:
        size = self.model.architecture.size
        inputs = (cv2.cvtColor(resized(picture, size, size), cv2.COLOR_BGR2RGB) for picture in pictures)
        for probability in self.backend.run(inputs):
            if not cv2.checkRange(probability)[0]:
                raise CamoError(f"the model gave NaN on {self.backend.description}")
            yield cv2.convertScaleAbs(probability, alpha=255)

    def _sure_regions(self, score: Array, level: int) -> list[Region]:
        """An object's scores are near certainty but for its edge. A chance pattern's stay near the threshold."""

        def is_sure(values: Array) -> bool:
            # Less the halo that a low threshold adds, or lowering it would lose objects.
            core = values[values >= min(self._own_level, values.max())]
            return bool(core.mean() >= level + SURE_SHARE * (255 - level))

        return [region for region in find_regions(score >= level) if is_sure(region.values(score))]


@dataclass(frozen=True)
class _Shipped:
    """What a Detector is pickled as. Each of a cluster's workers loads the model once, and its scheduler never."""

    settings: DetectorSettings
    identity: str  # so that a model that was trained anew is loaded anew

    def __call__(self, frame: Bgr) -> Segmentation:
        with _loading:
            detector = _loaded(self)
        return detector(frame)


_loading = threading.Lock()


@lru_cache(1)
def _loaded(shipped: _Shipped) -> Detector:
    return Detector(shipped.settings, many_at_once=True)
