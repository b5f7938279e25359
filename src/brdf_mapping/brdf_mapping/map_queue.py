"""The surveys whose maps the node owes, made one at a time."""

from pathlib import Path

from brdf_mapping.map_job import MapJob, forget_extent, mapped_extent
from brdf_mapping.settings import MapSettings
from brdf_mapping.survey.store import Survey


class MapQueue:
    def __init__(self) -> None:
        self._job: MapJob | None = None
        self._wanted: list[Survey] = []
        self._tried: dict[Path, int] = {}  # a survey's frames when its last map was begun

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def want(self, survey: Survey) -> None:
        if survey not in self._wanted:
            self._wanted.append(survey)

    def want_anew(self, survey: Survey) -> None:
        """Its frames have changed, though not in number."""
        if self._job and self._job.survey is survey:
            self.stop()
        self._tried.pop(survey.path, None)
        forget_extent(survey)
        self.want(survey)

    def advance(self, settings: MapSettings) -> list[tuple[Survey, bool, str]]:
        """Starts what is due, and gives what has ended: whether with a map, and its summary or the cause."""
        ended = []
        if self._job and (result := self._job.result()):
            ended.append((self._job.survey, *result))
            self._job = None
        while self._wanted and not self._job:
            survey = self._wanted.pop(0)
            if len(survey.frames) not in (0, self._tried.get(survey.path), mapped_extent(survey)["frames"]):
                self._tried[survey.path] = len(survey.frames)
                try:
                    self._job = MapJob(survey, settings)
                except OSError as error:
                    ended.append((survey, False, f"mapping cannot start: {error.strerror}"))
        return ended

    def stop(self) -> None:
        if self._job:
            self._job.stop()
            self._job = None
