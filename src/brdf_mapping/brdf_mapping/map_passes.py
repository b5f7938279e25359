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
from brdf_mapping.findings import Finding, list_findings
from brdf_mapping.outputs.cameras import write_cameras
from brdf_mapping.outputs.finding_files import write_findings
from brdf_mapping.outputs.report import write_report
from brdf_mapping.outputs.summary import summarise, warn_of_no_sunshine
from brdf_mapping.reflectance.audit import audit
from brdf_mapping.reflectance.judge import judge_site
from brdf_mapping.reflectance.paper_survey import judge_as_the_paper
from brdf_mapping.reflectance.passes import searched_passes
from brdf_mapping.scene import place_survey
from brdf_mapping.settings import InputSettings, MapSettings
from brdf_mapping.site_map import sampled_site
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
    if settings.audit and settings.method == "paper":
        raise CamoError("the paper's method promises nothing of clear ground: leave out --audit, or use the default")
    scene = place_survey(survey, executor)
    marks = gather_marks(scene, spotter, executor) if spotter or settings.appearance else {}
    with (
        tempfile.TemporaryDirectory(dir=folder) as scratch,  # not in /tmp, which may be memory
        sampled_site(scene, settings, Path(scratch), executor) as site_map,
    ):
        if settings.method == "paper":
            judgement = judge_as_the_paper(site_map, settings.coefficients)
        else:
            warn_of_no_sunshine(scene)
            judgement = judge_site(site_map, searched_passes(scene, site_map.samples), settings, executor)
        by_appearance = borne_out(site_map, marks, settings.smallest_area) if marks else []
        findings = list_findings(site_map, judgement, by_appearance)
        summary = summarise(site_map, judgement, findings)
        if settings.audit:
            summary += f" {audit(site_map, searched_passes(scene, site_map.samples), settings, executor)}"
        site_map.export(folder, judgement.band_names)
        write_findings(folder, site_map, findings)
        write_cameras(folder / "cameras.csv", scene)
        warnings = [note.getMessage() for note in notes]
        write_report(folder / "report.html", site_map, judgement, findings, summary, warnings, executor)
    return MapResult(findings, summary)


def _is_of_a_maps_survey(entry: Path) -> bool:
    """The node's survey holds more, such as other sites."""
    return entry.name in (MARKER, "cache") or entry.name.startswith("pass_")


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
