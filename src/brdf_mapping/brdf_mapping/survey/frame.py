"""What is stored beside each picture of a survey."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from pyproj import Geod

from brdf_mapping.survey.marks import Mark, marks_from_json
from camo_common.arrays import Bgr
from camo_common.lens import Lens
from camo_common.pictures import fitted, read_picture

Place = tuple[float, float]  # latitude and longitude
WORKING_SIDE = 1280  # larger pictures are stored whole, and mapped at this size
_EARTH = Geod(ellps="WGS84")


def metres_between(one: Place, other: Place) -> float:
    return float(_EARTH.inv(one[1], one[0], other[1], other[0])[2])


@dataclass(frozen=True)
class Shot:
    """When, where and how a picture was taken, as the sensors told it."""

    time_ns: int  # UTC
    place: Place
    height: float | None
    attitude: tuple[float, ...]  # quaternion x, y, z, w from the optical frame to east, north and up
    attitude_measured: bool  # or else the mount on a level body that faces east
    lens: Lens
    name: str = ""  # of the photo
    # For a clock with no zone: the seconds by which it was taken to run ahead of UTC.
    guessed_utc_offset: int | None = None

    @property
    def identity(self) -> tuple[int, Place]:
        return self.time_ns, self.place

    def to_json(self) -> bytes:
        return json.dumps(asdict(self), allow_nan=False).encode()

    @classmethod
    def from_json(cls, content: bytes) -> "Shot":
        values = json.loads(content, object_hook=_with_tuples)
        return cls(**values | {"lens": Lens(**values["lens"])})


def _with_tuples(values: dict[str, object]) -> dict[str, object]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}


@dataclass(frozen=True)
class Frame:
    pass_number: int
    number: int  # from 1, among the pass's images, kept or not
    picture_file: Path
    shot: Shot

    @property
    def marks_file(self) -> Path:
        return self.picture_file.with_suffix(".marks.json")

    def marks(self) -> list[Mark] | None:
        """Those that the node stored. None if no detector looked at this frame."""
        try:
            return marks_from_json(self.marks_file.read_bytes())
        except (OSError, ValueError, TypeError):
            return None

    def picture(self, longest_side: int = WORKING_SIDE) -> Bgr:
        """In the sensor's own rows."""
        return fitted(read_picture(self.picture_file, upright=False, enough=longest_side), longest_side)
