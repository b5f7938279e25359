"""Settings declared once, with bounds and a description, for commands, nodes and files alike."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from camo_common.errors import CamoError

T = TypeVar("T")


def setting(
    default: T,
    description: str,
    *,
    bounds: tuple[float, float] | None = None,
    choices: tuple[str, ...] | None = None,
) -> T:
    return field(default=default, metadata={"description": description, "bounds": bounds, "choices": choices})


@dataclass(frozen=True)
class Settings:
    """A frozen dataclass of `setting` fields. One that exists holds only valid values."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            name, value = declared.name, getattr(self, declared.name)
            bounds, choices = declared.metadata["bounds"], declared.metadata["choices"]
            if not _has_type_of(value, declared.default):
                raise CamoError(f"{name} is {value!r}: give a value like {declared.default!r}")
            if bounds and not bounds[0] <= value <= bounds[1]:
                raise CamoError(f"{name} is {value}: give a value from {bounds[0]} to {bounds[1]}")
            if choices and value not in choices:
                raise CamoError(f"{name} is {value!r}: give one of {', '.join(choices)}")

    @classmethod
    def from_dict(cls: type[T], values: dict[str, Any]) -> T:
        known = [declared.name for declared in fields(cls)]  # type: ignore[arg-type]
        if unknown := [name for name in values if name not in known]:
            raise CamoError(f"{unknown[0]!r} is not a setting: use {', '.join(known)}")
        return cls(**{name: tuple(value) if isinstance(value, list) else value for name, value in values.items()})


def _has_type_of(value: object, example: object) -> bool:
    if isinstance(example, tuple):
        return isinstance(value, tuple) and all(_has_type_of(item, example[0] if example else "") for item in value)
    if isinstance(value, bool) != isinstance(example, bool):
        return False
    return isinstance(value, (int, float) if isinstance(example, float) else type(example))


@dataclass(frozen=True)
class NodeSettings(Settings):
    autostart: bool = setting(True, "Whether the node configures and activates itself")
    image_transport: str = setting(
        "raw", "raw reads image; compressed, image/compressed", choices=("raw", "compressed")
    )
    stale_after: float = setting(3.0, "Seconds with no image until the camera counts as stale", bounds=(0.1, 3600))


@dataclass(frozen=True)
class ClusterSettings(Settings):
    scheduler: str = setting("", "The address of a Dask scheduler, whose workers then do the work")
