"""What each command does. Its docstring is its help. Imports are late, so that `camo --help` is quick."""

import logging
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from brdf_mapping.settings import InputSettings, PlanSettings, SegmentSettings
from camo_bringup.options import given_settings
from camo_common.errors import CamoError
from camo_common.settings import ClusterSettings
from camo_perception.model_folder import ModelFolder
from camo_perception.settings import DetectorSettings, ModelChoice, ModelSettings

ROS = "source a ROS 2 workspace that has camo_msgs, or run `make install` in camo's checkout"
log = logging.getLogger(__name__)


def demo(arguments: Namespace) -> None:
    """Render a scene, and find what hides in it"""
    if arguments.ros:
        with _needing(ROS):
            from camo_bringup.ros.demo import run_demo_on_nodes
        run_demo_on_nodes(arguments.out)
    else:
        from camo_bringup.demo.run import run_demo

        run_demo(arguments.out)


def detect(arguments: Namespace) -> None:
    """Segment camouflaged objects in photos, videos and bags"""
    from camo_perception.detect_files import detect_files

    settings, cluster = given_settings(arguments, DetectorSettings), given_settings(arguments, ClusterSettings)
    outcome = detect_files(arguments.inputs, arguments.out, settings, cluster.scheduler)
    print(f"{outcome.summary} Open {arguments.out / 'contact_sheet.html'}")
    if skipped := outcome.skipped_frames:
        log.warning("%d frames cannot be read; the first is %s", len(skipped), skipped[0])
    if failures := list(outcome.failures.values()):
        raise CamoError(failures[0] + (f" (detections.json lists {len(failures) - 1} more)" if failures[1:] else ""))


def map_survey(arguments: Namespace) -> None:
    """Map the reflectance of ground that was flown in sunshine, once or more"""
    settings = given_settings(arguments, InputSettings)
    from brdf_mapping.map_passes import map_passes

    spotter = None
    if settings.appearance:
        from camo_bringup.spotter import DetectorSpotter
        from camo_perception.detector import Detector

        choice = vars(given_settings(arguments, ModelChoice))
        spotter = DetectorSpotter(Detector(DetectorSettings(**choice, threads=settings.threads), many_at_once=True))
    result = map_passes(arguments.passes, arguments.out, settings, spotter)
    print(f"{result.summary} Open {arguments.out / 'report.html'}")


def segment(arguments: Namespace) -> None:
    """Segment a fixed camera's photos under a moving light"""
    settings = given_settings(arguments, SegmentSettings)
    from brdf_mapping.fixed_camera.segment import segment_stack

    print(f"{segment_stack(arguments.stack, arguments.out, settings).summary} Results are in {arguments.out}")


def plan(arguments: Namespace) -> None:
    """Give the times to fly that add the most spread of sun angles"""
    settings = given_settings(arguments, PlanSettings)
    from brdf_mapping.outputs.plan_page import write_plan
    from brdf_mapping.plan import plan_for

    planned = plan_for(" ".join(arguments.where), settings)
    page = write_plan(arguments.out, planned)
    print(*planned.lines, f"The sun's path is in {page}", sep="\n")


def play(arguments: Namespace) -> None:
    """Replay bags onto their ROS 2 topics"""
    with _needing(ROS):
        from camo_bringup.ros.play import play_bags
    options = {name: getattr(arguments, name) for name in ("loop", "clock", "subscribers")}
    play_bags(arguments.bags, arguments.rate, arguments.remap, **options)


def doctor(arguments: Namespace) -> None:
    """Check the install, model, back end, clock, disk and live topics, and say how to mend each fault"""
    from camo_bringup.doctor.examine import examine

    if faults := examine(given_settings(arguments, ModelSettings), arguments.survey_dir.expanduser()):
        raise CamoError(f"{faults} fault{'s' * (faults > 1)} to mend")


def prepare(arguments: Namespace) -> None:
    """Fetch a model's encoder and build its engine, so that no network is needed later"""
    from camo_perception.detector import Detector

    settings = given_settings(arguments, ModelSettings)
    detector = Detector(DetectorSettings(**vars(settings)), build="again")
    print(f"{settings.model or settings.preset} is ready, on {detector.backend.description}")


def train(arguments: Namespace) -> None:
    """Fine-tune a model on your photos and masks, or train a new one"""
    from camo_perception.training.recipe import Recipe, read_recipe

    architecture, recipe = read_recipe(arguments.recipe) if arguments.recipe else (None, Recipe())
    if architecture and arguments.model:
        raise CamoError(f"{arguments.recipe} describes a new network: remove its architecture, or leave out --model")
    start = architecture or ModelFolder.open(arguments.model or arguments.preset)
    with _needing("install camo with its `train` extra"):
        from camo_perception.training.train import train as train_model

    measures = train_model(arguments.data, arguments.out, start, recipe, arguments.encoder_dir, arguments.work)
    for moment, values in measures.items():
        print(f"Held-out photos, {moment}: {_in_words(values)}")
    print(f"Use it with `camo detect --model {arguments.out}`")


def evaluate(arguments: Namespace) -> None:
    """Measure a model against true masks"""
    from camo_perception.evaluate import evaluate as measure

    print(_in_words(measure(arguments.data, arguments.out, given_settings(arguments, DetectorSettings))))
    print(f"The worst cases are in {arguments.out / 'worst.jpg'}")


def _in_words(measures: dict[str, float]) -> str:
    wordings = {
        "frames": "S {s:.3f}, MAE {mae:.3f}, F {f:.3f} and E {e:.3f} on {frames} frames with an object",
        "empty_frames": "alarms on {alarms} of {empty_frames} empty frames ({alarm_share:.1%})",
    }
    return "; ".join(wording.format(**measures) for key, wording in wordings.items() if key in measures)


@contextmanager
def _needing(mend: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise CamoError(f"this command needs {error.name}: {mend}") from error
