"""The rules of the tree, and the files that repeat what the code declares."""

import ast
from dataclasses import asdict

import pytest
import yaml

from brdf_mapping.settings import MapperNodeSettings
from camo_perception.model_folder import PRESETS, ModelFolder
from camo_perception.settings import DetectorNodeSettings
from camo_perception.training.recipe import read_recipe

from helpers import ROOT

LEVELS = {"camo_common": 0, "camo_perception": 1, "brdf_mapping": 1, "camo_bringup": 2}


@pytest.mark.parametrize("package", LEVELS)
def test_imports_point_one_way(package):
    for file in (ROOT / "src" / package / package).rglob("*.py"):
        folders = file.relative_to(ROOT).parts
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                name = (getattr(node, "module", None) or node.names[0].name).partition(".")[0]
                assert name == package or LEVELS.get(name, -1) < LEVELS[package], file
                assert "ros" in folders or not (name == "rclpy" or name.endswith("_msgs")), file
                assert name != "torch" or {"model", "training"} & set(folders), file


@pytest.mark.parametrize(
    ("node", "settings"), [("camo_detector", DetectorNodeSettings), ("brdf_mapper", MapperNodeSettings)]
)
def test_parameter_files_list_every_default(node, settings):
    listed = yaml.safe_load((ROOT / "config" / f"{node}.yaml").read_text())[f"/**/{node}"]["ros__parameters"]
    assert listed == asdict(settings())


@pytest.mark.parametrize("preset", PRESETS)
def test_presets_are_small_and_match_their_recipes(preset):
    model = ModelFolder.open(preset)
    assert sum(file.stat().st_size for file in model.path.iterdir()) <= 8_000_000
    assert read_recipe(ROOT / "config" / "recipes" / f"{preset}.yaml")[0] == model.architecture
