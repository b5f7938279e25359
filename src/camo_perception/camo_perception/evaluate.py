"""Measures what `camo detect` writes against true masks."""

import heapq
import json
from pathlib import Path

import cv2
import numpy as np

from camo_common.arrays import Bgr
from camo_common.files import staged
from camo_common.overlay import draw_overlay
from camo_common.pictures import fitted, read_picture, write_picture
from camo_common.progress import progress
from camo_perception.detect_files import detect_files
from camo_perception.metrics import Metrics
from camo_perception.pairs import Pair, find_pairs, read_mask
from camo_perception.settings import DetectorSettings

WORST_CASES = 24
SHEET_COLUMNS = 6
CELL = 300
GREEN = (0, 255, 0)


def evaluate(data: Path, results: Path, settings: DetectorSettings) -> dict[str, float]:
    """Detects in the photos of `data`, scores the files written, and adds metrics.json and worst.jpg to them."""
    pairs = find_pairs(data)
    for pair in progress(pairs, "Checking photos"):
        pair.read()  # names a bad pair before anything is written
    frames = detect_files([pair.image for pair in pairs], results, settings).frames
    names = {frame["source"]: frame["name"] for frame in frames}
    metrics = Metrics()
    cases = []
    for pair in progress(pairs, "Measuring"):
        name = names[str(pair.image.resolve())]
        _, truth = pair.read()
        score = read_picture(results / "scores" / f"{name}.png")[..., 0] / 255
        cases.append((metrics.add(score, read_mask(results / "masks" / f"{name}.png"), truth), name, pair))

    worst = heapq.nsmallest(WORST_CASES, cases, key=lambda case: case[0])
    cells = [_cell(pair, results / "masks" / f"{name}.png", f"S {s:.2f} {name[-24:]}") for s, name, pair in worst]
    cells += [np.zeros_like(cells[0])] * (-len(cells) % SHEET_COLUMNS)
    rows = [np.hstack(cells[start : start + SHEET_COLUMNS]) for start in range(0, len(cells), SHEET_COLUMNS)]
    with staged(results) as stage:
        write_picture(stage / "worst.jpg", np.vstack(rows))
        (stage / "metrics.json").write_text(json.dumps(metrics.results(), indent=1) + "\n")
    return metrics.results()


def _cell(pair: Pair, mask_file: Path, caption: str) -> Bgr:
    """The photo with the truth in green and the detector's mask in magenta."""
    image, truth = pair.read()
    true, found = (fitted(mask.astype(np.uint8), CELL) for mask in (truth, read_mask(mask_file)))
    drawn = draw_overlay(draw_overlay(fitted(image, CELL), true, GREEN), found)
    cell = np.zeros((CELL + 20, CELL, 3), np.uint8)
    cell[20 : 20 + drawn.shape[0], : drawn.shape[1]] = drawn
    return cv2.putText(cell, caption, (4, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255, 255, 255), 1, cv2.LINE_AA)
