"""The work of a `camo detect` that has not ended, from which the same command goes on."""

import hashlib
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from camo_common.errors import CamoError
from camo_common.files import move_into, nearest_folder, remove
from camo_perception.results import Record, result_files
from camo_perception.sources import Source

FOLDER = ".camo-unfinished"
log = logging.getLogger(__name__)


class Journal:
    """A line for each frame, after its files. What a power loss cut short, or a changed input, is done again."""

    def __init__(self, folder: Path) -> None:
        self.stage = folder / "results"
        self.was_begun = self.stage.exists()
        self.stage.mkdir(parents=True, exist_ok=True)
        self._file = folder / "journal"
        self._frames: dict[str, dict[str, Record]] = {}  # by the source's state, and name
        self._ended: dict[str, int] = {}  # the frames that a source gave
        self._states: dict[Source, str] = {}
        for line in self._file.read_bytes().splitlines() if self._file.exists() else []:
            with suppress(ValueError):
                self._recall(**json.loads(line))

    def __len__(self) -> int:
        return sum(map(len, self._frames.values()))

    def frames_of(self, source: Source) -> dict[str, Record]:
        return self._frames.get(self._state(source), {})

    def has_all_of(self, source: Source) -> bool:
        return self._ended.get(self._state(source)) == len(self.frames_of(source))

    def add(self, source: Source, frame: Record) -> None:
        self._frames.setdefault(self._state(source), {})[frame["name"]] = frame
        self._write(source, frame=frame, size=self._size(frame))

    def end(self, source: Source, frames: int) -> None:
        self._write(source, ended=frames)

    def drop_all_but(self, frames: list[Record]) -> None:
        """An earlier run may have had other inputs."""
        wanted = {file for frame in frames for file in result_files(self.stage, frame)}
        for file in [file for file in self.stage.rglob("*") if file.is_file() and file not in wanted]:
            file.unlink()

    def _recall(self, state: str, frame: Record | None = None, size: int = 0, ended: int = 0) -> None:
        if not frame:
            self._ended[state] = ended
        elif self._size(frame) == size:
            self._frames.setdefault(state, {})[frame["name"]] = frame

    def _write(self, source: Source, **entry: object) -> None:
        with self._file.open("a") as file:
            file.write("\n" + json.dumps({"state": self._state(source), **entry}))  # the last line may lack its end

    def _size(self, frame: Record) -> int:
        return sum(file.stat().st_size for file in result_files(self.stage, frame) if file.exists())

    def _state(self, source: Source) -> str:
        if source not in self._states:
            files = sorted(source.path.iterdir()) if source.path.is_dir() else [source.path]
            stats = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists()]
            self._states[source] = _digest(source.name, source.path.resolve(), stats)
        return self._states[source]


@contextmanager
def journal_in(out: Path, settings: object) -> Iterator[Journal]:
    """Its results move into `out` if the block succeeds. If not they wait there, hidden, for the next run."""
    nearest, folder = nearest_folder(out).absolute(), out.absolute() / FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "lock").acquire(timeout=0)
    except Timeout as error:
        raise CamoError(f"another `camo detect` is writing into {out}: wait for it, or give another --out") from error
    own = folder / _digest(settings)
    for other in set(folder.iterdir()) - {own, folder / "lock"}:  # of other settings, and so of no use
        remove(other)
    journal, is_needed = Journal(own), False
    if len(journal):
        log.info("Going on after the %d frames that an earlier run finished", len(journal))
    try:
        with lock:
            yield journal
            move_into(journal.stage, out)
    except BaseException:
        is_needed = bool(len(journal))
        raise
    finally:
        if not is_needed:
            remove(folder)
            with suppress(OSError):  # those that it made, as far as they are empty
                for made in folder.parents[: folder.parents.index(nearest)]:
                    made.rmdir()


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]
