"""ROS image messages to BGR arrays. Messages of rclpy and of rosbags have the same fields."""

import re
from typing import Any

import cv2
import numpy as np

from camo_common.arrays import Bgr
from camo_common.errors import CamoError
from camo_common.pictures import check_size, decode_picture, to_8_bits

_LAYOUTS = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    # OpenCV names a Bayer pattern by its second row, from the second column on.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
_PLANAR = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
# Bytes a value, values a pixel, and OpenCV's conversion.
ENCODINGS = {
    **{f"{name}{8 * size}": (size, *layout) for name, layout in _LAYOUTS.items() for size in (1, 2)},
    **{f"8uc{_LAYOUTS[name][0]}": (1, *_LAYOUTS[name]) for name in ("mono", "bgr", "bgra")},
    **dict.fromkeys(("yuv422", "uyvy"), (1, 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (1, 2, cv2.COLOR_YUV2BGR_YUYV)),
    **{name: (1, 1, conversion) for name, conversion in _PLANAR.items()},
}
_DEPTH = re.compile(r"^(16UC1|16SC1|32FC1|64FC1)|compressedDepth", re.IGNORECASE)


def is_depth(message: Any) -> bool:
    return bool(_DEPTH.search(message.format if hasattr(message, "format") else message.encoding))


def decode_image(message: Any) -> Bgr:
    """Takes a sensor_msgs Image or CompressedImage."""
    if is_depth(message):
        raise CamoError("it is a depth image: use the camera's colour or grey topic")
    try:
        return _decode_compressed(message) if hasattr(message, "format") else _decode_raw(message)
    except cv2.error as error:
        raise CamoError(f"its size does not suit its encoding ({error.err.strip().splitlines()[0]})") from error


def _decode_compressed(message: Any) -> Bgr:
    # camera_info describes the sensor's own rows, so an EXIF rotation is not applied.
    picture = decode_picture(bytes(message.data), upright=False)
    encoding, _, packing = message.format.lower().partition(";")
    # image_transport packs a Bayer mosaic as a grey picture.
    if encoding.startswith("bayer") and encoding in ENCODINGS and not packing.strip().endswith(("bgr8", "bgr16")):
        return cv2.cvtColor(picture[..., 0], ENCODINGS[encoding][2])
    return cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if packing.strip().endswith(("rgb8", "rgb16")) else picture


def _decode_raw(message: Any) -> Bgr:
    encoding = message.encoding.lower()
    if encoding not in ENCODINGS:
        raise CamoError(f"its encoding {message.encoding!r} is unknown: publish RGB, mono, Bayer, YUV 4:2:2 or NV12")
    check_size(message.width, message.height)
    value_bytes, channels, conversion = ENCODINGS[encoding]
    data = np.frombuffer(message.data, np.uint8)
    rows, row_bytes, step = message.height, message.width * channels * value_bytes, message.step
    if encoding in _PLANAR:
        rows = rows * 3 // 2
        if len(data) == step * message.height and 2 * step >= 3 * row_bytes:
            step = step * 2 // 3  # some drivers give the size over the height as the step
    if step < row_bytes or len(data) < rows * step:
        raise CamoError(
            f"{len(data)} bytes with step {message.step} do not hold {message.width}x{message.height} {encoding}"
        )
    pixels = data[: rows * step].reshape(rows, step)[:, :row_bytes]
    if value_bytes == 2:
        pixels = np.ascontiguousarray(pixels).view(">u2" if message.is_bigendian else "<u2").astype(np.uint16)
    pixels = pixels.reshape(rows, message.width, channels)
    if channels == 4:  # a full alpha channel would hide how many bits the colours have
        pixels, conversion = cv2.cvtColor(pixels, conversion), None
    pixels = to_8_bits(pixels)
    return np.ascontiguousarray(pixels) if conversion is None else cv2.cvtColor(pixels, conversion)


def stamp_ns(message: Any) -> int:
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
