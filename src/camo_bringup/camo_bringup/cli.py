"""The `camo` command: its arguments, and how it fails."""

import argparse
import logging
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from brdf_mapping.settings import InputSettings, MapperNodeSettings, PlanSettings, SegmentSettings
from camo_bringup import commands
from camo_bringup.options import add_options
from camo_common.errors import failing_in_one_line
from camo_common.settings import ClusterSettings, Settings
from camo_perception.model_folder import PRESETS
from camo_perception.settings import DetectorSettings, ModelChoice, ModelSettings


class _Parser(argparse.ArgumentParser):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # -05:00 and -33.9,151.2 are values, not options

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see `{self.prog} --help`\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser("camo", description="Finds camouflaged objects, by their appearance and by their reflectance.")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(
        name: str, run: Callable[[argparse.Namespace], None], settings: type[Settings] | None = None, out: str = ""
    ) -> Callable[..., object]:
        sub = subparsers.add_parser(name, help=run.__doc__, description=run.__doc__)
        sub.set_defaults(run=run)
        if out:
            sub.add_argument("--out", type=Path, default=out, metavar="DIR", help=f"Where to write (default: {out})")
        if settings:
            add_options(sub, settings)
        return sub.add_argument

    add = command("demo", commands.demo, out="out/demo")
    add("--ros", action="store_true", help="Send the scene through both ROS 2 nodes")

    add = command("detect", commands.detect, DetectorSettings, "out/detect")
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="A photo, video or bag, or a folder of them")
    add_options(subparsers.choices["detect"], ClusterSettings, "on several computers")

    add = command("map", commands.map_survey, InputSettings, "out/map")
    add("passes", nargs="+", type=Path, metavar="PASS", help="A bag, a folder of photos, or the node's survey")
    add_options(subparsers.choices["map"], ModelChoice, "the frame detector, for --appearance")

    add = command("segment", commands.segment, SegmentSettings, "out/segment")
    add("stack", type=Path, metavar="STACK", help="A folder of photos, each under another light")

    add = command("plan", commands.plan, PlanSettings, "out/plan")
    add("where", nargs="+", metavar="WHERE", help="LATITUDE,LONGITUDE, or a survey or a map to add passes to")

    add = command("play", commands.play)
    add("bags", nargs="+", type=Path, metavar="BAG", help="A ROS 1 or ROS 2 bag; several play one after another")
    add("--rate", type=float, default=1.0, metavar="N", help="Times the recorded speed (default: 1)")
    add("--loop", action="store_true", help="Start again at the end, until Ctrl-C")
    add("--clock", action="store_true", help="Publish /clock, for nodes with use_sim_time")
    add("--remap", nargs="+", action="extend", default=[], metavar="FROM:=TO", help="Publish a topic as another")
    add("--subscribers", type=int, default=0, metavar="N", help="Start only once a topic has that many subscribers")

    add = command("doctor", commands.doctor, ModelSettings)
    add("--survey-dir", type=Path, default=MapperNodeSettings.survey_dir, metavar="DIR", help="The mapper's survey_dir")

    command("prepare", commands.prepare, ModelSettings)

    add = command("train", commands.train, out="out/model")
    add("data", nargs="+", type=Path, metavar="DATA", help="A folder with images/ and masks/, or a folder of those")
    add("--preset", choices=PRESETS, default="balanced", help="The shipped model to fine-tune (default: balanced)")
    add("--model", default="", metavar="DIR", help="A folder that `camo train` wrote, to fine-tune instead")
    add("--recipe", type=Path, metavar="FILE", help="YAML with training settings, and perhaps a new architecture")
    add("--encoder-dir", default="", metavar="DIR", help="A folder with the encoder's model.safetensors")
    add("--work", type=Path, metavar="DIR", help="Keep encoded views and checkpoints here, for further runs")

    add = command("eval", commands.evaluate, DetectorSettings, "out/eval")
    add("data", type=Path, metavar="DATA", help="A folder with images/ and masks/, or a folder of those")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = build_parser()
    arguments = parser.parse_args((sys.argv[1:] if argv is None else argv) or ["--help"])
    handler = logging.StreamHandler()
    for package in ("camo_common", "camo_perception", "brdf_mapping", "camo_bringup"):
        logging.getLogger(package).setLevel(logging.INFO)
        logging.getLogger(package).addHandler(handler)
    with failing_in_one_line("camo: "):
        arguments.run(arguments)
