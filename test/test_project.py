"""The rules of the tree, and the files that repeat what the code declares."""

import ast
import re
import runpy
import shlex
import shutil
import subprocess
from dataclasses import asdict
from xml.etree import ElementTree

import pytest
import yaml

from brdf_mapping.settings import MapperNodeSettings
from camo_bringup.cli import build_parser
from camo_perception.model_folder import PRESETS, ModelFolder
from camo_perception.settings import DetectorNodeSettings
from camo_perception.training.recipe import read_recipe

from helpers import ROOT

LEVELS = {"camo_common": 0, "camo_perception": 1, "brdf_mapping": 1, "camo_bringup": 2}
# The other libraries have no key, and come from pip.
ROSDEP_KEYS = {
    **{name: f"python3-{name}" for name in ("jinja2", "lz4", "numpy", "pyproj", "rasterio", "scipy", "sklearn")},
    **{name: f"python3-{name}" for name in ("tqdm", "yaml", "zstandard")},
    "cv2": "python3-opencv",
    "PIL": "python3-pil",
    "huggingface_hub": "python3-huggingface-hub-pip",
    "rosbags": "python3-rosbags-pip",
}


def imports(package):
    """Each file, with each top-level name that it imports."""
    for file in (ROOT / "src" / package / package).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                yield file, (getattr(node, "module", None) or node.names[0].name).partition(".")[0]


def is_of_ros(name):
    return name.startswith(("rcl", "launch", "ament_")) or name.endswith(("_msgs", "_srvs"))


@pytest.mark.parametrize("package", LEVELS)
def test_imports_point_one_way(package):
    for file, name in imports(package):
        folders = file.relative_to(ROOT).parts
        assert name == package or LEVELS.get(name, -1) < LEVELS[package], file
        assert "ros" in folders or not is_of_ros(name), file
        assert name != "torch" or {"model", "training"} & set(folders), file


@pytest.mark.parametrize("package", LEVELS)
def test_package_xml_declares_what_is_imported(package):
    declared = {one.text for one in ElementTree.parse(ROOT / "src" / package / "package.xml").iter("exec_depend")}
    imported = {name for _, name in imports(package)} - {package, "vision_msgs"}  # that one is optional
    needed = {ROSDEP_KEYS.get(name, name) for name in imported if name in LEVELS | ROSDEP_KEYS or is_of_ros(name)}
    assert declared - {"ros2launch"} == needed


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_the_boot_unit_is_valid():
    done = subprocess.run(
        ["systemd-analyze", "verify", ROOT / "config" / "camo.service"], capture_output=True, text=True
    )
    assert done.returncode == 0
    assert "camo.service" not in done.stderr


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


def test_the_reference_is_what_the_code_declares():
    for path, text in runpy.run_path(str(ROOT / "docs" / "reference.py"))["files"]().items():
        assert path.read_text(encoding="utf-8") == text, "run `make reference`"


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_the_manuals_commands_parse_and_its_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for command in re.findall(
        r"^(?:\.venv/bin/)?camo (.*)", "".join(re.findall("(?s)```sh(.*?)```", text)), re.MULTILINE
    ):
        build_parser().parse_args(shlex.split(command, comments=True))
    for target, anchor in re.findall(r"\]\(([^)#:]+)#?([^):]*)\)", text):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall("^#+ (.*)", (page.parent / target).read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
