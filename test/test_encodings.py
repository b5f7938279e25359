import cv2
import numpy as np
import pytest

from camo_bringup.demo.recording import header, message
from camo_common.encodings import decode_image
from camo_common.errors import CamoError

from helpers import raw_image

# Smooth, since Bayer and YUV keep colour at half the size.
PICTURE = cv2.resize(np.random.default_rng(0).integers(40, 216, (3, 4, 3), np.uint8), (128, 96))


def packed(name):
    """The picture as rows of values, written from the encodings' definitions."""
    planes = dict(zip("bgr", cv2.split(PICTURE), strict=True)) | {"a": np.full(PICTURE.shape[:2], 255, np.uint8)}
    if name.startswith("bayer_"):
        mosaic = np.empty_like(planes["r"])
        for index, colour in enumerate(name[6:]):
            mosaic[index // 2 :: 2, index % 2 :: 2] = planes[colour][index // 2 :: 2, index % 2 :: 2]
        return mosaic
    if set(name) <= set(planes):
        return np.dstack([planes[colour] for colour in name]).reshape(96, -1)
    planar = cv2.cvtColor(PICTURE, cv2.COLOR_BGR2YUV_I420)
    y, (u, v) = planar[:96], planar[96:].reshape(2, 48, 64)
    if name.startswith("nv"):
        return np.vstack([y, np.dstack([u, v] if name == "nv12" else [v, u]).reshape(48, -1)])
    chroma = np.dstack([u, v]).reshape(48, -1).repeat(2, axis=0)
    return np.dstack([chroma, y] if name in ("yuv422", "uyvy") else [y, chroma]).reshape(96, -1)


def assert_shows_the_picture(rows, encoding, padding, **options):
    data = np.pad(rows.view(np.uint8), ((0, 0), (0, padding)), constant_values=99)
    decoded = decode_image(raw_image(data.tobytes(), 128, 96, encoding, data.shape[1], **options))
    assert np.abs(decoded.astype(int) - PICTURE).mean() < 2


@pytest.mark.parametrize("padding", [0, 7])
@pytest.mark.parametrize("name", ["bgr", "rgb", "bgra", "rgba", "bayer_rggb", "bayer_bggr", "bayer_gbrg", "bayer_grbg"])
def test_colour_orders_depths_and_byte_orders(name, padding):
    assert_shows_the_picture(packed(name), f"{name}8", padding)
    for bits, order in ((10, "<"), (12, ">"), (16, "<"), (16, ">")):
        rows = (packed(name).astype(np.uint16) << (bits - 8)).astype(f"{order}u2")
        assert_shows_the_picture(rows, f"{name}16", padding, big_endian=order == ">")


@pytest.mark.parametrize("padding", [0, 8])
@pytest.mark.parametrize("name", ["yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21"])
def test_yuv(name, padding):
    assert_shows_the_picture(packed(name), name, padding)


@pytest.mark.parametrize("form", ["png", "", "jpeg", "jpg", "rgb8; jpeg compressed bgr8"])
def test_compressed(form):
    data = cv2.imencode(".png" if form == "png" else ".jpg", PICTURE)[1]
    decoded = decode_image(message("sensor_msgs/CompressedImage", header(0, ""), form, data))
    assert np.abs(decoded.astype(int) - PICTURE).mean() < 2


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (raw_image(bytes(10), 4, 4, "bgr8", 12), "do not hold"),
        (raw_image(bytes(16), 4, 4, "hologram"), "unknown"),
        (raw_image(bytes(32), 4, 4, "16UC1"), "depth"),
        (raw_image(b"", 0, 1, "mono8"), "0x1"),
        (raw_image(b"", 50_000, 50_000, "mono8"), "megapixels"),
        (message("sensor_msgs/CompressedImage", header(0, ""), "jpeg", np.ones(99, np.uint8)), "not a JPEG"),
    ],
)
def test_bad_frames_name_their_cause(image, cause):
    with pytest.raises(CamoError, match=cause):
        decode_image(image)
