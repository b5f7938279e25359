"""`camo map`: from passes to the files of their map. The node runs this too, in a child process."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from logging.handlers import BufferingHandler
from pathlib import Path

from brdf_mapping.appearance import Spotter, borne_out, gather_marks
from brdf_mapping.cell_values import Coverage
from brdf_mapping.findings import Finding, list_findings
from brdf_mapping.outputs.cameras import write_cameras
from brdf_mapping.outputs.finding_files import write_findings
from brdf_mapping.outputs.report import write_report
from brdf_mapping.reflectance.methods import fewest_cells
from brdf_mapping.scene import place_survey
from brdf_mapping.settings import InputSettings, MapSettings
from brdf_mapping.site_map import SiteMap, site_map_of
from brdf_mapping.survey.gather import find_passes, gather
from brdf_mapping.survey.store import MARKER, Cache, Survey, is_survey
from camo_common.errors import CamoError
from camo_common.files import remove, staged
from camo_common.parallel import worker_threads, workers
from camo_common.pictures import visible_files

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MapResult:
    findings: list[Finding]
    summary: str


def map_passes(
    inputs: Sequence[Path], out: Path, settings: InputSettings | None = None, spotter: Spotter | None = None
) -> MapResult:
    """Writes every file of the map into `out`, with a survey of its passes; or on an error nothing.

    `spotter` is a frame detector, whose marks then add findings.
    """
    settings = settings or InputSettings()
    passes, earlier = find_passes(inputs), out / "survey"
    if earlier.exists() and not (is_survey(earlier) and all(map(_is_of_a_maps_survey, visible_files(earlier)))):
        raise CamoError(f"{earlier} is in the way of the map's own survey: give another --out")
    with (
        staged(out) as stage,
        _notes() as notes,
        workers(worker_threads(settings.threads), settings.scheduler, stage) as executor,
    ):
        survey = Survey.open_or_create(stage / "survey")
        Cache(survey.path).take_over(Cache(earlier))
        gather(passes, survey, settings)
        result = _write_map(survey, stage, settings, spotter, notes, executor)
        if is_survey(earlier):
            _make_way(earlier, survey)
    return result


def map_survey(survey: Survey, out: Path, settings: MapSettings) -> MapResult:
    """Likewise, but it reads one survey where it is."""
    with staged(out) as stage, _notes() as notes, worker_threads(settings.threads) as executor:
        return _write_map(survey, stage, settings, None, notes, executor)


def _write_map(
    survey: Survey,
    folder: Path,
    settings: MapSettings,
    spotter: Spotter | None,
    notes: list[logging.LogRecord],
    executor: Executor,
) -> MapResult:
    scene = place_survey(survey, executor)
    marks = gather_marks(scene, spotter, executor) if spotter or settings.appearance else {}
    with (
        tempfile.TemporaryDirectory(dir=folder) as scratch,  # not in /tmp, which may be memory
        site_map_of(scene, settings, Path(scratch), executor) as site_map,
    ):
        by_appearance = borne_out(site_map, marks, fewest_cells(settings, site_map.grid.cell)) if marks else []
        findings = list_findings(site_map, by_appearance)
        summary = _summary(site_map, len(findings))
        site_map.export(folder)
        write_findings(folder, site_map, findings)
        write_cameras(folder / "cameras.csv", scene)
        write_report(folder / "report.html", site_map, findings, summary, [n.getMessage() for n in notes], executor)
    return MapResult(findings, summary)


def _is_of_a_maps_survey(entry: Path) -> bool:
    """The node's survey holds more, such as other sites."""
    return entry.name in (MARKER, "cache") or entry.name.startswith("pass_")


def _summary(site_map: SiteMap, findings: int) -> str:
    poses, areas = site_map.scene.poses, site_map.areas()
    judged, seen = areas[Coverage.JUDGED], sum(areas.values()) - areas[Coverage.UNSEEN]
    passes = len({pose.frame.pass_number for pose in poses})
    if passes < 3:
        log.warning(
            "With %s, only the camera's own movement varied the angles, %.0f%% of the ground could be judged, and "
            "shadows can pass for objects: fly three or more passes, hours apart",
            "one pass" if passes == 1 else "two passes",
            100 * judged / seen,
        )
    found = {0: "Nothing found", 1: "1 finding"}.get(findings, f"{findings} findings")
    verdict = (
        f"{found} on the {judged:,.0f} m² that could be judged" if judged or findings else "Nothing could be judged"
    )
    return (
        f"{verdict}, of {seen:,.0f} m² seen. "
        f"{len(poses)} of {len(site_map.scene.frames)} frames registered, in {passes} pass{'es' * (passes > 1)}."
    )


def _make_way(earlier: Path, new: Survey) -> None:
    """A pass cannot be flown again, so an earlier survey goes only if the new one holds all of it."""
    marked = {frame.shot.identity for frame in new.frames if frame.marks_file.exists()}
    frames, files = Survey(earlier).frames, set(earlier.glob("pass_*/[!.]*"))
    files -= {frame.marks_file for frame in frames if frame.shot.identity in marked}
    if len(files) == 2 * len(frames) and all(new.holds(frame.shot) for frame in frames):
        remove(earlier)
    else:
        aside = next(path for number in count(1) if not (path := earlier.with_name(f"survey-{number}")).exists())
        earlier.rename(aside)
        log.warning("%s held other passes, and is kept as %s", earlier, aside)


@contextmanager
def _notes() -> Iterator[list[logging.LogRecord]]:
    """What the mapper logs meanwhile, for the report."""
    handler, loggers = BufferingHandler(capacity=10**6), [logging.getLogger(n) for n in ("brdf_mapping", "camo_common")]
    for logger in loggers:
        logger.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
