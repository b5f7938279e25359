"""Writes that appear whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from camo_common.errors import CamoError

SCRATCH_PREFIX = ".camo-partial-"


def write_atomically(path: Path, content: bytes) -> None:
    """After a kill or a power loss, `path` is either as it was or complete."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
        sync_folder(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """A new name outlasts a power loss only once its folder is on the disk."""
    with suppress(OSError):  # Windows and some network disks cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `out` if the block succeeds, and vanish if it fails.

    Files in `out` that the block did not write stay as they are.
    """
    nearest = nearest_folder(out)
    stage = (
        nearest.absolute() / f"{SCRATCH_PREFIX}{uuid.uuid4().hex[:8]}"
    )  # on the same disk, so that a move is a rename
    try:
        stage.mkdir()
    except OSError as error:
        raise CamoError(f"cannot write into {nearest}: {error.strerror}") from error
    try:
        yield stage
        move_into(stage, out)
    finally:
        remove(stage)


def nearest_folder(out: Path) -> Path:
    """`out`, or the first folder above it that exists."""
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not nearest.is_dir():
        raise CamoError(f"{nearest} is a file: give a folder to write into")
    return nearest


def remove_scratch(out: Path) -> None:
    """What killed runs left of `staged`. Only for a folder that no other run is writing into."""
    for stage in out.glob(f"{SCRATCH_PREFIX}*"):
        remove(stage)


def move_into(source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for entry in sorted(source.iterdir()):
        if entry.is_dir() and (target / entry.name).exists():
            move_into(entry, target / entry.name)
        else:
            entry.replace(target / entry.name)


def remove(path: Path) -> None:
    """A file or a whole folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
