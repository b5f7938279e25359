"""Maps a survey in a child process, so that recording goes on meanwhile and outlives a failure."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import fields
from pathlib import Path

from brdf_mapping.settings import MapSettings
from brdf_mapping.survey.store import Survey
from camo_common.errors import failing_in_one_line
from camo_common.files import remove_scratch, write_atomically

MAP_FOLDER = "map"
EXTENT_FILE = "extent.json"


def mapped_extent(survey: Survey) -> dict[str, int]:
    """How many frames and passes the survey had when its map was begun."""
    try:
        return dict(json.loads((survey.path / MAP_FOLDER / EXTENT_FILE).read_bytes()))
    except (OSError, ValueError):
        return {"frames": 0, "passes": 0}


def forget_extent(survey: Survey) -> None:
    (survey.path / MAP_FOLDER / EXTENT_FILE).unlink(missing_ok=True)


class MapJob:
    def __init__(self, survey: Survey, settings: MapSettings) -> None:
        self.survey = survey
        own = {declared.name: getattr(settings, declared.name) for declared in fields(MapSettings)}
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the job)
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, survey.path, json.dumps(own)],
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._output,
        )

    def result(self) -> tuple[bool, str] | None:
        """Once it has ended: whether it made a map, and the summary or the cause."""
        if (status := self._process.poll()) is None:
            return None
        with self._output as output:
            output.seek(0)
            last_line = output.read().decode(errors="replace").strip().rpartition("\n")[2].rpartition("\r")[2]
        return status == 0, last_line if status >= 0 else f"signal {-status} ended it, perhaps for lack of memory"

    def stop(self) -> None:
        self._process.kill()  # it only adds whole files, and the next job clears its scratch
        self._process.wait()
        self._output.close()


def _map(path: Path, settings: MapSettings) -> None:
    from brdf_mapping.map_passes import map_survey  # the node itself needs none of it

    survey, out = Survey(path), path / MAP_FOLDER
    out.mkdir(exist_ok=True)
    remove_scratch(out)
    summary = map_survey(survey, out, settings).summary
    extent = {"frames": len(survey.frames), "passes": len(survey.passes)}
    write_atomically(out / EXTENT_FILE, json.dumps(extent).encode())
    print(summary)


if __name__ == "__main__":
    os.nice(5)  # the detector and the recorder come first
    with failing_in_one_line(""):
        _map(Path(sys.argv[1]), MapSettings.from_dict(json.loads(sys.argv[2])))
