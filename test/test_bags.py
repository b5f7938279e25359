import numpy as np
import pytest
import yaml
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from camo_bringup.demo.recording import TYPES, write_bag
from camo_common.bags import Bag
from camo_common.encodings import decode_image
from camo_common.errors import CamoError

from helpers import bgr_image, raw_image

PICTURES = np.random.default_rng(0).integers(0, 256, (20, 150, 200, 3), np.uint8)
IMAGES = [bgr_image(picture, number * 10**9) for number, picture in enumerate(PICTURES, 1)]
KIND = "sensor_msgs/msg/Image"
FORMS = ["mcap", "mcap zstd", "sqlite3", "ros1", "ros1 lz4", "ros1 bz2"]


def record(form, folder, numbers=range(20), mode="STORAGE"):
    """The bag, and the file that holds its messages."""
    storage, _, packing = form.upper().partition(" ")
    if storage == "ROS1":
        bag = rosbag1.Writer(folder / "run.bag")
        if packing:
            bag.set_compression(bag.CompressionFormat[packing])
    else:
        bag = rosbag2.Writer(folder / "run", version=8, storage_plugin=rosbag2.StoragePlugin[storage])
        if packing:
            bag.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    with bag:
        types = get_typestore(Stores.ROS1_NOETIC) if storage == "ROS1" else TYPES
        connection = bag.add_connection("/eye", KIND, typestore=types)
        for number in numbers:
            data = TYPES.serialize_cdr(IMAGES[number], KIND)
            bag.write(connection, (number + 1) * 10**9, TYPES.cdr_to_ros1(data, KIND) if storage == "ROS1" else data)
    return bag.path, bag.path if storage == "ROS1" else max(bag.path.iterdir(), key=lambda file: file.stat().st_size)


def pictures_in(path):
    with Bag(path) as bag:
        return [decode_image(image) for _, _, image in bag.messages(bag.camera_topics())]


@pytest.mark.parametrize("form", FORMS)
def test_whole_bags(tmp_path, form, caplog):
    path, _ = record(form, tmp_path)
    assert np.array_equal(pictures_in(path), PICTURES)
    with Bag(path) as bag:
        _, time_ns, data = next(bag.serialised(["/eye"]))
    assert (time_ns, data) == (10**9, bytes(TYPES.serialize_cdr(IMAGES[0], KIND)))
    if path.is_dir():
        (path / "metadata.yaml").unlink()
        assert np.array_equal(pictures_in(path), PICTURES)
    assert not caplog.records


@pytest.mark.parametrize("mode", ["", "FILE", "MESSAGE"])
@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_split_and_compressed_bags_with_and_without_metadata(tmp_path, storage, mode):
    whole, names = tmp_path / "whole", []
    whole.mkdir()
    for number, part in enumerate(np.array_split(range(20), 11)):  # run_10 must come last
        (tmp_path / str(number)).mkdir()
        path, file = record(f"{storage} zstd" if mode else storage, tmp_path / str(number), part.tolist(), mode)
        names.append(file.rename(whole / f"run_{number}{''.join(file.suffixes)}").name)
    metadata = yaml.safe_load((path / "metadata.yaml").read_text())
    metadata["rosbag2_bagfile_information"] |= {"relative_file_paths": names, "message_count": 20}
    (whole / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    assert np.array_equal(pictures_in(whole), PICTURES)
    (whole / "metadata.yaml").unlink()
    assert np.array_equal(pictures_in(whole), PICTURES)


@pytest.mark.parametrize("zeros", [0, 4096], ids=["cut", "cut and padded"])
@pytest.mark.parametrize("form", FORMS)
def test_a_bag_cut_short_gives_the_frames_it_has(tmp_path, form, zeros, caplog):
    path, file = record(form, tmp_path)
    content = file.read_bytes()
    file.write_bytes(content[: int(0.83 * len(content))] + bytes(zeros))
    pictures = pictures_in(path)
    assert (9 if form == "ros1 bz2" else 15) <= len(pictures) <= 16  # bzip2's blocks hold ten of these
    assert np.array_equal(pictures, PICTURES[: len(pictures)])
    assert "cut short" in caplog.text

    file.write_bytes(content[:5000])
    with pytest.raises(CamoError):
        pictures_in(path)


def test_depth_is_no_camera(tmp_path):
    path = write_bag(tmp_path / "bag", [("/depth", raw_image(bytes(32), 4, 4, "16UC1"))])
    with pytest.raises(CamoError, match="has no camera images; its topics are: /depth"):
        pictures_in(path)
