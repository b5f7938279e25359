"""Registered frames in; out, when each was really taken and how its pass was lit."""

import logging
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np

from brdf_mapping.grid import Field, Grid
from brdf_mapping.registration.pose import Pose
from brdf_mapping.sampling.between_passes import pass_offsets, with_one_albedo
from brdf_mapping.sampling.clock import LOWEST_SUN, ClockVerdict, SunFits, check_clocks, fit_suns
from brdf_mapping.sampling.illumination import Illumination, fit_illumination
from brdf_mapping.sampling.thumbnails import LatticeSamples, lattice_under, sample_lattice
from brdf_mapping.site import Site
from brdf_mapping.survey.frame import Frame
from camo_common.arrays import Array
from camo_common.errors import CamoError
from camo_common.parallel import map_lazily
from camo_common.sun import EARLIEST_CREDIBLE_NS, degrees_between

ONE_SUN_DEGREES = 10  # the sun moves that far in about 40 minutes; nearer than this, shadows lie alike
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LitPass:
    number: int
    poses: list[Pose]
    times_ns: Array  # by pose, in UTC, with the clock's verdict applied
    suns: Array
    clock: ClockVerdict
    illumination: Illumination
    offset: Field  # by how much its log brightness is above the other passes'

    @property
    def sun(self) -> Array:
        return self.suns[len(self.suns) // 2]

    @property
    def can_clear(self) -> bool:
        """Whether finding nothing in it means anything."""
        return self.illumination.is_sunlit and not self.clock.is_doubted


def with_a_set_clock(frames: list[Frame]) -> list[Frame]:
    """The pictures can tell the hour, but not the date."""
    unset = [frame for frame in frames if frame.shot.time_ns < EARLIEST_CREDIBLE_NS]
    _leave_out(unset, "so its clock was not set", nothing_remains=len(unset) == len(frames))
    return [frame for frame in frames if frame.shot.time_ns >= EARLIEST_CREDIBLE_NS]


def light_passes(
    poses: list[Pose], site: Site, terrain: Field, camera_height: float, executor: Executor
) -> list[LitPass]:
    """Less the passes whose time gives no sun."""
    lattice = lattice_under(poses, terrain, camera_height)
    passes = [list(group) for _, group in groupby(poses, lambda pose: pose.frame.pass_number)]
    samples = list(sample_lattice(poses, lattice, terrain, executor))
    verdicts = check_clocks(list(map_lazily(executor, partial(_fit_suns, site), zip(passes, samples, strict=True))))
    times = [_stated_times(one) + v.shift_seconds * 10**9 for one, v in zip(passes, verdicts, strict=True)]
    suns = [site.suns(one) for one in times]
    by_day = [index for index, one in enumerate(suns) if one[:, 2].max() >= LOWEST_SUN]
    by_night = [one[0].frame for index, one in enumerate(passes) if index not in by_day]
    _leave_out(by_night, "with the sun below the horizon", nothing_remains=not by_day)

    fitted = list(map_lazily(executor, partial(_fit_illumination, lattice), ((samples[i], suns[i]) for i in by_day)))
    fitted = with_one_albedo(fitted)
    lit = [
        LitPass(passes[i][0].frame.pass_number, passes[i], times[i], suns[i], verdicts[i], illumination, offset)
        for i, illumination, offset in zip(
            by_day, fitted, pass_offsets(fitted, lattice, camera_height / 5), strict=True
        )
    ]
    _tell_of_clocks(lit)
    return lit


def distinct_suns(suns: Array) -> Array:
    """For each of these directions, the number of its sun, from 0. Those that lie close together are one."""
    firsts: list[Array] = []
    numbers = []
    for sun in suns:
        near = [number for number, first in enumerate(firsts) if degrees_between(sun, first) < ONE_SUN_DEGREES]
        numbers.append(near[0] if near else len(firsts))
        firsts += [sun] * (not near)
    return np.array(numbers, int)


def passes_and_suns(passes: int, suns: int) -> str:
    return f"{passes} pass{'es' * (passes > 1)}" + f" under {suns} sun{'s' * (suns > 1)}" * (suns > 0)


def _stated_times(poses: list[Pose]) -> Array:
    return np.array([pose.frame.shot.time_ns for pose in poses])


def _fit_suns(site: Site, work: tuple[list[Pose], LatticeSamples]) -> SunFits:
    poses, samples = work
    return fit_suns(samples, _stated_times(poses), poses[0].frame.shot.guessed_utc_offset or 0, site)


def _fit_illumination(lattice: Grid, work: tuple[LatticeSamples, Array]) -> Illumination:
    return fit_illumination(*work, lattice)


def _leave_out(frames: list[Frame], cause: str, *, nothing_remains: bool) -> None:
    for number, group in groupby(frames, lambda frame: frame.pass_number):
        time = np.datetime_as_string(np.datetime64(next(group).shot.time_ns, "ns"), "m").replace("T", " ")
        problem = f"pass {number} is dated {time} UTC, {cause}: {_how_to_mend(number)}"
        if nothing_remains:
            raise CamoError(problem)
        log.warning("Frames are left out: %s", problem)


def _how_to_mend(number: int) -> str:
    return f"give its true start as --pass-start {number}=2026-06-18T09:30+02:00"


def _tell_of_clocks(passes: list[LitPass]) -> None:
    readings: dict[tuple[int, int | None], list[int]] = {}
    for one in passes:
        if one.clock.is_doubted:
            log.warning(
                "The light in pass %d does not fit its time, and is too unclear to tell the right one, so it clears "
                "no ground: check --time-zone, or %s",
                one.number,
                _how_to_mend(one.number),
            )
        else:
            guessed = one.poses[0].frame.shot.guessed_utc_offset
            readings.setdefault((one.clock.shift_seconds, guessed), []).append(one.number)
    for (shift, guessed), numbers in readings.items():
        which = f"pass {', '.join(map(str, numbers))}"
        if guessed is not None and shift in (0, guessed):
            zone = "UTC" if shift else "local time"
            log.info("The clock of %s has no zone, and is read as %s: --time-zone gives another", which, zone)
        elif shift:
            fault = f"{abs(shift) / 3600:g} h {'behind' if shift > 0 else 'ahead'}"
            log.warning("The sun in the pictures shows that the clock of %s was %s: it is corrected", which, fault)
