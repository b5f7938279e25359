"""`camo train` on 50 pairs of a scene that the presets do badly: the demo's decoy through a noisy grey camera."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from camo_bringup.demo.flight import STARTS, fly
from camo_bringup.demo.meadow import DECOY, Meadow
from camo_common.pictures import write_picture
from camo_perception.evaluate import evaluate
from camo_perception.settings import DetectorSettings

from common import camo, table


def photos(folder: Path, meadows: range, count: int) -> Path:
    views = [view for seed in meadows for view in fly(Meadow.grown(seed), STARTS[0])]
    rng = np.random.default_rng(meadows.start)
    for number, view in enumerate(views[:count]):
        grey = view.picture.mean(axis=2) + rng.normal(0, 12, view.material.shape)
        write_picture(folder / "images" / f"{number}.jpg", grey.clip(0, 255).astype(np.uint8))
        write_picture(folder / "masks" / f"{number}.png", np.uint8(255) * (view.material == DECOY))
    return folder


def main(scratch: Path) -> None:
    took, _ = camo("train", photos(scratch / "train", range(10, 14), 50), "--out", scratch / "model")
    test, rows = photos(scratch / "test", range(20, 23), 45), []
    for name, model in (("balanced", "balanced"), ("Fine-tuned", str(scratch / "model"))):
        measures = evaluate(test, scratch / name, DetectorSettings(model=model))
        rows.append([name, *(f"{measures[measure]:.3f}" for measure in ("s", "f", "e"))])
    table(f"On three other meadows, after {took:.0f} s of training", ["Model", "S", "F", "E"], rows)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
