"""`camo map` against the truth of the rendered surveys, and of real flights with planted objects."""

import csv
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio
from scipy.spatial.transform import Rotation

from brdf_mapping.map_passes import map_passes
from brdf_mapping.settings import InputSettings
from brdf_mapping.site import Site

from common import DATA, camo, table

TOOLS = DATA.parent / "tools"  # they come with the data
OTHERS = ("`--appearance` finds", "The paper's method finds")
AUDITED = 300
EXIF_TIME = re.compile(rb"(?<=\d{4}:\d\d:\d\d )\d\d(?=:\d\d:\d\d)")  # its hour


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


def tool(name: str, *arguments: object) -> dict:
    return json.loads(subprocess.check_output([sys.executable, TOOLS / name, *map(str, arguments)]) or "{}")


def audited(out: Path) -> str:
    """The share of the planted that is found."""
    summary = map_passes([out], out.with_name(f"{out.name}-audit"), InputSettings(audit=AUDITED)).summary
    return found[1] if (found := re.search(r"(\d+%) were found", summary)) else ""


def survey_row(name: str, passes: list[Path], truth: Path, out: Path) -> list[object]:
    took, memory = camo("map", *passes, "--out", out)
    score = tool("score_survey.py", out / "mask.tif", truth)
    found = [f"{score['found']} of {score['objects']}", score["called_clear"], score["false_regions"]]
    shares = [f"{score['judged']:.0%}", audited(out), f"{score['iou']:.2f}"]
    return [name, *found, *shares, f"{camera_error(out, truth):.3f}", f"{took:.0f}", f"{memory:.0f}"]


def survey_rows(scratch: Path) -> Iterator[list[object]]:
    for survey in [*sorted(DATA.glob("surveys/*/")), *sorted(DATA.glob("hard_surveys/*/"))]:
        yield survey_row(survey.name, sorted(survey.glob("pass_*")), survey / "truth", scratch / survey.name)
    survey, late = DATA / "surveys" / "three_passes", scratch / "late"
    for photo in survey.glob("pass_*/*"):
        (copy := late / photo.relative_to(survey)).parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(EXIF_TIME.sub(lambda hour: b"%02d" % (int(hour[0]) + 3), photo.read_bytes()))
    yield survey_row("three_passes, 3 h late", sorted(late.iterdir()), survey / "truth", scratch / "late-map")
    survey = DATA / "surveys" / "scrub"
    yield survey_row("scrub, its first pass", [survey / "pass_1"], survey / "truth", scratch / "first")


def other_methods_row(survey: Path, out: Path) -> list[object]:
    row: list[object] = [survey.name]
    for options in (["--appearance"], ["--method", "paper"]):
        camo("map", out, *options, "--out", out)
        score = tool("score_survey.py", out / "mask.tif", survey / "truth")
        row.append("{found} of {objects}, with {false_regions} false".format(**score))
    return row


def flight_row(plan: Path, scratch: Path) -> list[object]:
    photos, out = scratch / f"{plan.stem}-photos", scratch / plan.stem
    tool("planted.py", "make", plan, DATA / "flights" / plan.stem, photos)
    took, memory = camo("map", photos, "--out", out)
    score = tool("planted.py", "score", plan, out)
    with rasterio.open(out / "mask.tif") as mask, rasterio.open(out / "orthophoto.tif") as photo:
        clear = np.count_nonzero(mask.read(1) == 0) / np.count_nonzero(photo.read(4))
    errors = [one["properties"]["error_m"] for one in json.loads((out / "findings.geojson").read_text())["features"]]
    found = [f"{score['found']} of {score['objects']}", max(filter(None, score["ranks"])), score["called_clear"]]
    rest = [score["others"], f"{clear:.0%}", audited(out), f"{np.median(errors):.1f}", f"{took:.0f}", f"{memory:.0f}"]
    return [plan.stem, *found, *rest]


def main() -> None:
    with TemporaryDirectory() as folder:
        scratch, costs = Path(folder), ["s", "MB"]
        table(
            "Rendered surveys",
            ["Survey", "Found", "Called clear", "False", "Judged", "Audit", "IoU", "Camera error (m)", *costs],
            survey_rows(scratch),
        )
        table(
            "Real flights with planted objects",
            ["Flight", "Found", "Last rank", "Called clear", "Others", "Clear", "Audit", "`error_m`", *costs],
            (flight_row(plan, scratch) for plan in sorted(DATA.glob("planted/*.json"))),
        )
        table(
            "Other methods",
            ["Survey", *OTHERS],
            (other_methods_row(survey, scratch / survey.name) for survey in sorted(DATA.glob("surveys/*/"))),
        )


if __name__ == "__main__":
    main()
