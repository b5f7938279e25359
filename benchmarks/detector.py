"""The presets' accuracy with default settings. Name presets or model folders to measure only those."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from camo_common.arrays import Array, Bgr
from camo_common.pictures import read_picture, resized, write_picture
from camo_common.regions import find_regions
from camo_perception.detect_files import detect_files
from camo_perception.detector import Detector
from camo_perception.evaluate import evaluate
from camo_perception.model_folder import PRESETS
from camo_perception.pairs import find_pairs
from camo_perception.settings import DetectorSettings
from camo_perception.training.augment import paste_small

from common import DATA, table

TEST = DATA / "cod" / "test"
SETS = ("CAMO", "COD10K", "CHAMELEON")
CROP = 340


def at_size(data: Path, side: int, scratch: Path, every: int = 1) -> Path:
    """A copy in which the longer side has that many pixels, or with 0 as many as it had."""
    folder = scratch / f"{data.name}-{side}"
    for pair in [] if folder.exists() else find_pairs(data)[::every]:
        image, mask = pair.read()
        size = [round(length * (side / max(mask.shape) or 1)) for length in mask.shape[::-1]]
        write_picture(folder / "images" / f"{pair.image.stem}.png", resized(image, *size))
        write_picture(folder / "masks" / f"{pair.image.stem}.png", resized(255 * mask.astype(np.uint8), *size))
    return folder


def accuracy(settings: DetectorSettings, scratch: Path) -> Iterator[str]:
    for name in SETS:
        small, large = (measures(at_size(TEST / name, side, scratch, 6), settings)["s"] for side in (0, 1600))
        yield "{s:.3f} ({0:+.3f}) / {mae:.3f} / {f:.3f} / {e:.3f}".format(
            large - small, **measures(TEST / name, settings)
        )


def measures(data: Path, settings: DetectorSettings) -> dict[str, float]:
    with TemporaryDirectory() as out:
        return evaluate(data, Path(out), settings)


def from_the_air(settings: DetectorSettings, scratch: Path) -> Iterator[str]:
    for data in (TEST / "empty_ground", at_size(TEST / "empty_ground", 900, scratch)):
        yield "{alarms} of {empty_frames}".format(**measures(data, settings))
    for flight in sorted((DATA / "flights").iterdir()):
        with TemporaryDirectory() as out:
            frames = detect_files([flight], Path(out), settings).frames
        yield f"{sum(bool(frame['detections']) for frame in frames)} of {len(frames)}"

    detector = Detector(settings)
    photo, people = walkers()
    mask = detector(photo).mask
    others = sum(not region.values(people).any() for region in find_regions(mask))
    yield f"{sum(found(mask, people))} of 3, and {others} other"
    for crops in (walker_crops(photo, people), pasted_crops()):
        yield f"{np.mean([hit for crop, truth in crops for hit in found(detector(crop).mask, truth)]):.0%}"


def found(mask: Array, truth: Array) -> list[bool]:
    """A thing is found if the mask covers a tenth of it: of its box, for the walkers."""
    return [np.mean(thing.values(mask) > 0) >= 0.1 for thing in find_regions(truth)]


def walkers() -> tuple[Bgr, Array]:
    photo = read_picture(DATA / "aerial" / "walkers.jpg")
    people = np.zeros(photo.shape[:2], np.uint8)
    for x, y, width, height in np.loadtxt(DATA / "aerial" / "walkers.txt")[:, 1:] * np.tile(people.shape[::-1], 2):
        people[round(y - height / 2) : round(y + height / 2), round(x - width / 2) : round(x + width / 2)] = 1
    return photo, people


def walker_crops(photo: Bgr, people: Array) -> Iterator[tuple[Bgr, Array]]:
    rng = np.random.default_rng(0)
    for person in find_regions(people) * 10:
        alone = np.zeros_like(people)
        alone[person.window] = 1
        centre = tuple(np.round(person.centre + rng.uniform(-0.3, 0.3, 2) * CROP) + 0.5)
        yield cv2.getRectSubPix(photo, (CROP, CROP), centre), cv2.getRectSubPix(alone, (CROP, CROP), centre)


def pasted_crops() -> Iterator[tuple[Bgr, Array]]:
    """Test objects, 40 to 150 pixels across and tinted, set into the test's empty ground."""
    rng, grounds = np.random.default_rng(0), find_pairs(TEST / "empty_ground")
    for number, pair in enumerate(find_pairs(TEST / "CAMO")):
        image, mask = pair.read()
        ground = resized(grounds[number % len(grounds)].read()[0], CROP, CROP), np.zeros((CROP, CROP), np.uint8)
        crop, truth = paste_small(ground, image, 255 * mask.astype(np.uint8), rng)
        things = find_regions(truth > 127)
        if len(things) == 1 and 40 <= max(things[0].box[2:]) <= 150:
            yield crop, truth > 127


def main() -> None:
    models = {name: DetectorSettings(model=name) for name in sys.argv[1:] or PRESETS}
    with TemporaryDirectory() as scratch:
        table(
            "S (its change at 1600 px, on every sixth photo) / MAE / F / E",
            ["Preset", *SETS],
            ([name, *accuracy(settings, Path(scratch))] for name, settings in models.items()),
        )
        flights = [flight.name for flight in sorted((DATA / "flights").iterdir())]
        table(
            "Frames with a mask, and small things found",
            ["Preset", "Empty", "Empty, 900 px", *flights, "Walkers", "Crops of walkers", "Pasted objects"],
            ([name, *from_the_air(settings, Path(scratch))] for name, settings in models.items()),
        )


if __name__ == "__main__":
    main()
