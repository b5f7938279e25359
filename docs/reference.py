"""Writes reference.md and the nodes' parameter files from the code's own declarations: `make reference`."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path

from brdf_mapping.settings import MapperNodeSettings
from camo_bringup.cli import build_parser
from camo_common.settings import Settings
from camo_perception.settings import DetectorNodeSettings

ROOT = Path(__file__).resolve().parents[1]
NODES = {"camo_detector": DetectorNodeSettings, "brdf_mapper": MapperNodeSettings}
HEAD = """# Commands and parameters

`make reference` writes this page from the code. [The nodes](ros.md) has the topics and the launch arguments. A command
that fails prints one line with the cause and the mend, and exits with a status other than 0."""


def commands() -> Iterator[str]:
    (subparsers,) = (one for one in build_parser()._actions if isinstance(one, argparse._SubParsersAction))
    for name, parser in subparsers.choices.items():
        yield f"\n## camo {name}\n\n{parser.description}.\n\n| Argument | Meaning |\n|---|---|"
        for action in sorted(parser._actions[1:], key=lambda one: bool(one.option_strings)):
            value = "" if action.nargs == 0 else action.metavar or "\\|".join(action.choices)
            usage = " ".join(filter(None, [*action.option_strings, value])) + "…" * (action.nargs == "+")
            yield f"| `{usage}` | {action.help} |"


def parameters(node: str, settings: type[Settings]) -> Iterator[str]:
    yield f"\n## Parameters of {node}\n\n| Name | Default | Allowed | Meaning |\n|---|---|---|---|"
    for one in fields(settings):
        bounds, choices = one.metadata["bounds"], one.metadata["choices"]
        allowed = "{} to {}".format(*bounds) if bounds else ", ".join(choices or ())
        yield f"| `{one.name}` | `{json.dumps(one.default)}` | {allowed} | {one.metadata['description']} |"


def parameter_file(node: str, settings: type[Settings]) -> Iterator[str]:
    yield f"# Every parameter of {node}, at its default. Copy what you change into a file for params_file."
    yield f"/**/{node}:\n  ros__parameters:"
    for one in fields(settings):
        yield f"    # {one.metadata['description']}\n    {one.name}: {json.dumps(one.default)}"


def files() -> dict[Path, str]:
    page = [HEAD, *commands(), *(line for node, settings in NODES.items() for line in parameters(node, settings))]
    lines = {ROOT / "docs" / "reference.md": page}
    lines |= {ROOT / "config" / f"{node}.yaml": list(parameter_file(node, own)) for node, own in NODES.items()}
    return {path: "\n".join(text) + "\n" for path, text in lines.items()}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
