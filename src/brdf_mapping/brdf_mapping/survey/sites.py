"""The surveys of a robot that is taken from site to site."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from brdf_mapping.survey.frame import Place
from brdf_mapping.survey.store import MARKER, Survey, is_survey
from camo_common.errors import CamoError

OTHER_SITES = "other_sites"


def other_sites(survey: Path) -> list[Path]:
    return [path for path in sorted((survey / OTHER_SITES).glob("*")) if is_survey(path)]


class Sites:
    """The first site's survey is the folder itself. A pass elsewhere is neither merged into it nor lost."""

    def __init__(self, folder: Path) -> None:
        self.first = Survey.open_or_create(folder)
        self._others = [Survey(path) for path in other_sites(folder)]

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Two nodes in one folder would overwrite each other's map. The claim ends with the process."""
        import fcntl  # Windows has none, and there only commands run

        with (self.first.path / MARKER).open("r+b") as marker:  # NFS locks only what can be written
            try:
                fcntl.flock(marker, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise CamoError(
                    f"another mapper stores into {self.first.path}: give each its own survey_dir"
                ) from error
            yield

    def oldest_first(self) -> list[Survey]:
        """By their last frames."""
        return sorted((self.first, *self._others), key=lambda one: one.frames[-1].shot.time_ns if one.frames else 0)

    def survey_for(self, place: Place) -> Survey:
        for survey in (self.first, *self._others):
            if survey.is_near(place):
                return survey
        self._others.append(Survey.open_or_create(self.first.path / OTHER_SITES / f"{place[0]:.4f}_{place[1]:.4f}"))
        return self._others[-1]
