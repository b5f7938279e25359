"""What a user says of frames that are already stored. Only a map's own copy of a survey is corrected."""

from dataclasses import replace
from datetime import datetime, timezone

from brdf_mapping.settings import InputSettings
from brdf_mapping.survey.frame import Shot
from brdf_mapping.survey.store import Survey
from camo_common.errors import CamoError
from camo_common.lens import Lens
from camo_common.photo_metadata import named_zone


def corrected(shot: Shot, settings: InputSettings) -> Shot:
    """With the zone and the field of view that were given, in place of guessed ones."""
    if settings.time_zone and shot.guessed_utc_offset is not None:
        shown = shot.time_ns // 10**9 + shot.guessed_utc_offset
        true = datetime.fromtimestamp(shown, timezone.utc).replace(tzinfo=named_zone(settings.time_zone))
        shot = replace(shot, time_ns=round(true.timestamp()) * 10**9 + shot.time_ns % 10**9, guessed_utc_offset=None)
    if settings.is_set("field_of_view") and shot.lens.source != "calibration":
        shot = replace(shot, lens=Lens.guessed(shot.lens.size, settings.field_of_view))
    return shot


def restart_pass(survey: Survey, start: str) -> None:
    """Takes NUMBER=TIME, and moves that pass so that its first frame has that time."""
    number, _, text = start.partition("=")
    try:
        since_1970 = datetime.fromisoformat(text.replace("Z", "+00:00")) - datetime.fromtimestamp(0, timezone.utc)
        frames = [frame for frame in survey.frames if frame.pass_number == int(number)]
        shift = round(since_1970.total_seconds()) * 10**9 - min(frame.shot.time_ns for frame in frames)
    except (ValueError, TypeError) as error:
        raise CamoError(f"{start!r} is not a pass of the survey and a time, like 2=2026-06-18T09:30+02:00") from error
    for frame in frames:
        survey.shift_time(frame, shift)
