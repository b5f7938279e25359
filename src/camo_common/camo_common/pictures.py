"""Picture files, and their bytes, to and from BGR arrays."""

import base64
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from camo_common.arrays import Array, Bgr
from camo_common.errors import CamoError

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp")
MAX_PIXELS = 120_000_000
_SYSTEM_FOLDERS = ("@eadir", "__macosx", "$recycle.bin", "system volume information", "thumbnails", "thumbs")
_THUMBNAIL_MARK = re.compile(r"^thumb(nail)?[-_.]|[-_.]thumb(nail)?$", re.IGNORECASE)
_REDUCED = {8: cv2.IMREAD_REDUCED_COLOR_8, 4: cv2.IMREAD_REDUCED_COLOR_4, 2: cv2.IMREAD_REDUCED_COLOR_2}

# Our errors name the cause in one line; these would add their own.
getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # it moved after OpenCV 4.11
warnings.filterwarnings("ignore", module="PIL")


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def visible_files(folder: Path) -> list[Path]:
    """What a user put into a folder: no `._` companions, other hidden entries, or thumbnails of its files."""
    paths = sorted(p for p in folder.iterdir() if not p.name.startswith(".") and p.name.lower() not in _SYSTEM_FOLDERS)
    originals = {name for path in paths for name in (path.stem, path.name)}
    return [p for p in paths if (original := _THUMBNAIL_MARK.sub("", p.stem)) == p.stem or original not in originals]


def by_number(path: Path) -> list[str]:
    """A sort key that puts pass_2 before pass_10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", path.name)]


def check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise CamoError(f"its size is {width}x{height}; from 1 pixel to {MAX_PIXELS // 10**6} megapixels can be read")


def open_header(content: bytes) -> Image.Image:
    """Reads size and metadata alone, so that an oversized picture is refused before it is decoded."""
    if not content:
        raise CamoError("it is empty")
    try:
        header = Image.open(io.BytesIO(content))
    except Image.DecompressionBombError as error:
        raise CamoError(f"it has more than {MAX_PIXELS // 10**6} megapixels") from error
    except (OSError, ValueError) as error:
        raise CamoError("it is not a JPEG, PNG, TIFF, BMP or WebP picture") from error
    check_size(*header.size)
    return header


def decode_picture(content: bytes, *, upright: bool = True, enough: int = 0) -> Bgr:
    return to_8_bits(decode_at_full_depth(content, upright=upright, enough=enough))


def decode_at_full_depth(content: bytes, *, upright: bool = True, enough: int = 0) -> Array:
    """BGR of 8 or 16 bits. `upright` applies the EXIF rotation, as picture viewers do.

    If a longer side of `enough` pixels will do, a large JPEG is decoded at a fraction of its size and time.
    """
    header = open_header(content)
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | (0 if upright else cv2.IMREAD_IGNORE_ORIENTATION)
    if enough and header.format in ("JPEG", "MPO"):
        flags |= next((flag for factor, flag in _REDUCED.items() if max(header.size) >= factor * enough), 0)
    picture = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    if picture is None:
        raise CamoError("it is damaged or cut short")
    if picture.dtype not in (np.uint8, np.uint16):
        raise CamoError(f"its pixels are {picture.dtype}; 8-bit and 16-bit unsigned ones can be read")
    return picture


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Names the file in any error."""
    try:
        yield
    except OSError as error:
        raise CamoError(f"cannot read {path}: {error.strerror or error}") from error
    except CamoError as error:
        raise CamoError(f"cannot read {path}: {error}") from error


def read_picture(path: Path, *, upright: bool = True, enough: int = 0) -> Bgr:
    with reading(path):
        return decode_picture(path.read_bytes(), upright=upright, enough=enough)


def to_8_bits(picture: Array) -> Array:
    if picture.dtype == np.uint8:
        return picture
    return (picture >> (bits_used(int(picture.max())) - 8)).astype(np.uint8)


def bits_used(brightest: int) -> int:
    """16-bit pictures often hold 10, 12 or 14 bits: the brightest value tells which."""
    return next(bits for bits in (8, 10, 12, 14, 16) if brightest < 2**bits)


def encode_picture(picture: Array, suffix: str, quality: int = 92) -> bytes:
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] if suffix == ".jpg" else []
    return cv2.imencode(suffix, picture, options)[1].tobytes()


def data_url(picture: Array, suffix: str, most_bytes: int) -> str:
    """For a page to hold. It shrinks until it fits."""
    while len(content := encode_picture(picture, suffix, quality=82)) > most_bytes:
        picture = fitted(picture, int(0.8 * max(picture.shape[:2])))
    return f"data:image/{'jpeg' if suffix == '.jpg' else 'png'};base64,{base64.b64encode(content).decode()}"


def write_picture(path: Path, picture: Array) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_picture(picture, path.suffix))


def resized(picture: Array, width: int, height: int) -> Array:
    """Without aliasing when it shrinks, and smoothly when it grows."""
    while picture.shape[0] >= 3 * height and picture.shape[1] >= 3 * width and not np.mod(picture.shape[:2], 2).any():
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)  # ten times as quick
    shrinks = width * height < picture.shape[0] * picture.shape[1]
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def fitted(picture: Array, longest_side: int) -> Array:
    """Shrunk, if need be, to fit a square."""
    scale = longest_side / max(picture.shape[:2])
    if scale >= 1:
        return picture
    return resized(picture, max(1, round(picture.shape[1] * scale)), max(1, round(picture.shape[0] * scale)))
