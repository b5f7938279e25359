"""The photos of a stack, and the direction of the light in each."""

import csv
import logging
import re
from pathlib import Path, PureWindowsPath

import numpy as np

from brdf_mapping.settings import SegmentSettings
from camo_common.arrays import Array
from camo_common.errors import CamoError
from camo_common.photo_metadata import civil_zone, named_zone, read_metadata
from camo_common.pictures import is_picture, visible_files
from camo_common.places import parse_place
from camo_common.sun import EARLIEST_CREDIBLE_NS, direction, sun_directions

TABLE_NAMES = ("lights.csv", "angles.csv")
SYNONYMS = {"az": "azimuth", "filename": "file", "name": "file", "image": "file", "photo": "file"}
Lights = dict[Path, Array]  # unit vectors towards the light
log = logging.getLogger(__name__)


def find_lights(stack: Path, settings: SegmentSettings) -> Lights:
    if not stack.is_dir():
        raise CamoError(f"{stack} {'is no folder' if stack.exists() else 'does not exist'}: give a folder of photos")
    folder = stack / "images" if (stack / "images").is_dir() else stack
    photos = [path for path in visible_files(folder) if is_picture(path)]
    if not photos:
        raise CamoError(f"{folder} holds no photos (JPEG, PNG, TIFF)")
    if settings.lights:
        return _from_file(Path(settings.lights), photos)
    for place in (folder, folder.resolve().parent):
        files = [f for f in visible_files(place) if f.suffix.lower() == ".lp" or f.name.lower() in TABLE_NAMES]
        if len(files) > 1:
            raise CamoError(f"both {files[0]} and {files[1].name} may give the lights: name one with --lights")
        if files:
            return _from_file(files[0], photos)
    return _from_sun(photos, settings)


def _from_file(file: Path, photos: list[Path]) -> Lights:
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise CamoError(f"{file} is not UTF-8 text: save it as that") from error
    lines = [line.strip() for line in text.splitlines() if line.strip(" \t,;") and not line.lstrip().startswith("#")]
    by_name = {name.casefold(): path for path in photos for name in (path.stem, path.name)}
    lights: Lights = {}
    try:
        for listed, light in (_lp_rows if file.suffix.lower() == ".lp" else _table_rows)(lines):
            name = PureWindowsPath(listed.strip("\"' "))  # RTIBuilder writes whole paths
            photo = by_name.get(name.name.casefold()) or by_name.get(name.stem.casefold())
            if not photo or photo in lights:
                raise CamoError(f"{name.name} is {'listed twice' if photo else f'not in {photos[0].parent}'}")
            if not (np.isfinite(light).all() and light[2] >= 0 and light.any()):
                raise CamoError(f"the light of {name.name} is no direction above the scene")
            lights[photo] = light / np.linalg.norm(light)
    except CamoError as error:
        raise CamoError(f"{file}: {error}") from error
    if unlisted := [photo for photo in photos if photo not in lights]:
        log.warning(
            "%d pictures are not in %s, and are left out; the first is %s", len(unlisted), file, unlisted[0].name
        )
    return lights


def _lp_rows(lines: list[str]) -> list[tuple[str, Array]]:
    """A count, then `name x y z` a line."""
    counted = bool(lines) and lines[0].isdecimal()
    rows = [line.rsplit(maxsplit=3) for line in lines[counted:]]
    if short := [row for row in rows if len(row) < 4]:
        raise CamoError(f"{' '.join(short[0])!r} is not a photo's name and x, y and z")
    if counted and int(lines[0]) != len(rows):
        raise CamoError(f"it announces {lines[0]} lights but lists {len(rows)}")
    return [(name, np.array([_number(value, name) for value in values])) for name, *values in rows]


def _table_rows(lines: list[str]) -> list[tuple[str, Array]]:
    """A header, then a photo a line. Angles are degrees; a bench that moves in one plane needs no azimuth."""
    header, *rows = csv.reader(
        lines or [""], delimiter=max(",;\t", key=(lines or [""])[0].count), skipinitialspace=True
    )
    columns = [re.split("[^a-z]", name.strip().lower())[0] for name in header]  # less any unit
    columns = [SYNONYMS.get(name, name) for name in columns]
    if "zenith" not in columns and "elevation" not in columns:
        raise CamoError("its first line must name the columns: file, zenith (or elevation), azimuth")
    if "azimuth" not in columns and sum(map(bool, columns)) > 2:
        raise CamoError("it has a further column, but none named azimuth: name it so, or remove it")
    lights = []
    for row in rows:
        cells = dict(zip(columns, row + [""] * len(columns), strict=False))
        name = cells.get("file", row[0])
        zenith = _number(cells["zenith"], name) if "zenith" in cells else 90 - _number(cells["elevation"], name)
        lights.append((name, direction(np.array(zenith), np.array(_number(cells.get("azimuth", "0"), name)))))
    return lights


def _number(text: str, of: str) -> float:
    try:
        return float(text.strip().removesuffix("°").replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError as error:
        raise CamoError(f"{text!r}, for {of}, is not a number") from error


def _from_sun(photos: list[Path], settings: SegmentSettings) -> Lights:
    found = [read_metadata(photo) for photo in photos]
    times = [photo.time for photo in found if photo.time]
    if len(times) < len(photos):
        raise CamoError(
            f"{photos[0].parent} has no lights.lp or lights.csv, and not every photo has a time: give --lights"
        )
    place = (
        parse_place(settings.place) if settings.place else next((photo.place for photo in found if photo.place), None)
    )
    if not place:
        raise CamoError(f"the photos in {photos[0].parent} have no GPS: give --place LATITUDE,LONGITUDE, or --lights")
    zone = named_zone(settings.time_zone) if settings.time_zone else civil_zone(place)
    if not settings.time_zone and not all(time.tzinfo for time in times):
        log.info("The photos' clock has no zone, and is read as %s: --time-zone overrides it", zone)
    times_ns = np.array([round(time.replace(tzinfo=time.tzinfo or zone).timestamp()) * 10**9 for time in times])
    if times_ns.min() < EARLIEST_CREDIBLE_NS:
        raise CamoError(f"a photo is dated {min(time.year for time in times)}, so the clock was not set: give --lights")
    lights = {photo: sun for photo, sun in zip(photos, sun_directions(times_ns, *place), strict=True) if sun[2] > 0}
    if not lights:
        raise CamoError("the sun is below the horizon in every photo: check --time-zone and --place")
    if len(lights) < len(photos):
        log.warning(
            "%d photos with the sun below the horizon are left out: is --time-zone right?", len(photos) - len(lights)
        )
    return lights
