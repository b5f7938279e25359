"""Walks the files of a bag that a power loss cut short. They lack their index, so rosbags refuses them."""

import bz2
import io
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

import lz4.frame
import zstandard

from camo_common.errors import CamoError

MCAP_MAGIC, ROS1_MAGIC, ZSTD_MAGIC = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n", b"\x28\xb5\x2f\xfd"
# These give what they can of a stream that breaks off.
DECOMPRESSORS = {
    b"zstd": lambda: zstandard.ZstdDecompressor().decompressobj(),
    b"lz4": lz4.frame.LZ4FrameDecompressor,
    b"bz2": bz2.BZ2Decompressor,
}
DAMAGE = (struct.error, KeyError, ValueError, RuntimeError, OSError, sqlite3.DatabaseError, zstandard.ZstdError)


class Record(NamedTuple):
    topic: str
    kind: str  # such as sensor_msgs/msg/Image
    time_ns: int
    data: bytes


def whole_records(path: Path) -> Iterator[Record]:
    """The messages of one file, as far as they are whole."""
    with path.open("rb") as file, suppress(*DAMAGE):
        if path.suffix == ".zstd":
            with TemporaryDirectory() as folder:
                yield from whole_records(_unpacked_file(file, Path(folder, path.stem)))
        elif path.suffix == ".db3":
            yield from _sqlite_records(path)
        elif path.suffix == ".mcap" and file.read(len(MCAP_MAGIC)) == MCAP_MAGIC:
            yield from _mcap_records(file, {}, {})
        elif file.read(len(ROS1_MAGIC)) == ROS1_MAGIC:
            yield from _ros1_records(file, {})


def _unpacked_file(packed: BinaryIO, path: Path) -> Path:
    try:
        with path.open("wb") as target, suppress(zstandard.ZstdError):
            zstandard.ZstdDecompressor().copy_stream(packed, target)
    except OSError as error:  # no damage, so it must not pass for the bag's end
        raise CamoError(f"cannot unpack {path} ({error.strerror}): set TMPDIR to a folder with room") from error
    return path


def _sqlite_records(path: Path) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # accepts a file shorter than its header says
        topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        query, last = "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1", 0
        while row := database.execute(query, [last]).fetchone():  # a cursor would read ahead, into the damage
            last, topic, time_ns, data = row
            yield Record(topics[topic][0], topics[topic][1], time_ns, data)


def _mcap_records(file: BinaryIO, schemas: dict[int, str], channels: dict[int, tuple[str, str]]) -> Iterator[Record]:
    """https://mcap.dev/spec"""
    while (head := file.read(9)) and head[0]:  # a tail that was never written reads as zeros
        content, is_whole = _read(file, struct.unpack("<xQ", head)[0])
        record = io.BytesIO(content)
        if head[0] == 0x06:  # a chunk
            record.seek(28)
            compression = _sized(record)
            yield from _mcap_records(unpacked(compression, content[record.tell() + 8 :]), schemas, channels)
        elif head[0] == 0x03:
            (schema,) = struct.unpack("<H", record.read(2))
            schemas[schema] = _sized(record).decode()
        elif head[0] == 0x04:
            channel, schema = struct.unpack("<HH", record.read(4))
            channels[channel] = _sized(record).decode(), schemas.get(schema, "")
        elif head[0] == 0x05 and is_whole:
            channel, time_ns = struct.unpack("<H4xQ8x", record.read(22))
            yield Record(*channels[channel], time_ns, record.read())


def _ros1_records(file: BinaryIO, connections: dict[bytes, tuple[str, str]]) -> Iterator[Record]:
    """http://wiki.ros.org/Bags/Format/2.0"""
    while header := _fields(_sized(file)):
        (length,) = struct.unpack("<I", file.read(4))
        is_chunk = header[b"op"] == b"\x05"
        content, is_whole = _read(file, length or is_chunk * 2**32)  # the open chunk has no length yet
        if is_chunk:
            yield from _ros1_records(unpacked(header[b"compression"], content), connections)
        elif header[b"op"] == b"\x07":
            kind = _fields(content)[b"type"].decode().replace("/", "/msg/")
            connections[header[b"conn"]] = header[b"topic"].decode(), kind
        elif header[b"op"] == b"\x02" and is_whole:
            seconds, nanoseconds = struct.unpack("<II", header[b"time"])
            yield Record(*connections[header[b"conn"]], seconds * 10**9 + nanoseconds, content)


def _fields(header: bytes) -> dict[bytes, bytes]:
    file = io.BytesIO(header)
    return dict(field.partition(b"=")[::2] for field in iter(lambda: _sized(file), b""))


def _sized(file: BinaryIO) -> bytes:
    return _read(file, int.from_bytes(file.read(4), "little"))[0]


def _read(file: BinaryIO, length: int) -> tuple[bytes, bool]:
    """And whether all was there. A damaged length must not become a huge allocation."""
    here = file.tell()
    left = file.seek(0, io.SEEK_END) - here
    file.seek(here)
    return file.read(min(length, left)), length <= left


def unpacked(compression: bytes, content: bytes) -> BinaryIO:
    return io.BytesIO(content if compression in (b"", b"none") else DECOMPRESSORS[compression]().decompress(content))
