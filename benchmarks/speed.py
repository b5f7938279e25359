"""The presets against the paper's network in eager PyTorch, in one run. Run it on an idle machine."""

from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from camo_common.pictures import read_picture, resized
from camo_perception.detect_files import detect_files
from camo_perception.detector import Detector
from camo_perception.model.build import build_network
from camo_perception.model_folder import PRESETS
from camo_perception.settings import DetectorSettings
from camo_perception.training.recipe import read_recipe

from common import DATA, ROOT, seconds, table

PHOTOS = sorted((DATA / "cod" / "test" / "CAMO" / "Imgs").iterdir())


@torch.inference_mode()
def paper_seconds() -> float:
    """The network alone. Its weights are random, which changes nothing in its time."""
    architecture = read_recipe(ROOT / "config" / "recipes" / "paper.yaml")[0]
    network = build_network(architecture, None).eval()
    pixels = torch.zeros(1, architecture.size, architecture.size, 3, dtype=torch.uint8)
    return seconds(lambda: network(pixels), 21)


def row(preset: str, paper: float) -> list[object]:
    settings, photo = DetectorSettings(preset=preset), read_picture(PHOTOS[0])
    detector = Detector(settings)
    call = seconds(lambda: detector(photo), 41)
    with TemporaryDirectory() as out:
        command = seconds(lambda: detect_files(PHOTOS, Path(out), settings)) / len(PHOTOS)
    large = resized(photo, 4000, 3000)
    cells = [f"{1000 * time:.0f} ms, {paper / time:.1f}x" for time in (call, command)]
    return [preset, *cells, f"{seconds(lambda: detector(large)):.1f} s"]


if __name__ == "__main__":
    paper = paper_seconds()
    columns = ["Preset", "Python call", "`camo detect`, a photo, with files", "12 megapixels, in tiles"]
    table(f"The paper's network takes {1000 * paper:.0f} ms", columns, (row(preset, paper) for preset in PRESETS))
