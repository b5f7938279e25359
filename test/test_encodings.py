from contextlib import suppress

import cv2
import numpy as np
import pytest

from camo_bringup.demo.recording import header, message
from camo_common.encodings import ENCODINGS, decode_image
from camo_common.errors import CamoError

from helpers import raw_image

# Smooth, since Bayer and YUV keep colour at half the size.
PICTURE = cv2.resize(np.random.default_rng(0).integers(40, 216, (3, 4, 3), np.uint8), (128, 96))
BAYER = ["bayer_rggb", "bayer_bggr", "bayer_gbrg", "bayer_grbg"]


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
@pytest.mark.parametrize("name", ["bgr", "rgb", "bgra", "rgba", *BAYER])
def test_colour_orders_depths_and_byte_orders(name, padding):
    assert_shows_the_picture(packed(name), f"{name}8", padding)
    for bits, order in ((10, "<"), (12, ">"), (16, "<"), (16, ">")):
        rows = (packed(name).astype(np.uint16) << (bits - 8)).astype(f"{order}u2")
        assert_shows_the_picture(rows, f"{name}16", padding, big_endian=order == ">")


@pytest.mark.parametrize("padding", [0, 8])
@pytest.mark.parametrize("name", ["yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21"])
def test_yuv(name, padding):
    assert_shows_the_picture(packed(name), name, padding)


@pytest.mark.parametrize("padding", [0, 3])
def test_mono(padding):
    grey = np.pad(PICTURE[..., 1], ((0, 0), (0, padding)))
    deep = {"mono8": grey, "8UC1": grey, "mono16": (grey.astype(np.uint16) << 4).astype(">u2")}
    for encoding, rows in deep.items():
        decoded = decode_image(raw_image(rows.tobytes(), 128, 96, encoding, big_endian=True))
        assert np.array_equal(decoded, PICTURE[..., [1, 1, 1]])


def test_as_cv_bridge_decodes(cv_bridge):
    bridge, known = cv_bridge.CvBridge(), set()
    eight = {name: packed(name) for name in ["bgr", "rgb", "bgra", "rgba", *BAYER]} | {"mono": PICTURE[..., 1]}
    forms = {f"{name}8": rows for name, rows in eight.items()}
    forms |= {f"{name}16": rows.astype("<u2") * 257 for name, rows in eight.items()}
    for encoding, rows in (forms | {name: packed(name) for name in ("yuv422", "yuv422_yuy2")}).items():
        image = raw_image(rows.tobytes(), 128, 96, encoding)
        with suppress(cv_bridge.CvBridgeError, KeyError):  # its builds differ in what they know
            assert np.abs(bridge.imgmsg_to_cv2(image, "bgr8").astype(int) - decode_image(image)).max() <= 1, encoding
            known.add(encoding)
    assert known >= {f"{name}8" for name in eight} - {"bayer_grbg8"}  # which PyPI's build misspells
    for form in ("jpeg", "png"):
        image = message("sensor_msgs/CompressedImage", header(0, ""), form, cv2.imencode(f".{form}", PICTURE)[1])
        assert np.array_equal(decode_image(image), bridge.compressed_imgmsg_to_cv2(image))


@pytest.mark.parametrize(
    "form", ["png", "PNG", "bgr8; png compressed bgr8", "", "jpeg", "jpg", "JPEG", "rgb8; jpeg compressed bgr8"]
)
def test_compressed(form):
    data = cv2.imencode(".png" if "png" in form.lower() else ".jpg", PICTURE)[1]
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


@pytest.mark.parametrize("seed", range(4))
def test_any_message_gives_a_picture_or_a_cause(seed):
    rng, outcomes = np.random.default_rng(seed), set()
    files = [cv2.imencode(suffix, PICTURE)[1] for suffix in (".jpg", ".png")]
    for _ in range(200):
        width, height, step = rng.integers(1, 12, 3).tolist()
        data = rng.bytes(rng.integers(2000))
        raw = raw_image(data, width, height, str(rng.choice(list(ENCODINGS))), step * int(rng.integers(1, 9)))
        file = files[rng.integers(len(files))].copy()
        file[rng.integers(-200, 200, 3)] = rng.integers(256, size=3)
        form = str(rng.choice(["jpeg", "bayer_rggb8; png", "rgb8; jpeg compressed rgb8"]))
        packed_file = message("sensor_msgs/CompressedImage", header(0, ""), form, file[: rng.choice([20, 300, 10**6])])
        for image in (raw, packed_file):
            try:
                picture = decode_image(image)
                outcomes.add((picture.dtype.name, picture.shape[2:]))
            except CamoError:
                outcomes.add("refused")
    assert outcomes == {("uint8", (3,)), "refused"}
