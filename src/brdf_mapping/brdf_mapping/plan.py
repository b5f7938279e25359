"""`camo plan`: when to fly, so that the passes' suns lie far apart in the sky."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from pathlib import Path

import numpy as np

from brdf_mapping.sampling.lighting import distinct_suns, passes_and_suns
from brdf_mapping.scene import place_survey
from brdf_mapping.settings import PlanSettings
from brdf_mapping.survey.frame import Place
from brdf_mapping.survey.store import Survey, is_survey
from camo_common.arrays import Array
from camo_common.errors import CamoError
from camo_common.parallel import worker_threads
from camo_common.photo_metadata import civil_zone, named_zone
from camo_common.places import parse_place
from camo_common.sun import EARLIEST_CREDIBLE_NS, degrees_between, sun_directions, zenith_and_azimuth

STEP_SECONDS = 300
WANTED_SUNS = 3  # between them, little ground stays in shadow
# Degrees. Under the first, shadows are over twice as long as what casts them. Where the sun stays low, a plan goes
# down to the second.
GOOD_HEIGHT, LEAST_HEIGHT = 25.0, 10.0
WORTH_FLYING = 5.0  # degrees from every other pass's sun
WANTED_SPREAD = 45.0
COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


@dataclass(frozen=True)
class Plan:
    times: list[datetime]  # the day, in steps
    suns: Array
    flown: dict[int, Array]  # each pass's sun
    chosen: list[int]  # among the times
    lines: list[str]  # the plan in words


def plan_for(where: str, settings: PlanSettings) -> Plan:
    place, flown = _flown(Path(where)) if Path(where).exists() or "/" in where else (parse_place(where), {})
    zone = civil_zone(place)
    shown = named_zone(settings.time_zone) if settings.time_zone else zone
    day, earliest = (_parse_date(settings.date), 0.0) if settings.date else _next_chance(place, zone)
    seconds, suns = _day(place, zone, day)
    times = [datetime.fromtimestamp(second, shown) for second in seconds.tolist()]
    others = np.reshape(list(flown.values()), (-1, 3))
    suns_flown = len(set(distinct_suns(others)))
    count = settings.passes or max(1, WANTED_SUNS - suns_flown)
    usable = np.flatnonzero(_is_usable(suns) & (seconds >= earliest))
    chosen = sorted(usable[_farthest_apart(suns[usable], others, count)].tolist())

    lines = [f"{day:%A %Y-%m-%d} at {place[0]:.4f}, {place[1]:.4f}, in the time of {shown}."]
    if flown:
        lines.append(f"The survey has {passes_and_suns(len(flown), suns_flown)}.")
    if _heights(suns).min() > 0:
        lines.append("The sun does not set.")
    gaps = [_gap(suns[index], np.vstack([others, suns[[i for i in chosen if i != index]]])) for index in chosen]
    lines += [_advice(times[index], day, suns[index], gap) for index, gap in zip(chosen, gaps, strict=True)]
    if not len(usable):
        lines.append(_too_dark(place, zone, day, _heights(suns).max()))
    elif len(chosen) < count:
        lines.append(f"No {'further ' * bool(chosen)}time that day has a sun {WORTH_FLYING:.0f}° from the others.")
    together = np.vstack([others, suns[chosen]])
    if chosen and len(together) > 1 and degrees_between(together[:, None], together).max() < WANTED_SPREAD:
        lines.append("These suns lie close together, so the map will be less sure.")
    return Plan(times, suns, flown, chosen, lines)


def _flown(path: Path) -> tuple[Place, dict[int, Array]]:
    if not (is_survey(path) or is_survey(path / "survey")):
        raise CamoError(f"{path} is no survey: give the node's, a folder that `camo map` wrote, or LATITUDE,LONGITUDE")
    survey = Survey.in_or_at(path)
    frames, times = survey.frames, np.array([frame.shot.time_ns for frame in survey.frames])
    if not frames:
        raise CamoError(f"{path} holds no frames yet: give the place, as LATITUDE,LONGITUDE")
    if any(frame.shot.guessed_utc_offset is not None for frame in frames):  # the pictures tell their clock's zone
        with worker_threads() as executor:
            scene = place_survey(survey, executor)
        frames, times = [pose.frame for pose in scene.poses], scene.times_ns
    place, numbers = frames[len(frames) // 2].shot.place, np.array([frame.pass_number for frame in frames])
    middles = {
        int(number): np.sort(times[numbers == number])[(numbers == number).sum() // 2] for number in set(numbers)
    }
    suns = zip(middles, sun_directions(np.array(list(middles.values())), *place), strict=True)
    return place, {number: sun for number, sun in suns if sun[2] > 0 and middles[number] >= EARLIEST_CREDIBLE_NS}


def _parse_date(text: str) -> date:
    try:
        if 1900 <= (day := date.fromisoformat(text)).year <= 2200:
            return day
    except ValueError:
        pass
    raise CamoError(f"{text!r} is no date from 1900 to 2200: give one like 2027-06-18")


def _next_chance(place: Place, zone: tzinfo) -> tuple[date, float]:
    """Today from now on, if two hours of good sun are left; else tomorrow."""
    now = datetime.now(zone)
    seconds, suns = _day(place, zone, now.date())
    left = np.count_nonzero(_is_usable(suns) & (seconds >= now.timestamp())) * STEP_SECONDS
    return now.date() + timedelta(days=int(left < 7200)), now.timestamp()


def _day(place: Place, zone: tzinfo, day: date) -> tuple[Array, Array]:
    """From midnight to midnight, as seconds since 1970, with their suns. It may have 23 or 25 hours."""
    start, end = (int(datetime.combine(one, time(), zone).timestamp()) for one in (day, day + timedelta(days=1)))
    seconds = np.arange(start, max(end, start + 1), STEP_SECONDS, dtype=np.int64)
    return seconds, sun_directions(seconds * 10**9, *place)


def _heights(suns: Array) -> Array:
    return 90 - zenith_and_azimuth(suns)[0]


def _is_usable(suns: Array) -> Array:
    heights = _heights(suns)
    return heights >= np.clip(heights.max() - 15, LEAST_HEIGHT, GOOD_HEIGHT)


def _farthest_apart(candidates: Array, flown: Array, count: int) -> list[int]:
    """The largest product of all angles between suns, by moving one at a time. Fewer, if more would add nothing."""
    for wanted in range(min(count, len(candidates)), 0, -1):
        chosen = np.linspace(0, len(candidates), 2 * wanted + 1)[1::2].astype(int).tolist()
        for turn in [*range(wanted)] * 30:
            others = np.vstack([flown, candidates[chosen[:turn] + chosen[turn + 1 :]]])
            spread = np.log(degrees_between(candidates[:, None], others) + 1e-6).sum(axis=1)
            chosen[turn] = int(np.argmax(spread + 1e-3 * candidates[:, 2]))  # between equals, the higher sun
        everyone = np.vstack([candidates[chosen], flown])
        if all(_gap(everyone[turn], np.delete(everyone, turn, 0)) >= WORTH_FLYING for turn in range(wanted)):
            return chosen
    return []


def _gap(sun: Array, others: Array) -> float:
    return float(degrees_between(sun, others).min(initial=180))


def _advice(moment: datetime, day: date, sun: Array, gap: float) -> str:
    zenith, azimuth = zenith_and_azimuth(sun)
    offset, name = f"{moment:%z}", moment.tzname() or ""
    zone = f"{name}, " * (name.isalpha() and name != "UTC") + f"UTC{offset[:3]}:{offset[3:5]}"
    apart = f", {gap:.0f}° from the nearest other pass's" * (gap < 180)
    side = COMPASS[round(azimuth / 45) % 8]
    when = f"{moment:%H:%M}" + f" on {moment:%Y-%m-%d}" * (moment.date() != day)
    return f"Fly at {when} ({zone}): the sun is {90 - zenith:.0f}° high in the {side}{apart}."


def _too_dark(place: Place, zone: tzinfo, day: date, highest: float) -> str:
    state = "does not rise" if highest < 0 else f"stays under {highest + 0.5:.0f}°"
    seconds = int(datetime.combine(day, time(), timezone.utc).timestamp()) + 1800 * np.arange(48, 48 * 366)
    first = seconds[np.argmax(_heights(sun_directions(seconds * 10**9, *place)) >= LEAST_HEIGHT + 5)]
    again = datetime.fromtimestamp(int(first), zone)
    return f"The sun {state}, so no pass can be flown. It reaches {LEAST_HEIGHT + 5:.0f}° about {again:%Y-%m-%d}."
