"""Reads ROS 1 and ROS 2 bags without ROS."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from camo_common.encodings import is_depth
from camo_common.errors import CamoError
from camo_common.pictures import visible_files

STORAGE_SUFFIXES = (".mcap", ".db3")
IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")


def is_bag(path: Path) -> bool:
    """A bag file, or the folder of one ROS 2 recording."""
    if not path.is_dir():
        return path.suffix in (".bag", *STORAGE_SUFFIXES)
    if not (path / "metadata.yaml").is_file():
        # A recorder that lost power wrote no metadata. Its files are NAME_0, NAME_1 and so on.
        return len({file.stem.rpartition("_")[0] or file.stem for file in _storage_files(path)}) == 1 and all(
            file.suffix in STORAGE_SUFFIXES or file.name.endswith(("-wal", "-shm")) for file in visible_files(path)
        )
    return True


def _storage_files(folder: Path) -> list[Path]:
    return [file for file in visible_files(folder) if file.suffix in STORAGE_SUFFIXES]


class Bag:
    """Use it in a `with` block."""

    def __init__(self, path: Path) -> None:
        from rosbags.highlevel import AnyReader  # slow to import, and photos do not need it
        from rosbags.typesys import Stores, get_typestore

        if not path.exists():
            raise CamoError(f"{path} does not exist")
        if not is_bag(path):
            raise CamoError(f"{path} is not a bag: give a ROS 2 bag's folder, or a .mcap, .db3 or .bag file")
        self.path = path
        self._ros2_types = get_typestore(Stores.ROS2_HUMBLE)  # for bags that carry no definitions
        loose = path.is_dir() and not (path / "metadata.yaml").is_file()
        with self._reading():
            self._reader = AnyReader(_storage_files(path) if loose else [path], default_typestore=self._ros2_types)
            self._reader.open()
        self.types = {connection.topic: connection.msgtype for connection in self._reader.connections}
        self.counts = {name: topic.msgcount for name, topic in self._reader.topics.items()}

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self._reader.close()

    def topics_of(self, *types: str) -> list[str]:
        return sorted(topic for topic, kind in self.types.items() if kind in types and self.counts[topic])

    def camera_topics(self) -> list[str]:
        """Image topics other than depth. A bag with none is an error."""
        cameras = [topic for topic in self.topics_of(*IMAGE_TYPES) if not is_depth(next(self.messages([topic]))[2])]
        if not cameras:
            raise self.lacks("camera images")
        return cameras

    def lacks(self, what: str) -> CamoError:
        recorded = ", ".join(sorted(topic for topic, count in self.counts.items() if count))
        return CamoError(f"{self.path} has no {what}; its topics are: {recorded or 'none'}")

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        """Topic, time of recording in nanoseconds, and message."""
        with self._reading():
            for connection, time, raw in self._raw(topics):
                yield connection.topic, time, self._reader.deserialize(raw, connection.msgtype)

    def serialised(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        """As `messages`, but in ROS 2's wire format."""
        with self._reading():
            for connection, time, raw in self._raw(topics):
                cdr = raw if self._reader.is2 else self._ros2_types.ros1_to_cdr(raw, connection.msgtype)
                yield connection.topic, time, bytes(cdr)

    def _raw(self, topics: Collection[str]) -> Iterator[tuple[Any, int, bytes]]:
        connections = [connection for connection in self._reader.connections if connection.topic in topics]
        return self._reader.messages(connections) if connections else iter(())  # none would mean all

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # damage surfaces from SQLite, YAML and each decompressor in its own way
            cause = " ".join(str(error).split()).rstrip(".")
            raise CamoError(f"cannot read the bag {self.path} ({cause}): if it was cut short, reindex it") from error
