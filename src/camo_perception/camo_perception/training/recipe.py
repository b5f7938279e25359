"""How a network is trained, and the YAML file that says so."""

import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from camo_common.errors import CamoError
from camo_common.settings import Settings, setting
from camo_perception.architecture import Architecture


@dataclass(frozen=True)
class Recipe(Settings):
    """The defaults fine-tune a preset on some tens of photos."""

    views_per_photo: int = setting(8, "Augmented views of each photo, the first plain", bounds=(1, 1000))
    pasted_share: float = setting(0.1, "Further views of small objects set into empty ground", bounds=(0, 2))
    empty_share: float = setting(0.15, "Further views of bare background, blank, blur and noise", bounds=(0, 2))
    epochs: int = setting(3, "Passes over all the views", bounds=(1, 1000))
    batch: int = setting(8, "Views a step", bounds=(2, 512))
    learning_rate: float = setting(5e-4, "The peak of AdamW's one-cycle schedule", bounds=(1e-7, 0.1))
    backbone_rate: float = setting(0.3, "The backbone's learning rate, as a share of that", bounds=(0, 10))
    weight_decay: float = setting(0.02, "AdamW's weight decay", bounds=(0, 1))
    loss: str = setting("ppf", "The paper's loss, or plain cross entropy", choices=("ppf", "bce"))
    validation_share: float = setting(0.15, "Photos held out to choose the threshold", bounds=(0.01, 0.5))
    seed: int = setting(0, "Seeds the first weights, the views and their order", bounds=(0, 2**31))


class _Loader(yaml.SafeLoader):
    """Reads 1e-4 as the number that everyone means. YAML 1.1 would take it for text."""


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[\d.]*\d[eE][-+]?\d+$"), list("0123456789."))


def read_recipe(file: Path) -> tuple[Architecture | None, Recipe]:
    """A file with an `architecture` section trains a new network; one without fine-tunes a model."""
    try:
        sections = yaml.load(file.read_bytes(), _Loader)
        if not isinstance(sections, dict) or not all(
            name in ("architecture", "training") and isinstance(values, dict) for name, values in sections.items()
        ):
            raise CamoError("a recipe has the sections `architecture:` and `training:`, each with settings below it")
        architecture = Architecture.from_dict(sections["architecture"]) if "architecture" in sections else None
        return architecture, Recipe.from_dict(sections.get("training", {}))
    except (CamoError, yaml.YAMLError) as error:
        raise CamoError(f"{file}: {' '.join(str(error).split())}") from error
