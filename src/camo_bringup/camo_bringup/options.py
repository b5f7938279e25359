"""Command-line options from settings."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from typing import Any, TypeVar

from camo_common.settings import Settings

AnySettings = TypeVar("AnySettings", bound=Settings)


def add_options(parser: ArgumentParser, settings: type[Settings], title: str = "settings") -> None:
    group = parser.add_argument_group(title)
    for declared in fields(settings):
        default, choices = declared.default, declared.metadata["choices"]
        how: dict[str, Any] = {"action": "append"} if isinstance(default, tuple) else {"type": type(default)}
        if isinstance(default, bool):
            how = {"action": "store_true", "default": None}
        elif choices:
            how["choices"] = choices
        else:
            how["metavar"] = "N" if isinstance(default, (int, float)) else "TEXT"
        description = declared.metadata["description"] + (f" (default: {default})" if default else "")
        group.add_argument(f"--{declared.name.replace('_', '-')}", help=description, **how)


def given_settings(arguments: Namespace, settings: type[AnySettings]) -> AnySettings:
    values = {declared.name: getattr(arguments, declared.name) for declared in fields(settings)}
    return settings.from_dict({name: value for name, value in values.items() if value is not None})
