"""`camo demo`: renders the scene, and runs each command on it."""

from pathlib import Path

from brdf_mapping.fixed_camera.segment import segment_stack
from brdf_mapping.map_passes import map_passes
from camo_bringup.demo.flight import STARTS, fly
from camo_bringup.demo.meadow import Meadow
from camo_bringup.demo.recording import pass_messages, write_bag, write_stack
from camo_common.errors import CamoError
from camo_common.files import staged
from camo_common.pictures import visible_files
from camo_perception.detect_files import detect_files
from camo_perception.model_folder import ModelFolder
from camo_perception.prepare import prepare
from camo_perception.settings import DetectorSettings

MARKER = Path("scene/README.txt")
SCENE = "A rendered meadow hides two tarps and a lizard-shaped decoy. A drone flies it under three suns."


def run_demo(out: Path) -> None:
    bags = render_scene(out)
    print("camo detect: ", detect_files(bags, out, DetectorSettings()).summary, flush=True)
    print("camo map:    ", map_passes(bags, out).summary, flush=True)
    print("camo segment:", segment_stack(out / "scene" / "mast", out).summary)
    print(f"Open {out / 'report.html'}, and {out / 'contact_sheet.html'}")


def render_scene(out: Path) -> list[Path]:
    """Writes `out/scene`, and gives the passes' bags."""
    if out.is_dir() and visible_files(out) and not (out / MARKER).is_file():
        raise CamoError(f"{out} holds other files than the demo's: give an empty or a new folder")
    prepare(ModelFolder.open(DetectorSettings().preset))  # with no network, fail before anything is written
    print(SCENE, flush=True)
    names = [f"scene/pass_{number}" for number in range(1, len(STARTS) + 1)]
    with staged(out) as stage:
        meadow = Meadow.grown()
        write_stack(stage / "scene" / "mast", meadow)
        for seed, (name, start) in enumerate(zip(names, STARTS, strict=True)):
            write_bag(stage / name, pass_messages(fly(meadow, start), seed))
        (stage / MARKER).write_text(SCENE + "\n")
    return [out / name for name in names]
