"""Maps a survey in a child process."""

import json
import sys
from dataclasses import fields
from pathlib import Path

from brdf_mapping.settings import MapSettings
from brdf_mapping.survey.store import Survey
from camo_common.child import Child, as_child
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


class MapJob(Child):
    def __init__(self, survey: Survey, settings: MapSettings) -> None:
        own = {declared.name: getattr(settings, declared.name) for declared in fields(MapSettings)}
        super().__init__(__name__, survey.path, json.dumps(own))
        self.survey = survey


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
    with as_child():
        _map(Path(sys.argv[1]), MapSettings.from_dict(json.loads(sys.argv[2])))
