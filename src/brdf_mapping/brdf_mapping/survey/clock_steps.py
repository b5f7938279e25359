"""A robot may record before its clock is set. When the clock then jumps, the frames that it stamped move with it."""

import time
from dataclasses import dataclass

from brdf_mapping.survey.frame import Frame
from brdf_mapping.survey.store import Survey

LEAST_STEP_NS = 60 * 10**9  # the sun moves a quarter of a degree meanwhile


def _boot_time_ns() -> int:
    """When the computer started, by its clock. This changes only when the clock is set."""
    return time.time_ns() - time.clock_gettime_ns(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


def _is_now(stamp_ns: int) -> bool:
    return abs(time.time_ns() - stamp_ns) < LEAST_STEP_NS / 2


@dataclass
class _Stamped:
    survey: Survey
    frame: Frame
    owed_ns: int = 0


class ClockSteps:
    """The stamps of a bag, or of a camera with its own clock, are left alone."""

    def __init__(self) -> None:
        self._boots_ns = [_boot_time_ns()]  # by each setting of the clock
        self._stamped: list[_Stamped] = []
        self._owing: list[_Stamped] = []

    def take_step(self) -> int:
        """By how much the clock has jumped since the last call."""
        if abs(step := _boot_time_ns() - self._boots_ns[-1]) < LEAST_STEP_NS:
            return 0
        self._boots_ns.append(self._boots_ns[-1] + step)
        for one in self._stamped:
            one.owed_ns += step
        self._owing = list(self._stamped)
        return step

    def true_time(self, stamp_ns: int) -> int:
        """An image may have been on its way during a step, and some drivers keep the clock that they started with."""
        readings = (stamp_ns + self._boots_ns[-1] - boot for boot in reversed(self._boots_ns))
        return next(filter(_is_now, readings), stamp_ns)

    def note(self, survey: Survey, frame: Frame) -> None:
        if _is_now(frame.shot.time_ns + _boot_time_ns() - self._boots_ns[-1]):
            self._stamped.append(_Stamped(survey, frame))

    def mend(self) -> set[Survey]:
        """Gives the surveys that changed. After a write has failed, the next call goes on from there."""
        for one in self._owing:
            if one.owed_ns:
                one.frame, one.owed_ns = one.survey.shift_time(one.frame, one.owed_ns), 0
        changed, self._owing = {one.survey for one in self._owing}, []
        return changed
