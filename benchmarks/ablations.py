"""The four ablations of Huang et al. (Sensors 21(16):5455, 2021), over the frozen encoder.

Takes a folder to work in, and goes on from what is there.
"""

import sys
from dataclasses import replace
from pathlib import Path

from camo_perception.architecture import Architecture
from camo_perception.evaluate import evaluate
from camo_perception.settings import DetectorSettings
from camo_perception.training.recipe import Recipe
from camo_perception.training.train import train

from common import DATA, table

WHOLE = Architecture(size=224, width=16, edges=False)
RECIPE = Recipe(views_per_photo=1, pasted_share=0, empty_share=0, epochs=4, learning_rate=2e-3, validation_share=0.1)
# With the S-measure that the paper's tables 3 and 4 give each on COD10K.
VARIANTS = {
    "Whole": (WHOLE, RECIPE, 0.766),
    "No ADC": (replace(WHOLE, adc=False), RECIPE, 0.747),
    "1x1 for RF": (replace(WHOLE, receptive_fields=False), RECIPE, 0.446),
    "Plain decoder for FPD": (replace(WHOLE, feedback=False), RECIPE, 0.649),
    "BCE for PPF": (WHOLE, replace(RECIPE, loss="bce"), 0.749),
}


def row(name: str, work: Path) -> list[object]:
    architecture, recipe, published = VARIANTS[name]
    model = work / name
    if not model.exists():
        train([DATA / "cod" / "train"], model, architecture, recipe, work=work / "views")
    measures = evaluate(DATA / "cod" / "test" / "COD10K", work / f"{name} results", DetectorSettings(model=str(model)))
    return [name, *(f"{measures[measure]:.3f}" for measure in ("s", "mae", "f", "e")), published]


if __name__ == "__main__":
    rows = (row(name, Path(sys.argv[1] if sys.argv[1:] else "out/ablations")) for name in VARIANTS)
    table("Ablations, on COD10K", ["Network", "S", "MAE", "F", "E", "The paper's S"], rows)
