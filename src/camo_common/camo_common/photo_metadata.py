"""When, where and how a photo was taken, from its EXIF and DJI's XMP."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from PIL.ExifTags import GPS, IFD, Base
from scipy.spatial.transform import Rotation

from camo_common.attitude import optical_attitude
from camo_common.errors import CamoError
from camo_common.lens import Lens
from camo_common.pictures import open_header, reading
from camo_common.places import is_place

MILLIMETRES_PER_UNIT = {2: 25.4, 3: 10.0, 4: 1.0}
Tags = dict[int, Any]


@dataclass(frozen=True)
class PhotoMetadata:
    size: tuple[int, int]
    time: datetime | None  # with a zone only if the photo tells it
    place: tuple[float, float] | None  # latitude and longitude
    height: float | None
    attitude: Rotation | None  # from the optical frame to east, north and up
    lens: Lens | None


def read_metadata(path: Path) -> PhotoMetadata:
    with reading(path):
        header = open_header(path.read_bytes())
        tags = header.getexif()
        exif, gps = dict(tags.get_ifd(IFD.Exif)), dict(tags.get_ifd(IFD.GPSInfo))
    xmp = header.info.get("xmp") or b""
    yaw, pitch, roll = (_dji(xmp, f"Gimbal{axis}Degree") for axis in ("Yaw", "Pitch", "Roll"))
    # A gimbal that does not report writes zeros, which would mean a camera on the horizon.
    attitude = optical_attitude(yaw or 0, pitch, roll or 0) if pitch else None
    return PhotoMetadata(header.size, _time(exif, gps), _place(gps), _height(gps), attitude, _lens(exif, header.size))


def named_zone(name: str) -> tzinfo:
    """Takes Europe/Zurich, UTC or +02:00."""
    try:
        if name[:1] in "+-":
            return datetime.strptime(name, "%z").tzinfo or timezone.utc
        return ZoneInfo(name)
    except (ValueError, KeyError, OSError) as error:
        raise CamoError(f"{name!r} is no time zone: give one like Europe/Zurich, UTC or +02:00") from error


def civil_zone(place: tuple[float, float]) -> tzinfo:
    import tzfpy  # slow to load, and needed only for photos with no zone

    return ZoneInfo(tzfpy.get_tz(place[1], place[0]) or "UTC")


def _number(value: Any) -> float | None:
    with suppress(TypeError, ValueError, ZeroDivisionError):
        if math.isfinite(float(value)):
            return float(value)
    return None


def _text(value: Any) -> str:
    return str(value or "").strip("\0 ")


def _dji(xmp: bytes, name: str) -> float | None:
    """DJI writes attributes; editors rewrite them as elements."""
    found = re.search(rf"drone-dji:{name}(?:=[\"']|>)([-+.\d]+)".encode(), xmp)
    return _number(found[1]) if found else None


def _time(exif: Tags, gps: Tags) -> datetime | None:
    try:
        clock = datetime.strptime(_text(exif.get(Base.DateTimeOriginal)), "%Y:%m:%d %H:%M:%S")
    except ValueError:
        clock = None
    with suppress(KeyError, ValueError, TypeError, ZeroDivisionError):
        hours, minutes, seconds = map(float, gps[GPS.GPSTimeStamp])
        day = datetime.strptime(_text(gps[GPS.GPSDateStamp]), "%Y:%m:%d").replace(tzinfo=timezone.utc)
        return day + timedelta(hours=hours, minutes=minutes, seconds=seconds)
    if clock is None:
        return None
    clock += timedelta(seconds=_number(f"0.{_text(exif.get(Base.SubsecTimeOriginal))}") or 0)
    with suppress(ValueError):
        return clock.replace(tzinfo=datetime.strptime(_text(exif.get(Base.OffsetTimeOriginal)), "%z").tzinfo)
    return clock


def _place(gps: Tags) -> tuple[float, float] | None:
    try:
        latitude, longitude = (
            sum(float(part) / 60**rank for rank, part in enumerate(gps[value]))
            * (-1 if _text(gps.get(side)) in ("S", "W") else 1)
            for value, side in ((GPS.GPSLatitude, GPS.GPSLatitudeRef), (GPS.GPSLongitude, GPS.GPSLongitudeRef))
        )
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return None
    return (latitude, longitude) if is_place(latitude, longitude) else None


def _height(gps: Tags) -> float | None:
    height = _number(gps.get(GPS.GPSAltitude))
    return -height if height and gps.get(GPS.GPSAltitudeRef) in (1, b"\x01") else height


def _lens(exif: Tags, size: tuple[int, int]) -> Lens | None:
    if equivalent := _number(exif.get(Base.FocalLengthIn35mmFilm)):
        # The equivalent holds for the sensor's diagonal, and 16:9 pictures are cut from 4:3 sensors.
        long_side = 36.0 if abs(max(size) / min(size) - 1.5) < 0.05 else 34.62
        return Lens.ideal(size, equivalent / long_side * max(size), "exif")
    focal, density = _number(exif.get(Base.FocalLength)), _number(exif.get(Base.FocalPlaneXResolution))
    unit = MILLIMETRES_PER_UNIT.get(exif.get(Base.FocalPlaneResolutionUnit, 2))
    if not (focal and density and unit):
        return None
    # A resized photo keeps the original's density.
    original = max(_number(exif.get(tag)) or 0 for tag in (Base.ExifImageWidth, Base.ExifImageHeight)) or max(size)
    share_of_side = focal * density / unit / original
    # A view under 40 degrees more likely means that an editor changed the size and kept the density.
    return Lens.ideal(size, share_of_side * max(size), "exif") if 0.25 < share_of_side < 1.4 else None
