"""Reads ROS 1 and ROS 2 bags without ROS."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from camo_common.cut_bags import ZSTD_MAGIC, Record, unpacked, whole_records
from camo_common.encodings import is_depth
from camo_common.errors import CamoError
from camo_common.pictures import by_number, visible_files

STORAGE_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
ROS1_SUFFIXES = (".bag", ".bag.active")
IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
log = logging.getLogger(__name__)


def is_bag(path: Path) -> bool:
    """A bag file, or the folder of one ROS 2 recording."""
    if not path.is_dir():
        return path.name.endswith((*ROS1_SUFFIXES, *STORAGE_SUFFIXES))
    if not (path / "metadata.yaml").is_file():
        # A recorder that lost power wrote no metadata. Its files are NAME_0, NAME_1 and so on.
        return len({file.stem.rpartition("_")[0] or file.stem for file in _storage_files(path)}) == 1 and all(
            file.name.endswith((*STORAGE_SUFFIXES, "-wal", "-shm")) for file in visible_files(path)
        )
    return True


def _storage_files(bag: Path) -> list[Path]:
    files = [file for file in visible_files(bag) if file.name.endswith(STORAGE_SUFFIXES)] if bag.is_dir() else [bag]
    # A recorder removes a file once it has compressed it, so beside its original a .zstd may be unfinished.
    return sorted((file for file in files if file.with_suffix("") not in files), key=by_number)


@cache
def _standard_types(ros1: bool) -> Any:
    """For bags that carry no definitions, or have lost them."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    types = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    types.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))
    return types


class Bag:
    """Use it in a `with` block."""

    def __init__(self, path: Path) -> None:
        from rosbags.highlevel import AnyReader  # slow to import, and photos do not need it

        if not path.exists():
            raise CamoError(f"{path} does not exist")
        if not is_bag(path):
            raise CamoError(f"{path} is not a bag: give a ROS 2 bag's folder, or a .mcap, .db3 or .bag file")
        self.path = path
        self.types: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self._is_ros1 = path.is_file() and path.name.endswith(ROS1_SUFFIXES)
        self._reader: AnyReader | None = None  # none for a bag that was cut short
        files = [path] if (path / "metadata.yaml").is_file() else _storage_files(path)
        try:
            with self._reading():
                reader = AnyReader(files, default_typestore=_standard_types(ros1=False))
                reader.open()
        except CamoError:
            for record in self._records(None):
                self.types[record.topic] = record.kind
                self.counts[record.topic] += 1
            if not self.counts:
                raise
            _warn_once(f"{path} was cut short: using the {self.counts.total()} whole messages that it has")
        else:
            self._reader = reader
            self.types = {connection.topic: connection.msgtype for connection in reader.connections}
            self.counts.update({name: topic.msgcount for name, topic in reader.topics.items()})

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        if self._reader:
            self._reader.close()

    def topics_of(self, *types: str) -> list[str]:
        return sorted(topic for topic, kind in self.types.items() if kind in types and self.counts[topic])

    def camera_topics(self) -> list[str]:
        """Image topics other than depth. A bag with none is an error."""
        firsts = (first for topic in self.topics_of(*IMAGE_TYPES) if (first := next(self.messages([topic]), None)))
        cameras = [topic for topic, _, image in firsts if not is_depth(image)]
        if not cameras:
            raise self.lacks("camera images")
        return cameras

    def lacks(self, what: str) -> CamoError:
        return CamoError(f"{self.path} has no {what}; its topics are: {', '.join(sorted(+self.counts)) or 'none'}")

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        """Topic, time of recording in nanoseconds, and message."""
        from rosbags.serde import SerdeError

        types = self._reader.typestore if self._reader else _standard_types(ros1=self._is_ros1)
        deserialise = types.deserialize_ros1 if self._is_ros1 else types.deserialize_cdr
        with self._reading():
            for record in self._records(topics):
                try:
                    yield record.topic, record.time_ns, deserialise(record.data, record.kind)
                except (SerdeError, AssertionError):
                    if self._reader:  # where a bag was cut, its last message may be partly zeros
                        raise

    def serialised(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        """As `messages`, but in ROS 2's wire format."""
        with self._reading():
            for topic, kind, time_ns, data in self._records(topics):
                cdr = _standard_types(ros1=False).ros1_to_cdr(data, kind) if self._is_ros1 else data
                yield topic, time_ns, bytes(cdr)

    def _records(self, topics: Collection[str] | None) -> Iterator[Record]:
        for record in self._stored_records(topics):
            # Only metadata.yaml would have told rosbags that each message is compressed.
            is_packed = not self._is_ros1 and bytes(record.data[:4]) == ZSTD_MAGIC
            yield record._replace(data=unpacked(b"zstd", record.data).read()) if is_packed else record

    def _stored_records(self, topics: Collection[str] | None) -> Iterator[Record]:
        if not self._reader:
            for file in _storage_files(self.path):
                yield from (record for record in whole_records(file) if topics is None or record.topic in topics)
        elif connections := [c for c in self._reader.connections if topics is None or c.topic in topics]:
            for connection, time_ns, data in self._reader.messages(connections):
                yield Record(connection.topic, connection.msgtype, time_ns, data)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # damage surfaces from SQLite, YAML and each decompressor in its own way
            cause = " ".join(str(error).split()).rstrip(".")
            raise CamoError(f"cannot read {self.path}: it is empty, damaged or not a bag ({cause})") from error


@cache
def _warn_once(warning: str) -> None:
    """A command may open a bag twice: to check it, and to read it."""
    log.warning("%s", warning)
