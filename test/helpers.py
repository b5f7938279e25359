import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from camo_bringup.demo.flight import GROUND_HEIGHT, SITE
from camo_bringup.demo.meadow import DECOY_PLACE, TARPS
from camo_bringup.demo.recording import header, message
from camo_common.attitude import mount_attitude, yaw_pitch_roll

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("CAMO_DATA") or ROOT.parent / "shared" / "data")
# pip puts every program beside Python. colcon puts the command on the PATH, and each node in its package's lib/.
PREFIXES = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
NODE_FOLDERS = [f"{prefix}/lib/{package}" for prefix in PREFIXES for package in ("camo_perception", "brdf_mapping")]
PATH = os.pathsep.join([*NODE_FOLDERS, str(Path(sys.executable).parent), os.environ["PATH"]])
HIDDEN = np.array([DECOY_PLACE, *(tarp[:2] for tarp in TARPS)])


def program(name):
    return shutil.which(name, path=PATH)


def run(*arguments, **options):
    return subprocess.run(
        [program("camo"), *map(str, arguments)], capture_output=True, text=True, timeout=600, **options
    )


def camo(*arguments, **options):
    done = run(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done


def refusal(*arguments, out=None, **options):
    """The one line of a command that must fail, and must leave nothing beside or in `out`."""
    before = sorted(out.parent.rglob("*")) if out else None
    done = run(*arguments, *(["--out", out] if out else []), **options)
    lines = [shown for line in done.stderr.split("\n") if (shown := line.strip()) and "%|" not in shown]
    assert done.returncode != 0
    assert len(lines) == 1, done.stderr
    assert not out or sorted(out.parent.rglob("*")) == before
    return lines[0]


def iou(one, other):
    return np.count_nonzero((one > 0) & (other > 0)) / np.count_nonzero((one > 0) | (other > 0))


def grey(path):
    picture = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    assert picture.ndim == 2
    return picture


def findings(folder):
    return [feature["properties"] for feature in json.loads((folder / "findings.geojson").read_text())["features"]]


def assert_finds_the_hidden(found):
    """Each object once and nothing else, to within what GPS allows."""
    places = SITE.to_metres(np.array([[one["latitude"], one["longitude"]] for one in found]))
    gaps = np.linalg.norm(places[:, None] - HIDDEN, axis=2)
    assert sorted(gaps.argmin(axis=1)) == [0, 1, 2]
    assert gaps.min(axis=1).max() < 1


def raw_image(data, width, height, encoding, step=None, *, big_endian=False, time_ns=10**9):
    data = np.frombuffer(bytes(data), np.uint8)
    fields = height, width, encoding, int(big_endian), step or len(data) // height, data
    return message("sensor_msgs/Image", header(time_ns, "camera"), *fields)


def bgr_image(picture, time_ns=10**9):
    return raw_image(picture.tobytes(), picture.shape[1], picture.shape[0], "bgr8", time_ns=time_ns)


def write_drone_photo(path, exposure, clock, *, gps=True):
    """As DJI does. `clock` is the time that the camera shows."""
    exif = Image.Exif()
    exif[IFD.Exif] = {Base.DateTimeOriginal: clock.strftime("%Y:%m:%d %H:%M:%S"), Base.FocalLengthIn35mmFilm: 25}
    if gps:
        latitude, longitude = (
            (float(int(value)), float(int(value * 60 % 60)), round(value * 3600 % 60, 4))
            for value in SITE.to_places(exposure.position).tolist()
        )
        exif[IFD.GPSInfo] = {
            GPS.GPSLatitudeRef: "N",
            GPS.GPSLatitude: latitude,
            GPS.GPSLongitudeRef: "E",
            GPS.GPSLongitude: longitude,
            GPS.GPSAltitude: round(GROUND_HEIGHT + float(exposure.position[2]), 2),
        }
    angles = zip(("Yaw", "Pitch", "Roll"), yaw_pitch_roll(exposure.body * mount_attitude(0, -90, 0)), strict=True)
    xmp = "".join(f' drone-dji:Gimbal{axis}Degree="{angle:+.1f}"' for axis, angle in angles)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(exposure.picture[..., ::-1]).save(path, quality=92, exif=exif, xmp=f"<x{xmp}/>".encode())
