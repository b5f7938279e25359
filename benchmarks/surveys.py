"""`camo map` on the rendered surveys, against their truth, and on the real flights."""

import csv
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio
from scipy.spatial.transform import Rotation

from brdf_mapping.site import Site

from common import DATA, camo, table

SCORER = DATA.parent / "tools" / "score_survey.py"  # comes with the data
OTHERS = ("`--appearance` finds", "The paper's method finds")


def cameras(file: Path, columns: list[str]) -> dict[tuple[str, str], list[float]]:
    with file.open() as lines:
        return {(row["pass"], row["frame"]): [float(row[name]) for name in columns] for row in csv.DictReader(lines)}


def camera_error(out: Path, truth: Path) -> float:
    """The median, in metres, after one similarity fit."""
    mapped = cameras(out / "cameras.csv", ["latitude", "longitude", "height"])
    known = cameras(truth / "cameras.csv", ["east", "north", "up"])
    found, true = np.array(list(mapped.values())), np.array([known[frame] for frame in mapped])
    found[:, :2] = Site(tuple(found[0, :2])).to_metres(found[:, :2])
    return fit_error(found, true)


def fit_error(found: np.ndarray, true: np.ndarray) -> float:
    found, true = found - found.mean(axis=0), true - true.mean(axis=0)
    turned = Rotation.align_vectors(true, found)[0].apply(found)
    return float(np.median(np.linalg.norm(turned * (turned * true).sum() / (turned**2).sum() - true, axis=1)))


def survey_row(survey: Path, out: Path) -> list[object]:
    def scored() -> list[object]:
        score = json.loads(subprocess.check_output([sys.executable, SCORER, out / "mask.tif", survey / "truth"]))
        return [f"{score['found']} of {score['objects']}", score["false_regions"], f"{score['iou']:.2f}"]

    took, memory = camo("map", *sorted(survey.glob("pass_*")), "--out", out)
    row = [survey.name, *scored(), f"{camera_error(out, survey / 'truth'):.3f}", f"{took:.0f}", f"{memory:.0f}"]
    for options in (["--appearance"], ["--method", "paper"]):
        camo("map", out, *options, "--out", out)
        row.append("{}, with {} false".format(*scored()))
    return row


def flight_row(flight: Path, out: Path) -> list[object]:
    took, memory = camo("map", flight, "--out", out)
    with rasterio.open(out / "mask.tif") as mask, rasterio.open(out / "orthophoto.tif") as photo:
        judged = np.count_nonzero(mask.read_masks(1)) / np.count_nonzero(photo.read(4))
    registered = f"{len(cameras(out / 'cameras.csv', []))} of {len(list(out.glob('survey/pass_*/*.json')))}"
    findings = len(json.loads((out / "findings.geojson").read_text())["features"])
    return [flight.name, registered, f"{judged:.0%}", findings, f"{took:.0f}", f"{memory:.0f}"]


def main() -> None:
    with TemporaryDirectory() as scratch:
        table(
            "Rendered surveys",
            ["Survey", "Found", "False regions", "IoU", "Camera error (m)", "s", "MB", *OTHERS],
            (survey_row(survey, Path(scratch, survey.name)) for survey in sorted((DATA / "surveys").iterdir())),
        )
        table(
            "Real single flights",
            ["Flight", "Frames registered", "Ground judged", "Findings", "s", "MB"],
            (flight_row(flight, Path(scratch, flight.name)) for flight in sorted((DATA / "flights").iterdir())),
        )


if __name__ == "__main__":
    main()
